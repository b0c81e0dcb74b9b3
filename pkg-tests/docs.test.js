import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { execute, testsDir } from './support/programs.js';

for (const page of ['api.md', 'http.md', 'providers.md', 'strategies.md', 'testing.md', 'traces.md']) {
  test(`the examples of ${page} run`, async () => {
    const examples = [...readFileSync(`${testsDir}/../docs/${page}`, 'utf8').matchAll(/^```js\n(.*?)^```/gms)];
    assert.ok(examples.length > 0);
    for (const [, code] of examples) {
      const printed = await execute(process.execPath, ['--input-type=module', '--eval', code], { cwd: testsDir });
      for (const [, shown] of code.matchAll(/^console\.log.*; \/\/ (.*)$/gm))
        assert.ok(printed.includes(shown), printed);
    }
  });
}
