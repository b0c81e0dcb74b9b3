import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { simulatedProvider } from 'stilt/testing';
import { NODE, openShell } from './shell.js';

const manual = readFileSync(new URL('../../docs/cli.md', import.meta.url), 'utf8');

/** Each command in the order of the page; one in a `console` block has the output that follows it there. */
const examples = [...manual.matchAll(/^```(sh|console)\n(.*?)^```/gms)].flatMap(([, kind, block]) =>
  kind === 'sh'
    ? block
        .trimEnd()
        .split('\n')
        .map((command) => ({ command }))
    : [...block.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, output]) => ({ command, output })),
);

test('the examples in docs/cli.md run, and print what it shows', async (t) => {
  const model = simulatedProvider();
  const reply = async ({ body }) => {
    const response = await model('/chat/completions', {
      method: 'POST',
      body: JSON.stringify({ ...body, stream: false }),
    });
    return (await response.json()).choices[0].message.content;
  };
  const shell = await openShell(t, { reply });
  shell.install();
  const prelude = `stilt() { '${NODE}' '${shell.cli}' "$@"; }; curl() { command curl -fsS "$@"; }; exec 2>&1;`;
  assert.ok(examples.length > 10);

  let server;
  for (const { command, output } of examples) {
    if (command.endsWith(' &')) {
      server = await shell.serve([
        ...command
          .replace(/ --port \d+/, '')
          .split(' ')
          .slice(1, -1),
        '--port',
        '0',
      ]);
      continue;
    }
    const line = command.replace(/http:\/\/127.0.0.1:\d+/, server?.url);
    const { code, stdout } = await shell.spawn('sh', ['-c', `${prelude} ${line}`]).ended;
    if (output === undefined) assert.equal(code, 0, `${command}\n${stdout}`);
    else assert.equal(stdout, output, command);
  }
});
