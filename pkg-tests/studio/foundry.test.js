import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { library } from 'stilt/library';
import { startProvider } from '../support/provider.js';
import { visit } from './support.js';

test('every library stilt is listed, and a caller sets knobs and watches the answer stream', async (t) => {
  const tab = await visit(t, '#/foundry');
  assert.deepEqual(
    await tab.page.locator('.tile code').allInnerTexts(),
    Object.keys(library).map((slug) => `stilt/${slug}`),
  );
  await tab.audit();
  await tab.click(/stilt\/debate/, 'link');
  const rounds = tab.role('group', 'Loops').getByRole('spinbutton');
  await rounds.fill('0');
  await rounds.press('Enter');
  await tab.sees('Loop ×1');
  assert.equal(await rounds.inputValue(), '1');

  // A provider in the page, whose stream waits half way until it is told to go on.
  await tab.useProvider({ baseURL: new URL(tab.page.url()).origin });
  await tab.page.evaluate(() => {
    const chunk = (content, finish_reason) =>
      `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`;
    const start = (stream) => {
      stream.enqueue(chunk('First half, '));
      globalThis.goOn = () => {
        stream.enqueue(`${chunk('second half.', 'stop')}data: [DONE]\n\n`);
        stream.close();
      };
    };
    globalThis.fetch = async (_, { body }) =>
      JSON.parse(body).stream
        ? new Response(new ReadableStream({ start }).pipeThrough(new TextEncoderStream()), {
            headers: { 'content-type': 'text/event-stream' },
          })
        : Response.json({ choices: [{ message: { content: 'A view' }, finish_reason: 'stop' }] });
  });
  await tab.click('Ask');
  await tab.sees(/Answer so far.*First half,/);
  await tab.page.evaluate(() => globalThis.goOn());
  await tab.ended();
  await tab.sees('First half, second half.');
  await tab.sees('Final answer');
  await tab.audit();
});

test('a comparison sets a stilt against a direct call, or against other knobs', async (t) => {
  using provider = await startProvider(({ prompt }) => (prompt === 'Why?' ? 'Plain answer' : 'strong'));
  const tab = await visit(t, '#/foundry/stilt/gated-tot');
  const row = (name) =>
    tab
      .role('row', new RegExp(`^${name}`))
      .locator('td b')
      .allInnerTexts();
  await tab.useProvider(provider);
  await tab.click('Compare', 'tab');
  await tab.role('textbox', 'Question').fill('Why?');
  await tab.click('Run both');
  await tab.ended('Done', 2);
  await tab.sees('Plain answer', 'Run B');
  assert.deepEqual(await row('Calls'), ['5', '1']);
  assert.deepEqual(await row('Tokens'), ['75', '15']);
  assert.match((await row('Time')).join(), /^[\d.]+ m?s,[\d.]+ m?s$/);
  await tab.audit();

  await tab.role('combobox', 'Side B').selectOption('stilt');
  await tab.role('radio', /7$/).last().check();
  await tab.click('Run both');
  await tab.sees('Branches 7', 'Run B');
  await tab.ended('Done', 2);
  assert.deepEqual(await row('Calls'), ['5', '9']);
});

test('the copied Worker answers the copied curl and JavaScript requests', async (t) => {
  const question = 'What’s `$HOME`, isn\'t it "odd"?\n\\n';
  using provider = await startProvider(() => 'strong');
  const tab = await visit(t, '#/foundry/stilt/gated-tot', { permissions: ['clipboard-read', 'clipboard-write'] });
  const copied = async (language) => {
    await tab.click(language, 'tab');
    await tab.click('Copy');
    return tab.page.evaluate(() => navigator.clipboard.readText());
  };
  await tab.click('Use the API', 'tab');
  await tab.role('textbox', 'Question').fill(question);
  await tab.role('radio', /5$/).check();

  const code = (await copied('Worker')).replace('"stilt"', JSON.stringify(import.meta.resolve('stilt')));
  const { default: worker } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  const secrets = { OPENAI_BASE_URL: provider.baseURL, OPENAI_API_KEY: 'owner-key', STILT_API_KEY: 'caller-key' };
  const server = createServer(async (request, response) => {
    const init = { method: request.method, headers: request.headers, body: await buffer(request) };
    const reply = await worker.fetch(new Request(`http://127.0.0.1${request.url}`, init), secrets);
    response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());

  await tab.click('curl', 'tab');
  await tab.role('textbox', /^Where you serve it/).fill(`http://127.0.0.1:${server.address().port}`);
  await tab.audit();
  const options = { cwd: import.meta.dirname, env: { PATH: process.env.PATH, STILT_API_KEY: 'caller-key' } };
  for (const [language, program, ...flags] of [
    ['curl', 'sh', '-c'],
    ['JavaScript', process.execPath, '--input-type=module', '-e'],
  ]) {
    const { stdout } = await promisify(execFile)(program, [...flags, await copied(language)], options);
    assert.match(stdout, /strong/);
    const calls = provider.calls.splice(0);
    assert.equal(calls.length, 7);
    assert.ok(calls[0].prompt.includes(question));
  }
  assert.ok((await copied('Python')).includes('extra_body={"knobs": {"branches": 5}}'));
});

test('every view fits a phone, in the dark', async (t) => {
  using provider = await startProvider(({ prompt }) => (prompt.includes('Judge branch 2') ? 'weak' : 'strong'));
  const tab = await visit(t, '', { viewport: { width: 375, height: 740 }, colorScheme: 'dark' });
  await tab.page.evaluate(() => document.fonts.ready);
  const label = tab.page.getByTitle('Choose a provider').getByText('Simulated model');
  assert.equal(await label.evaluate((text) => text.scrollWidth - text.clientWidth), 0);
  await tab.useProvider(provider);
  await tab.audit();
  await tab.click('Steps', 'tab');
  await tab.audit();
  await tab.click(/^Evaluate/);
  await tab.editor.waitFor();
  await tab.click('Try it', 'tab');
  await tab.audit();
  await tab.click('Run');
  await tab.click('Evaluate, node 2: pruned');
  await tab.ended();
  await tab.audit();

  await tab.menu('View in Foundry');
  await tab.click('Compare', 'tab');
  await tab.click('Run both');
  await tab.ended('Done', 2);
  await tab.audit();

  const background = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await tab.click('Theme: system');
  await tab.page.reload();
  await tab.role('button', 'Theme: light').waitFor();
  assert.notEqual(await background(), dark);
});
