import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launchBrowser } from '../support/browser.js';
import { folderReport, viteBuild, writePage } from '../support/pages.js';
import { assertReport, startScenario } from '../support/scenario.js';

const { dir, close } = await startScenario();
const browser = await launchBrowser();
after(close);
after(() => browser.close());

test('a page built by Vite', async (t) => {
  const built = await viteBuild(dir, 'page.js');
  const under = (sources) => folderReport(browser, built, { 'content-security-policy': `script-src ${sources}` });

  await t.test('runs', async () => assertReport(await folderReport(browser, built)));
  await t.test('runs under a CSP that allows wasm', async () => assertReport(await under("'self' 'wasm-unsafe-eval'")));
  await t.test('names what another CSP lacks', async () => {
    const { code, message } = await under("'self'");
    assert.equal(code, 'wasm_unavailable');
    assert.match(message, /wasm-unsafe-eval/);
  });
});

test('a Web Worker', async () => {
  assertReport(await folderReport(browser, await viteBuild(dir, 'web-worker-page.js')));
});

test('a bare module script', async () => {
  writePage(dir, 'bare-page.js');
  assertReport(await folderReport(browser, dir));
});

test('stilt/slim keeps the wasm out of the JavaScript', async () => {
  const built = await viteBuild(dir, 'slim-page.js');
  assertReport(await folderReport(browser, built));
  const assets = join(built, 'assets');
  const bytes = (extension) =>
    readdirSync(assets).reduce(
      (sum, name) => sum + (name.endsWith(extension) ? statSync(join(assets, name)).size : 0),
      0,
    );
  assert.ok(bytes('.js') < bytes('.wasm') / 4);
});
