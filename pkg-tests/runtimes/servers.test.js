import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { execute, tool } from '../support/programs.js';
import { assertReport, startScenario } from '../support/scenario.js';
import { startWorker } from '../support/workerd.js';

const { dir, close } = await startScenario();
after(close);

const report = async (command, args) => JSON.parse(await execute(command, args, { cwd: dir }));

for (const [version, node] of [
  [20, process.env.NODE_20_PATH],
  [Number.parseInt(process.versions.node, 10), process.execPath],
]) {
  test(`Node ${version}, by import and by require`, async () => {
    assert.match(await execute(node, ['--version']), new RegExp(`^v${version}\\.`));
    assertReport(await report(node, ['print.js']));
    assertReport(await report(node, ['print.cjs']));
  });
}

test('Deno, with no permission but the network', async () => {
  assertReport(await report(tool('deno'), ['run', '--allow-net=127.0.0.1', 'print.js']));
});

test('Bun', async () => {
  assertReport(await report(tool('bun'), ['--no-install', 'print.js']));
});

test('workerd, bundled by wrangler', async () => {
  await using worker = await startWorker(dir);
  const response = await fetch(worker.url);
  assert.ok(response.ok, await response.clone().text());
  assertReport(await response.json());
});
