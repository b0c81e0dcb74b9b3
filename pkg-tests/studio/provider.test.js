import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { serveFolder } from '../support/browser.js';
import { startProvider } from '../support/provider.js';
import { dist, SMALL, visit } from './support.js';

const KEY = 'sk-test-0123456789abcdefghij';

test('the key goes to its provider alone, and is stored only on request', async (t) => {
  using provider = await startProvider(() => 'Text');
  const tab = await visit(t);
  await tab.useProvider(provider, { key: KEY });
  await tab.write(SMALL);
  await tab.click('Run');
  await tab.ended();
  assert.equal(provider.calls[0].headers.authorization, `Bearer ${KEY}`);
  const trace = await tab.downloaded(() => tab.click('Export trace'));
  assert.ok(![trace, await tab.stored(), await tab.page.content()].join().includes(KEY));

  const keyAfterReload = async () => {
    await tab.page.reload();
    await tab.page.getByTitle('Choose a provider').click();
    return tab.page.getByLabel('API key').inputValue();
  };
  assert.equal(await keyAfterReload(), '');
  await tab.click('Close');
  await tab.useProvider(provider, { key: KEY, keep: true });
  assert.equal(await keyAfterReload(), KEY);
  await tab.audit();

  await tab.role('checkbox', /^Keep the key/).uncheck();
  await tab.click('Apply');
  assert.ok(!(await tab.stored()).includes(KEY));
  await tab.page.getByTitle('Choose a provider').click();
  await tab.click('Groq');
  assert.equal(await tab.page.getByLabel('API key').inputValue(), '');
});

test('a server that does not allow the page is explained as CORS', async (t) => {
  using server = await serveFolder(dist);
  const tab = await visit(t, '', { expected: /CORS|ERR_FAILED/ });
  await tab.useProvider({ baseURL: `${server.url}/v1` });
  await tab.click('Run');
  await tab.ended('Failed');
  await tab.sees(/does not allow calls from .*\(CORS\)/);
  await tab.click('Provider settings');
  await tab.click('Test connection');
  await tab.page.getByRole('dialog').filter({ hasText: '(CORS)' }).waitFor();
});

async function temporaryFolder(t) {
  const folder = await mkdtemp(join(tmpdir(), 'stilt-studio-'));
  t.after(() => rm(folder, { recursive: true }));
  return folder;
}

async function startCommand(t, folder, { baseURL }) {
  const env = { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: KEY };
  const flags = ['--port', '0', '--model', 'test-model'];
  const command = spawn(process.execPath, [join(dist, 'cli.js'), 'studio', folder, ...flags], { env });
  t.after(() => command.kill());
  const [line] = await once(createInterface(command.stdout), 'line');
  return line.match(/http:[^\s,]+/)[0];
}

test('under `stilt studio` it opens the folder, calls through the command, and writes over no change unasked', async (t) => {
  using provider = await startProvider(() => 'Text');
  const folder = await temporaryFolder(t);
  const file = join(folder, 'small.yaml');
  await writeFile(file, SMALL.replaceAll('\n', '\r\n'));
  const tab = await visit(t, '', { url: await startCommand(t, folder, provider), expected: /status of 409/ });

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

test('a simulated trace from `stilt run` opens, and is not offered to a real provider', async (t) => {
  const file = join(await temporaryFolder(t), 'trace.json');
  const command = [join(dist, 'cli.js'), 'run', 'gated-tot', 'Why?', '--simulate', '--trace', file];
  await promisify(execFile)(process.execPath, command, { env: {} });
  const tab = await visit(t);
  await tab.import('Import trace…', 'trace.json', await readFile(file));
  await tab.sees(/Final answer.*Simulated: not a real answer/);
  const reuse = tab.role('button', 'Reuse unchanged calls');
  await reuse.waitFor();
  await tab.useProvider({ baseURL: new URL(tab.page.url()).origin });
  await reuse.waitFor({ state: 'detached' });
});
