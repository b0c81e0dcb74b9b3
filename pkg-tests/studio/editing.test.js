import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateSync } from 'node:zlib';
import { SMALL, visit } from './support.js';

test('the preview follows an edit, goes stale on an error, and comes back with the fix', async (t) => {
  const tab = await visit(t);
  await tab.write(SMALL);
  await tab.role('textbox', 'Question').fill('Why is the sky blue?');
  await tab.sees('Task: Why is the sky blue? [System Instruction] Draft it.', 'Prompt preview');

  await tab.write(SMALL.replace('stepId: draft', 'stepId: drafd').replace('Draft it.', 'Sketch it.'));
  await tab.sees('1 error', 'Problems');
  await tab.page.locator('.cm-lintRange-error', { hasText: 'drafd' }).waitFor();
  await tab.sees('Stale', 'Steps');
  await tab.sees('Draft it.', 'Prompt preview');
  assert.ok(await tab.role('button', 'Run').isDisabled());
  await tab.audit();

  await tab.role('region', 'Problems').locator('.button').click();
  await tab.sees('No problems', 'Problems');
  await tab.sees('Sketch it.', 'Prompt preview');
  assert.equal(await tab.page.getByText('Stale').count(), 0);
  assert.equal(await tab.source(), SMALL.replace('Draft it.', 'Sketch it.'));

  await tab.append('    contin');
  await tab.page.keyboard.type('u');
  await tab.role('option', /^continueIf/).click();
  assert.match(await tab.source(), /\n {4}continueIf:/);
});

test('the graph leads to the source, and a knob moves the graph, the estimate and the preview', async (t) => {
  const tab = await visit(t, '#/studio/library/gated-tot');
  await tab.click('Evaluate ×3 gate');
  await tab.page.locator('.cm-activeLine', { hasText: 'id: evaluate' }).waitFor();
  await tab.role('radio', /7$/).check();
  await tab.role('button', 'Evaluate ×7 gate').waitFor();
  await tab.sees(/Calls9At most16In a row3/, 'Steps');
  await tab.click('Next call');
  await tab.sees(/of 7.*Branch Number: 2/s, 'Prompt preview');

  await tab.editor.getByText('synthesize').last().click();
  await tab.sees('Verdict on branch 7', 'Prompt preview');
});

test('inputs get form fields, and a function step says why it cannot run', async (t) => {
  const tab = await visit(t);
  await tab.write(SMALL.replace('input.context', 'input.brief'));
  await tab.sees('Fill in brief to run it.');
  await tab.role('textbox', 'brief').fill('A limerick');
  await tab.sees('Task: A limerick', 'Prompt preview');
  assert.ok(await tab.role('button', 'Run').isEnabled());

  await tab.write(SMALL.replace('systemPrompt: Draft it.', 'type: function\n    function: search'));
  await tab.sees('calls the function search, which your own code provides');
  assert.ok(await tab.role('button', 'Run').isDisabled());
});

test('a file with a byte order mark and CRLF imports as a clean one does', async (t) => {
  const tab = await visit(t);
  await tab.import('Import stilt…', 'small.yaml', `\uFEFF${SMALL.replaceAll('\n', '\r\n')}`);
  await tab.sees('Draft it.', 'Prompt preview');
  await tab.page.reload();
  assert.equal(await tab.source(), SMALL);
  await tab.import('Import stilt…', 'big.yaml', '#'.repeat(2 ** 20 + 1));
  await tab.sees('larger than 1 MiB', 'Notices');
  assert.equal(await tab.source(), SMALL);
});

test('a link carries the stilt alone, and opening it runs nothing', async (t) => {
  const source = SMALL.replace('Draft it.', 'Entwirf es — 草稿 🪜');
  const sender = await visit(t);
  await sender.useProvider({ baseURL: 'http://127.0.0.1:9/v1' }, { key: 'sk-secret-of-the-sender' });
  await sender.write(source);
  await sender.click('Share');
  await sender.page.getByRole('button', { name: 'Copy link', disabled: false }).waitFor();
  const { hash } = new URL(await sender.role('textbox', 'Link').inputValue());
  await sender.audit();

  const receiver = await visit(t, hash);
  await receiver.sees('Opened from a link');
  assert.equal(await receiver.source(), source);
  await receiver.role('button', 'Simulated model').waitFor();
  await receiver.click('Last run', 'tab');
  await receiver.sees('Nothing has run yet');

  const open = (fragment) => receiver.page.evaluate((to) => location.assign(to), fragment);
  const linkTo = (text) => `#/studio/share/1.${deflateSync(text).toString('base64url')}`;
  await open(hash.slice(0, -20));
  await receiver.sees('This link is damaged', 'Notices');
  await open(linkTo('#'.repeat(2 ** 25)));
  await receiver.sees('larger than 1 MiB', 'Notices');
  assert.equal(await receiver.source(), source);
  // Links of format 1 are out in the world, so the format is pinned here.
  await open(linkTo(SMALL));
  await receiver.editor.filter({ hasText: 'Draft it.' }).waitFor();
});
