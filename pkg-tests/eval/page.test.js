import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchBrowser } from '../support/browser.js';
import { caseOf, isDirect, numbered, WIDE, workspace } from './workspace.js';

const MARKUP = '</script><!--<b id="injected">bold</b>\x1b[31m';

test('the page plots each setting, shows every case’s answers as text, and loads nothing', async () => {
  const files = {
    'w.yaml': WIDE.replace('Wide', '<b id="injected">Wide</b>'),
    'd.jsonl': numbered(30).replace('Case 1"', `Case 1 ${JSON.stringify(MARKUP).slice(1)}`),
  };
  using here = await workspace(files, ({ prompt }) => {
    const n = caseOf(prompt);
    if (n === 30 && isDirect(prompt)) return { status: 400, body: { error: { message: MARKUP } } };
    return `${MARKUP} ${isDirect(prompt) && n % 3 === 0 ? 0 : n}`;
  });
  const { stdout } = await here.run('w.yaml d.jsonl -k width=1,2 --price 1/2 -o out');
  assert.ok(stdout.includes('bold') && !stdout.includes('\x1b'));

  await using browser = await launchBrowser();
  const page = await browser.newPage();
  const [complaints, requests] = [[], []];
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error));
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(here.dir, 'out/report.html')).href);

  assert.deepEqual(await page.locator('.point text').allTextContents(), ['direct', 'width=1', 'width=2']);
  assert.match(await page.locator('svg').textContent(), /cost per case/);
  await page.locator('.question').first().click();
  assert.equal(await page.locator('.details pre').last().textContent(), `${MARKUP} 1`);
  assert.equal(await page.locator('#injected').count(), 0);

  const range = () => page.locator('#range').textContent();
  await page.click('#next');
  assert.equal(await range(), '26–30 of 30');
  await page.selectOption('#filter', 'Settings disagree');
  assert.equal(await range(), '1–10 of 10');
  await page.fill('#search', 'case 2');
  assert.equal(await range(), '1–3 of 3');
  assert.deepEqual([complaints, requests.length], [[], 1]);
});
