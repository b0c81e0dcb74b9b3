import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, afterEach, test } from 'node:test';
import { launchBrowser, serveFolder } from '../support/browser.js';
import { viteBuild } from '../support/pages.js';
import { testsDir } from '../support/programs.js';
import { createProject } from '../support/project.js';

const POLICY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; img-src data:";
const SOURCE = `exit: improve
steps:
  - id: draft
    systemPrompt: 😀 <img src=x> Write.
  - id: improve
    fields: [{ name: Draft, type: ingest, from: { stepId: draft } }]
    systemPrompt: Improve it.
`;

// Inside the checkout, where CodeMirror is installed.
const project = createProject(join(testsDir, 'fixtures/codemirror'), { parent: testsDir });
const site = await serveFolder(await viteBuild(project.dir, 'page.js'), { 'content-security-policy': POLICY });
const browser = await launchBrowser();
const page = await browser.newPage();
const errors = [];
page.on('pageerror', (error) => errors.push(error));
await page.goto(site.url);

afterEach(async () => assert.deepEqual([...errors, ...(await page.evaluate(() => globalThis.violations))], []));
after(async () => {
  await browser.close();
  site.close();
  project.close();
});

/** Replaces the text, and puts the cursor at the `‸`. */
function open(marked) {
  return page.evaluate((marked) => {
    const { view } = globalThis;
    const changes = { from: 0, to: view.state.doc.length, insert: marked.replace('‸', '') };
    view.dispatch({ changes, selection: { anchor: marked.indexOf('‸') } });
    view.focus();
  }, marked);
}

const text = () => page.evaluate(() => globalThis.view.state.doc.toString());

async function pointAtCursor() {
  const { left, top } = await page.evaluate(() =>
    globalThis.view.coordsAtPos(globalThis.view.state.selection.main.head),
  );
  await page.mouse.move(left, top + 5, { steps: 2 });
}

test('underlines a mistake, and fixes it by button or by key', async () => {
  const broken = SOURCE.replace('stepId: draft', 'stepId: da‸rft');
  await open(broken);
  assert.equal(await page.locator('.cm-lintRange-error').textContent(), 'darft');
  assert.deepEqual(await page.evaluate(() => globalThis.codes), ['unknown_step']);
  await pointAtCursor();
  await page.getByRole('button', { name: 'Change to draft' }).click();
  assert.equal(await text(), SOURCE);

  await open(broken);
  await page.keyboard.press('Control+.');
  assert.equal(await text(), SOURCE);
});

test('completes as you type', async () => {
  const pick = async (typed, label) => {
    await page.keyboard.type(typed);
    await page
      .locator('.cm-completionLabel')
      .and(page.getByText(label, { exact: true }))
      .click();
  };
  await open(SOURCE.replace('Improve it.', 'Improve ‸}.'));
  await pick('{Dr', '{Draft}');
  assert.equal(await text(), SOURCE.replace('Improve it.', 'Improve {Draft}.'));

  await open(`${SOURCE}    ‸`);
  await pick('recu', 'recursion');
  await pick('maxD', 'maxDepth');
  await page.keyboard.type('2');
  assert.equal(await text(), `${SOURCE}    recursion: { maxDepth: 2 }`);
});

test("a hover shows the stilt's words as text", async () => {
  await open(SOURCE.replace('stepId: draft', 'stepId: dr‸aft'));
  await pointAtCursor();
  assert.equal(await page.locator('.cm-stilt-hover').innerText(), 'step draft\n1 call\n😀 <img src=x> Write.');
});

test('goes to a definition, and renames after refusing a taken name', async () => {
  await open(SOURCE.replace('stepId: draft', 'stepId: dr‸aft'));
  await page.keyboard.press('F12');
  assert.equal(await page.evaluate(() => globalThis.view.state.selection.main.from), SOURCE.indexOf('draft'));

  await page.keyboard.press('F2');
  await page.getByLabel('Rename the step to').fill('improve');
  await page.keyboard.press('Enter');
  await page.getByLabel('there is already a step').fill('sketch');
  await page.keyboard.press('Enter');
  await page.locator('.cm-dialog').waitFor({ state: 'detached' });
  assert.equal(await text(), SOURCE.replaceAll('draft', 'sketch'));
});
