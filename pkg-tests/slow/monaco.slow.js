import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';
import { launchBrowser, serveFolder } from '../support/browser.js';
import { createProject } from '../support/project.js';

test('the Monaco example fixes, explains, renames and completes', async () => {
  using project = createProject(join(import.meta.dirname, '../../examples/monaco'), { parent: import.meta.dirname });
  await build({ root: project.dir, configFile: false, logLevel: 'error', build: { minify: false } });
  using site = await serveFolder(join(project.dir, 'dist'));
  await using browser = await launchBrowser();
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.goto(site.url);
  const line = (text) => page.locator('.view-line', { hasText: text });
  const word = (text) => page.locator('.view-line span span', { hasText: text });

  await page.locator('.squiggly-error').waitFor();
  await word('darft').click();
  await page.keyboard.press('Control+.');
  await page.getByText('Change to `draft`').waitFor();
  await page.keyboard.press('Enter');
  await page.locator('.squiggly-error').waitFor({ state: 'detached' });

  await word('improve').first().hover();
  await page.locator('.monaco-hover', { hasText: 'step improve' }).waitFor();

  await word('improve').first().click();
  await page.keyboard.press('F2');
  await page.locator('input.rename-input:focus').fill('polish');
  await page.keyboard.press('Enter');
  await line('exit: polish').waitFor();
  await line('id: polish').waitFor();

  await page.keyboard.press('Control+End');
  await page.keyboard.type('    onErr');
  await page.locator('.suggest-widget', { hasText: 'onError' }).waitFor();
  await page.keyboard.press('Enter');
  await line('onError:').waitFor();
  assert.deepEqual(errors, []);
});
