import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { serveFolder } from '../support/browser.js';
import { execute, testsDir } from '../support/programs.js';

const file = fileURLToPath(import.meta.resolve('stilt/stilt.wasm'));

/** Each use needs a process of its own, where nothing has loaded the wasm yet. */
async function outcome(setUp) {
  using site = await serveFolder(dirname(file));
  const script = `
    import { readFileSync } from 'node:fs';
    import { init, validate, StiltError } from 'stilt/slim';
    const [site, bytes] = [${JSON.stringify(site.url)}, readFileSync(${JSON.stringify(file)})];
    try { ${setUp}; console.log(validate('steps: 3')[0].severity) }
    catch (error) { console.log(error instanceof StiltError && error.code, error.message) }`;
  return (await execute(process.execPath, ['--input-type=module', '--eval', script], { cwd: testsDir })).trim();
}

for (const [source, setUp] of Object.entries({
  'a module, at once': 'init(new WebAssembly.Module(bytes))',
  bytes: 'await init(bytes)',
  'a URL': "await init(new URL('stilt.wasm', site))",
  'a promise of a response': "await init(fetch(site + '/stilt.wasm'))",
})) {
  test(`init takes ${source}`, async () => assert.equal(await outcome(setUp), 'error'));
}

test('a call before init says to call it', async () => {
  assert.match(await outcome(''), /^wasm_unavailable .*init/);
});

test('a missing or wrong file is named as the cause', async () => {
  assert.match(await outcome("await init(site + '/other.wasm')"), /^wasm_unavailable .*404/);
  assert.match(await outcome("await init(site + '/slim.js')"), /^wasm_unavailable .*stilt\/stilt\.wasm/);
});

test('the wasm names no folder of the machine that built it', () => {
  assert.doesNotMatch(readFileSync(file, 'latin1'), /\/(root|home|Users)\/[\w.]/);
});
