import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY, oneCall, openShell, SHORTLIST, shortlistReply, until } from './shell.js';

const files = { 'a.yaml': SHORTLIST, 'one.yaml': oneCall('Go') };
const HOSTILE = 'a\x1b]0;title\x07 \x1b[2J\r\n\x9b1m 你好\rb';

test('the answer goes to standard output, and steps, pruning and retries to standard error', async (t) => {
  let isFirst = true;
  const reply = (call) => {
    if (!isFirst) return shortlistReply(call);
    isFirst = false;
    return {
      status: 429,
      headers: { 'retry-after-ms': '1' },
      body: { error: { message: `Slow\x1b[2J down, ${KEY}` } },
    };
  };
  const shell = await openShell(t, { files, reply });
  const { code, stdout, stderr } = await shell.run(
    ['run', 'a.yaml', '-k', 'plans=Some', '--param', 'temperature=0.5'],
    { input: 'Why?\n' },
  );
  assert.deepEqual([code, stdout], [0, 'The final answer.']);
  assert.match(stderr, /list, node 1: retrying in .*Slow.* down/);
  assert.match(stderr, /✓ check +●×●●● +4 done, 1 pruned/);
  assert.match(stderr, /Finished in .*7 calls, 1 node pruned, 105 tokens/);
  assert.ok(!stderr.includes(KEY) && !stderr.includes('\x1b'));
  const { body, headers, prompt } = shell.provider.calls[0];
  assert.deepEqual([body.model, body.temperature, headers.authorization], ['m', 0.5, `Bearer ${KEY}`]);
  assert.match(prompt, /^Question: Why\?\nPlan Count: 5/);
  assert.equal(shell.provider.calls.at(-1).body.stream, true);
});

test('the answer’s start is printed before its end is written', async (t) => {
  const { promise: pause, resolve } = Promise.withResolvers();
  const shell = await openShell(t, { files, reply: () => ({ text: 'one two three four five six', pause }) });
  const job = shell.start(['run', 'one.yaml', 'Why?']);
  await until(() => job.stdout.startsWith('one'));
  resolve();
  assert.equal((await job.ended).stdout, 'one two three four five six');
});

test('a model’s text is exact in a pipe, and harmless on a terminal', async (t) => {
  const shell = await openShell(t, { files, reply: () => HOSTILE });
  assert.deepEqual(await shell.run(['run', 'one.yaml', 'Why?', '-q']), { code: 0, stdout: HOSTILE, stderr: '' });
  const screen = (await shell.startInTerminal(['run', 'one.yaml', 'Why?', '-v']).ended).stdout;
  assert.ok(screen.includes('a\\x1b]0;title\\x07 \\x1b[2J\r\n\\x9b1m 你好\\x0db\r\n'), screen);
  const pruned = (await shell.startInTerminal(['run', 'a.yaml', 'Why?', '-v']).ended).stdout;
  const json = (await shell.startInTerminal(['run', 'one.yaml', 'Why?', '--json']).ended).stdout;
  for (const code of ['\x1b]', '\x07', '\x1b[2J', '\x9b']) assert.ok(!(screen + pruned + json).includes(code));
});

test('--json gives the result or the error, and a failure exits with 1', async (t) => {
  const shell = await openShell(t, { files, reply: () => '0' });
  const done = JSON.parse((await shell.run(['run', 'one.yaml', 'Why?', '--json'])).stdout);
  assert.deepEqual([done.text, done.calls, done.usage.total_tokens, done.simulated], ['0', 1, 15, false]);
  const failed = await shell.run(['run', 'a.yaml', 'Why?', '--json']);
  const { error, usage } = JSON.parse(failed.stdout);
  assert.deepEqual([failed.code, error.code, error.stepId, usage.total_tokens], [1, 'all_pruned', 'check', 60]);
});

test('a broken stilt shows its diagnostics, and a cut answer a warning', async (t) => {
  const reply = () => ({ text: 'Half', finishReason: 'length' });
  const shell = await openShell(t, {
    files: { ...files, 'bad.yaml': SHORTLIST.replace('exit: reply', 'exit: rply') },
    reply,
  });
  const broken = await shell.run(['run', 'bad.yaml', 'Why?']);
  assert.equal(broken.code, 1);
  assert.match(broken.stderr, /--> bad.yaml:3:7.*\^\^\^\^/s);
  assert.match((await shell.run(['run', 'one.yaml', 'Why?', '-q'])).stderr, /cut short/);
});

test('--simulate says so even when quiet, and leaves a configured provider alone', async (t) => {
  const shell = await openShell(t, { reply: () => '' });
  const { code, stdout, stderr } = await shell.run(['run', 'gated-tot', 'Why?', '--simulate', '-q']);
  assert.deepEqual([code, shell.provider.calls.length], [0, 0]);
  assert.notEqual(stdout, '');
  assert.match(stderr, /simulated/);
});

test('--functions and --input reach a function step, whose open timer does not hold the command', async (t) => {
  const shell = await openShell(t, {
    files: {
      'f.yaml':
        'exit: a\nsteps: [{ id: a, type: function, function: shout, fields: [{ name: Doc, type: text, from: input.doc }] }]',
      'f.mjs': 'setInterval(() => {}, 1000); export const shout = ({ Doc }) => Doc.toUpperCase();',
      'doc.txt': `${'a=b '.repeat(100_000)}end\n`,
    },
  });
  const args = ['run', 'f.yaml', 'Go', '--simulate', '--functions', 'f.mjs'];
  assert.equal((await shell.run([...args, '--input', 'doc=@doc.txt'])).stdout, `${'A=B '.repeat(100_000)}END`);
  assert.match((await shell.run(args)).stderr, /--input doc=VALUE/);
});

test('on a terminal the steps are live, and Ctrl-C cancels the calls in flight', async (t) => {
  const reply = (call) => (call.prompt.includes('plan 3') ? { fault: 'stall' } : shortlistReply(call));
  const shell = await openShell(t, { files, reply });
  const job = shell.startInTerminal(['run', 'a.yaml', 'Why?'], { env: { NO_COLOR: '1' } });
  await until(() => /check +●×○ +1 running, 1 done, 1 pruned/.test(job.stdout));
  job.child.stdin.write('\x03');
  const { code, stdout } = await job.ended;
  assert.equal(code, 130);
  assert.match(stdout, /Cancelled/);
  await until(() => shell.provider.open.size === 0);
  assert.equal(shell.provider.calls.length, 4);
});

test('a reader that leaves ends the command quietly', async (t) => {
  const shell = await openShell(t, { files, reply: () => 'word '.repeat(2000) });
  for (const args of [['run', 'one.yaml', 'Why?', '-q'], ['list']]) {
    const job = shell.start(args);
    job.child.stdout.destroy();
    assert.deepEqual(await job.ended, { code: 0, stdout: '', stderr: '' });
  }
});
