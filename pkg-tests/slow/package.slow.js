import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { execute, testsDir } from '../support/programs.js';
import { assertReport, startScenario } from '../support/scenario.js';

const tarball = process.env.STILT_TARBALL;
const checkout = join(testsDir, '..');
const linter = (name) => join(import.meta.dirname, 'node_modules/.bin', name);

test('publint passes', () => execute(linter('publint'), ['run', tarball, '--strict']));

test('attw passes', () =>
  execute(linter('attw'), [
    tarball,
    '--profile',
    'esm-only',
    '--no-definitely-typed',
    '--exclude-entrypoints',
    'stilt.wasm',
  ]));

test("the declarations hold in a strict project without Node's types", async () => {
  using project = await startScenario();
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--types', ''];
  await execute(join(checkout, 'node_modules/.bin/tsc'), [...flags, 'types.ts'], { cwd: project.dir });
});

test('npm builds and installs the last commit from a git URL', async () => {
  using project = await startScenario({ installed: false });
  const options = { cwd: project.dir };
  const commit = (await execute('git', ['rev-parse', 'HEAD'], { cwd: checkout })).trim();
  await execute('npm', ['install', '--prefer-offline', `git+${pathToFileURL(checkout)}#${commit}`], options);
  assertReport(JSON.parse(await execute(process.execPath, ['print.js'], options)));
  assert.ok(existsSync(join(project.dir, 'node_modules/stilt/dist/studio/index.html')));
});
