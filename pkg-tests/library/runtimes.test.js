import assert from 'node:assert/strict';
import { test } from 'node:test';
import { execute, testsDir, tool } from '../support/programs.js';
import { createProject } from '../support/project.js';
import { startWorker } from '../support/workerd.js';

test('the simulated model gives the library the same answers in Node, Deno, Bun and workerd', async () => {
  using project = createProject(`${testsDir}/fixtures/simulation`);
  const print = async (command, ...args) =>
    JSON.parse(await execute(command, [...args, 'print.js'], { cwd: project.dir }));
  const expected = await print(process.env.NODE_20_PATH);
  assert.ok(expected.length > 0 && expected.every((text) => text.startsWith('Simulated')));
  assert.deepEqual(await print(tool('deno'), 'run'), expected);
  assert.deepEqual(await print(tool('bun'), '--no-install'), expected);
  await using worker = await startWorker(project.dir);
  assert.deepEqual(await (await fetch(worker.url)).json(), expected);
});
