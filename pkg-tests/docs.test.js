import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compile } from 'stilt';
import { simulatedProvider } from 'stilt/testing';
import { blocksOf } from './support/manual.js';
import { execute, testsDir } from './support/programs.js';

for (const page of ['../README.md', 'api.md', 'http.md', 'providers.md', 'strategies.md', 'testing.md', 'traces.md']) {
  test(`the examples of ${page} run, and print what they say`, async () => {
    const examples = blocksOf(page, 'js');
    assert.ok(examples.length > 0);
    for (const code of examples) {
      const printed = await execute(process.execPath, ['--input-type=module', '--eval', code], { cwd: testsDir });
      for (const [, shown] of code.matchAll(/^console\.log.*; \/\/ (.*)$/gm))
        assert.ok(printed.includes(shown), printed);
    }
  });
}

test("the README's stilt has no warning, and runs", async () => {
  const stilt = compile(blocksOf('../README.md', 'yaml')[0]);
  assert.deepEqual(stilt.diagnostics, []);
  assert.equal((await stilt.run({ input: 'Write.', model: 'simulated', fetch: simulatedProvider() })).calls, 6);
});
