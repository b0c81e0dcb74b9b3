import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { compile } from 'stilt';
import { startProvider } from '../support/provider.js';
import { KEY, startCommand, temporaryFolder } from './command.js';
import { SMALL, visit } from './support.js';

async function openFolder(t, options) {
  const folder = await temporaryFolder(t, { 'small.yaml': SMALL });
  const command = await startCommand(t, folder, options);
  // The page may still be loading a font when a test stops the command.
  const tab = await visit(t, '', { url: command.url, expected: /status of 40[49]|ERR_CONNECTION/ });
  return { folder, file: join(folder, 'small.yaml'), command, tab };
}

test('under `stilt studio` it opens the folder, calls through the command, and writes over no change unasked', async (t) => {
  using provider = await startProvider(() => 'Text');
  const folder = await temporaryFolder(t);
  const file = join(folder, 'small.yaml');
  await writeFile(file, SMALL.replaceAll('\n', '\r\n'));
  const { url } = await startCommand(t, folder, { provider });
  const tab = await visit(t, '', { url, expected: /status of 409/ });

  await tab.click('Run');
  await tab.ended();
  assert.equal(provider.calls[0].headers.authorization, `Bearer ${KEY}`);

  await tab.append('# mine\n');
  await tab.click('Save');
  await tab.sees('Saved version 1 to small.yaml', 'Notices');
  const saved = await readFile(file, 'utf8');
  assert.match(saved, /^id: .+\r\nauthor: .+\r\nversion: 1\r\nname: Small\r\n.*# mine\r\n$/ms);

  await tab.append('# mine again\n');
  await writeFile(file, `${saved}# theirs\r\n`);
  await tab.click('Save');
  await tab.role('dialog', 'The file has changed on disk').filter({ hasText: '- # theirs' }).waitFor();
  assert.match(await readFile(file, 'utf8'), /# theirs/);
  await tab.click('Overwrite the file');
  await tab.sees('Saved version 2 to small.yaml', 'Notices');
  assert.match(await readFile(file, 'utf8'), /# mine\r\n# mine again\r\n$/);
  await tab.click('History');
  await tab
    .role('radio', /^As found on disk/)
    .first()
    .check();
  await tab.sees('+ # theirs');
});

test('two folders served in turn at one address share no draft, history or save', async (t) => {
  const { folder, command, tab } = await openFolder(t);
  await tab.append('# saved\n');
  await tab.click('Save');
  await tab.sees('Saved version 1', 'Notices');
  await tab.append('# unsaved\n');
  await tab.page.waitForURL(/draft/);
  await command.stop();

  const otherText = SMALL.replace('Small', 'Other');
  const other = await temporaryFolder(t, { 'small.yaml': otherText });
  const second = await startCommand(t, other, { port: command.port });
  await tab.click('Save');
  await tab.sees(/another folder is served here now.*small\.yaml/);
  assert.equal(await readFile(join(other, 'small.yaml'), 'utf8'), otherText);

  await tab.page.reload();
  await tab.sees('That stilt is in another folder', 'Notices');
  await tab.goto(second.url);
  assert.equal(await tab.source(), otherText);
  await tab.click('History');
  await tab.sees('No saved versions yet');
  await tab.click('Close');
  await tab.page.getByTitle('Open another stilt').click();
  assert.deepEqual(await tab.page.locator('.shelf h3').allTextContents(), ['This folder', 'Library']);
  await second.stop();

  await startCommand(t, `${folder}/.`, { port: command.port });
  await tab.goto(command.url);
  assert.match(await tab.source(), /# saved\n# unsaved\n$/);
  await tab.click('History');
  await tab.role('radio', /^Version 1/).waitFor();
});

test('a save to a file that was renamed names it, and offers a way on', async (t) => {
  const { folder, file, tab } = await openFolder(t);
  await tab.append('# mine\n');
  await rename(file, join(folder, 'renamed.yaml'));
  // The first save learns of it from the server, and the second knows already.
  await tab.click('Save');
  await tab.sees('small.yaml has been renamed, moved or deleted');
  await tab.click('Close');
  await tab.click('Save');
  await tab.sees('small.yaml has been renamed, moved or deleted');
  await tab.audit();
  assert.equal(await tab.downloaded(() => tab.click('Download')), `${SMALL}# mine\n`);
  await tab.click('Save in this browser');
  await tab.role('textbox', 'Author').fill('acme');
  await tab.page.keyboard.press('Enter');
  await tab.sees('Saved version 1 in this browser only', 'Notices');
  assert.equal(await readFile(join(folder, 'renamed.yaml'), 'utf8'), SMALL);
});

test('--limit holds for runs in Studio and in Foundry', async (t) => {
  using provider = await startProvider(() => 'Text');
  const { tab } = await openFolder(t, { provider, flags: ['--limit', 'calls=1', '--limit', 'tokens=none'] });
  const refusal = tab.page.getByRole('alert').filter({ hasText: 'limits.calls is 1' });
  await tab.sees('limits.calls is 1', 'Prompt preview');
  await tab.click('Run');
  await refusal.waitFor();
  await tab.menu('View in Foundry');
  await tab.click('Compare', 'tab');
  await tab.click('Run both');
  await refusal.waitFor();
  await tab.ended();
  assert.equal(provider.calls.length, 1, 'only the direct call is within the limit');
});

async function stampOf(file) {
  const [, id, version] = (await readFile(file, 'utf8')).match(/^id: (.+)\nauthor: local\nversion: (\d+)\n/);
  return { id, version: Number(version) };
}

test('a file keeps its id when the stamp is undone, or is taken out on disk', async (t) => {
  const { file, tab } = await openFolder(t);
  await tab.append('# mine\n');
  await tab.editor.press('ControlOrMeta+s');
  await tab.sees('Saved version 1', 'Notices');
  const { id } = await stampOf(file);
  await tab.editor.press('ControlOrMeta+z');
  assert.doesNotMatch(await tab.source(), /^id:/);
  await tab.click('Save');
  await tab.sees('Saved version 2', 'Notices');
  assert.deepEqual(await stampOf(file), { id, version: 2 });

  await writeFile(file, `${SMALL}# theirs\n`);
  await tab.page.reload();
  await tab.append('# again\n');
  await tab.click('Save');
  await tab.sees('Saved version 3', 'Notices');
  assert.deepEqual(await stampOf(file), { id, version: 3 });
});

test('two tabs that save an unstamped file make versions 1 and 2 of one stilt', async (t) => {
  const { file, tab: one } = await openFolder(t);
  const two = await one.duplicate();
  await one.append('# one\n');
  await two.append('# two\n');
  await one.click('Save');
  await one.sees('Saved version 1', 'Notices');
  const { id } = await stampOf(file);
  await two.click('Save');
  await two.click('Overwrite the file');
  await two.sees('Saved version 2', 'Notices');
  assert.deepEqual(await stampOf(file), { id, version: 2 });
  await two.click('History');
  await two.role('radio', /^Version 2/).waitFor();
  const listed = await two.page.locator('.history strong').allInnerTexts();
  assert.deepEqual(listed, ['Version 2', 'Version 1', 'As found on disk']);
});

test('Foundry’s requests work as they stand, at the command’s own address', async (t) => {
  using provider = await startProvider(() => 'strong');
  const { command, tab } = await openFolder(t, { provider });
  for (const address of ['local/small', 'stilt/gated-tot']) {
    await tab.page.goto(`${command.url}/#/foundry/${address}`);
    await tab.role('heading', new RegExp(address)).waitFor();
    await tab.click('Use the API', 'tab');
    for (const [language, program, ...flags] of [
      ['curl', 'sh', '-c'],
      ['JavaScript', process.execPath, '--input-type=module', '-e'],
    ]) {
      await tab.click(language, 'tab');
      const code = await tab.page.locator('.snippet').innerText();
      assert.ok(code.includes(`${command.url}/v1/${address}`), code);
      const options = { cwd: import.meta.dirname, env: { PATH: process.env.PATH } };
      assert.match((await promisify(execFile)(program, [...flags, code], options)).stdout, /strong/);
    }
  }
});

test('a model chosen for the command’s provider outlives a reload, but not another --model', async (t) => {
  using provider = await startProvider(() => 'Text');
  const { folder, command, tab } = await openFolder(t, { provider });
  const modelAfterReload = async () => {
    await tab.page.reload();
    await tab.click('Run');
    await tab.ended();
    return provider.calls.at(-1).body.model;
  };
  await tab.page.getByTitle('Choose a provider').click();
  await tab.role('combobox', 'Model').fill('chosen');
  await tab.click('Apply');
  assert.equal(await modelAfterReload(), 'chosen');
  await command.stop();
  await startCommand(t, folder, { provider, port: command.port, model: 'given' });
  assert.equal(await modelAfterReload(), 'given');
});

test('a trace that was made without the command is reused through it, also when its provider is OpenAI', async (t) => {
  using provider = await startProvider(() => 'Text');
  const { baseURL } = provider;
  const { tab } = await openFolder(t, { provider });
  for (const [label, host] of [
    [new URL(baseURL).host, { baseURL }],
    ['api.openai.com', { providers: { openai: { baseURL } } }],
  ]) {
    // Only the label changes: every call still goes to the loopback provider.
    await tab.page.route('**/local/session', async (route) => {
      const session = await (await route.fetch()).json();
      await route.fulfill({ json: { ...session, provider: { ...session.provider, label } } });
    });
    await tab.page.reload();
    const { trace } = await compile(SMALL).run({ ...host, model: 'test-model', input: 'Why?' });
    await tab.import('Import trace…', 'trace.json', JSON.stringify(trace));
    await tab.click('Reuse unchanged calls');
    await tab.role('button', 'answer, node 1: done, reused').waitFor();
  }
  assert.equal(provider.calls.length, 4);
});
