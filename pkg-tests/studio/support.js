// Drives the Studio that is in the packed package.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { launchBrowser, serveFolder } from '../support/browser.js';

export const dist = fileURLToPath(new URL('.', import.meta.resolve('stilt')));

const browser = await launchBrowser();
// Served from a subfolder, as a static host might.
const site = await serveFolder(dist);
after(() => Promise.all([browser.close(), site.close()]));

export const SMALL = `name: Small
exit: answer
steps:
  - id: draft
    fields: [{ name: Task, type: text, from: input.context }]
    systemPrompt: Draft it.
  - id: answer
    fields: [{ name: Draft, type: ingest, from: { stepId: draft } }]
    systemPrompt: Polish it.
`;

/**
 * A fresh browser profile with one tab. The test fails on a console error that `expected` does not match, on an
 * uncaught error, and on a request that would leave this machine.
 */
export async function visit(t, hash = '', { url = `${site.url}/studio/`, expected, ...options } = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const faults = [];
  context.on('console', (message) => {
    if (message.type() === 'error' && !expected?.test(message.text())) faults.push(message.text());
  });
  context.on('weberror', (failure) => faults.push(failure.error().stack));
  await context.route(/^https?:\/\/(?!127\.0\.0\.1:)/, (route) => {
    faults.push(`asked for ${route.request().url()}`);
    return route.abort();
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return new Tab(await context.newPage()).goto(url + hash);
}

class Tab {
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole('textbox', { name: 'Stilt source' });
  }

  async goto(url) {
    await this.page.goto(url);
    await this.page.getByRole('main').waitFor();
    return this;
  }

  /** A second tab of the same profile. */
  async duplicate() {
    return new Tab(await this.page.context().newPage()).goto(this.page.url());
  }

  role(role, name) {
    return this.page.getByRole(role, { name, exact: true });
  }

  click(name, role = 'button') {
    return this.role(role, name).click();
  }

  /** Waits for `text`, on the page or in the region of that name. */
  sees(text, region) {
    return (region ? this.role('region', region) : this.page.locator('body')).filter({ hasText: text }).waitFor();
  }

  async write(source) {
    await this.editor.press('ControlOrMeta+a');
    await this.page.keyboard.insertText(source);
  }

  async append(text) {
    await this.editor.press('ControlOrMeta+End');
    await this.page.keyboard.insertText(text);
    await this.editor.filter({ hasText: text.trim() }).waitFor();
  }

  async menu(name) {
    await this.click('More actions');
    await this.click(name);
  }

  async downloaded(action) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), action()]);
    return readFile(await download.path(), 'utf8');
  }

  source() {
    return this.downloaded(() => this.menu('Export stilt'));
  }

  async import(item, name, text) {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.menu(item)]);
    await chooser.setFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  }

  async useProvider({ baseURL }, { key, keep, model = 'test-model' } = {}) {
    await this.page.getByTitle('Choose a provider').click();
    await this.role('radio', /^Your own provider/).check();
    await this.role('textbox', 'Base URL').fill(baseURL);
    if (key) await this.page.getByLabel('API key').fill(key);
    if (keep) await this.role('checkbox', /^Keep the key/).check();
    await this.role('combobox', 'Model').fill(model);
    await this.click('Apply');
  }

  ended(status = 'Done', runs = 1) {
    return this.page
      .locator('.run-status', { hasText: status })
      .nth(runs - 1)
      .waitFor();
  }

  /** The accessible name of each dot in the timeline. */
  dots() {
    return this.page.locator('button.dot').evaluateAll((dots) => dots.map((dot) => dot.ariaLabel));
  }

  stored() {
    return this.page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  }

  /** No serious finding from axe, and nothing wider than the screen. */
  async audit() {
    if (!(await this.page.evaluate(() => 'axe' in globalThis))) await this.page.evaluate(axe.source);
    const { findings, overflow } = await this.page.evaluate(async () => {
      const { violations } = await globalThis.axe.run({ preload: false, resultTypes: ['violations'] });
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      const boxes = [...document.querySelectorAll('html, main, .bench, .bench-body, .dialog-body')];
      return {
        findings: serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html}: ${node.failureSummary}`)),
        overflow: boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName),
      };
    });
    assert.deepEqual({ findings, overflow }, { findings: [], overflow: [] });
  }
}
