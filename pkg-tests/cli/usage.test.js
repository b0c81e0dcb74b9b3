import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { validate } from 'stilt';
import { library } from 'stilt/library';
import manifest from 'stilt/package.json' with { type: 'json' };
import { openShell, SHORTLIST } from './shell.js';

test('every command has help with examples, and --version is the package’s', async (t) => {
  const shell = await openShell(t);
  assert.equal((await shell.run(['--version'])).stdout, `stilt ${manifest.version}\n`);
  const { stdout } = await shell.run([]);
  assert.match(stdout, /Exit codes:/);
  const commands = [...stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  assert.ok(commands.includes('run') && commands.includes('studio'));
  for (const command of commands) {
    const help = await shell.run([command, '--help']);
    assert.equal(help.code, 0);
    assert.match(help.stdout, new RegExp(`Usage: stilt ${command} .*Examples:\\n  stilt ${command}`, 's'));
  }
});

test('a mistake on the command line names its cause, exits with 2 and calls nobody', async (t) => {
  const shell = await openShell(t, { files: { 'a.yaml': SHORTLIST, 'latin.yaml': Buffer.of(0xe9) }, reply: () => '' });
  const run = ['run', 'a.yaml', 'Why?'];
  for (const [args, message, env] of [
    [['rnu'], /did you mean `run`/],
    [[...run, '--modle', 'x'], /did you mean `--model`/],
    [[...run, '--knob', 'plan=5'], /did you mean `plans`/],
    [[...run, '--knob', 'plans=lots'], /it takes 3 \(Few\), 5/],
    [[...run, '--knob', 'plans'], /takes NAME=VALUE/],
    [[...run, '--input', 'doc=x'], /no input `doc`/],
    [[...run, '--limit', 'call=3'], /the limits are/],
    [[...run, '--model', '--json'], /`--model` needs a value/],
    [[...run, '--functions', 'none.js'], /no file none.js/],
    [[...run, 'more'], /put quotes around/],
    [['run', 'self-refin', 'Why?'], /did you mean `self-refine`/],
    [['run', 'a.yml', 'Why?'], /did you mean `a.yaml`/],
    [['run', 'latin.yaml', 'Why?'], /latin.yaml is not UTF-8/],
    [['run', 'a.yaml', '-5 is how much?'], /goes after `--`/],
    [['run', 'a.yaml'], /INPUT is missing/],
    [['preview', 'a.yaml', '--step', 'chekc'], /did you mean `check`/],
    [run, /--model or OPENAI_MODEL/, { OPENAI_MODEL: '' }],
    [run, /OPENAI_BASE_URL is not an http/, { OPENAI_BASE_URL: 'localhost:1' }],
    [run, /no provider is configured.*--simulate/s, { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' }],
  ]) {
    const { code, stdout, stderr } = await shell.run(args, { env });
    assert.match(stderr, message);
    assert.deepEqual([code, stdout], [2, ''], args.join(' '));
  }
  assert.equal(shell.provider.calls.length, 0);
});

test('new makes a clean stilt that points at the schema, and never overwrites', async (t) => {
  const shell = await openShell(t, { files: { 'mine.yaml': 'mine' } });
  shell.install();
  await shell.run(['new']);
  assert.deepEqual(validate(shell.read('my-stilt.yaml')), []);

  await shell.run(['new', 'deep/er/copy', '--from', 'debate']);
  const [comment, ...rest] = shell.read('deep/er/copy.yaml').split('\n');
  assert.equal(comment, '# yaml-language-server: $schema=../../node_modules/stilt/schema.json');
  assert.equal(rest.join('\n'), library.debate.replace(/^# yaml-language-server.*\n/, ''));

  assert.match((await shell.run(['new', 'mine.yaml'])).stderr, /already exists/);
  assert.equal(shell.read('mine.yaml'), 'mine');
  assert.match((await shell.run(['new', 'x', '--from', 'debat'])).stderr, /did you mean `debate`/);
  assert.ok(!existsSync(shell.path('x.yaml')));
});

test('list has the whole library, and show follows the knobs', async (t) => {
  const shell = await openShell(t, { files: { 'a.yaml': SHORTLIST } });
  const slugs = JSON.parse((await shell.run(['list', '--json'])).stdout).map(({ slug }) => slug);
  assert.deepEqual(slugs, Object.keys(library));
  const { estimate } = JSON.parse((await shell.run(['show', 'a.yaml', '-k', 'plans=many', '--json'])).stdout);
  assert.equal(estimate.plannedCalls, 9);
});
