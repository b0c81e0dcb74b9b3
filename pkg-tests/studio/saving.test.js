import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SMALL, visit } from './support.js';

async function withSavedStilt(t) {
  const tab = await visit(t);
  await tab.write(SMALL);
  await tab.editor.press('ControlOrMeta+s');
  await tab.role('textbox', 'Author').fill('acme');
  await tab.page.keyboard.press('Enter');
  await tab.sees('Saved version 1', 'Notices');
  return tab;
}

test('Save stamps the text, and each version outlives a reload with its diff', async (t) => {
  const tab = await withSavedStilt(t);
  const first = await tab.source();
  assert.match(first, /^id: .+\nauthor: acme\nversion: 1\nname: Small\n/);
  await tab.append('# second\n');
  await tab.click('Save');
  await tab.sees('Saved version 2', 'Notices');

  await tab.page.reload();
  assert.equal(await tab.source(), `${first.replace('version: 1', 'version: 2')}# second\n`);
  await tab.append('# not saved\n');
  await tab.click('History');
  await tab.sees('+ # second');
  await tab.audit();
  await tab.role('radio', /^Version 1/).check();
  await tab.click('Restore version 1');
  assert.equal(await tab.source(), first);
  await tab.click('Save');
  await tab.sees('Saved version 3', 'Notices');

  // What the restore replaced was kept.
  await tab.click('Open them');
  await tab.editor.filter({ hasText: '# not saved' }).waitFor();

  await tab.click('Foundry', 'link');
  await tab.role('searchbox', 'Search stilts').fill('acme/');
  await tab.click(/^Small acme\/small/, 'link');
  await tab.role('heading', 'Small acme/small').waitFor();
});

test('an unsaved edit, even a broken one, outlives a reload, another stilt and a discard', async (t) => {
  const tab = await visit(t);
  await tab.append('oops: [');
  await tab.page.waitForURL(/draft/);
  await tab.page.reload();
  assert.match(await tab.source(), /oops: \[$/);
  await tab.sees(/Stale.*Evaluate/, 'Steps');

  await tab.page.getByTitle('Open another stilt').click();
  await tab.audit();
  await tab.role('searchbox', 'Search stilts').fill('stilt/debate');
  await tab.page.keyboard.press('Enter');
  await tab.editor.filter({ hasText: 'name: Debate' }).waitFor();
  await tab.page.goBack();
  await tab.sees('Stale', 'Steps');
  await tab.menu('Discard edits');
  await tab.sees('No problems', 'Problems');
  await tab.click('Undo');
  await tab.sees('Stale', 'Steps');
  assert.match(await tab.source(), /oops: \[$/);
});

test('two tabs on one draft keep both edits, and both saves', async (t) => {
  const one = await withSavedStilt(t);
  await one.append('# both\n');
  await one.page.waitForURL(/draft/);
  const two = await one.duplicate();
  await two.append('# two\n');
  await one.page.waitForFunction(() => JSON.stringify({ ...localStorage }).includes('# two'));
  await one.append('# one\n');
  await one.sees('other unsaved edits');
  await Promise.all([one.page.reload(), two.page.reload()]);
  assert.match(await one.source(), /# both\n# one\n$/);
  assert.match(await two.source(), /# both\n# two\n$/);

  await two.click('Save');
  await one.sees('saved in another tab');
  await one.click('Save');
  await one.sees('Saved version 3. Version 2 was saved since you began', 'Notices');
  await one.click('History');
  await one.sees(/- # two\+ # one/);
});

test('a full disk is announced, and the text stays', async (t) => {
  const tab = await withSavedStilt(t);
  await tab.page.evaluate(() => {
    for (let size = 2 ** 22, key = 0; size >= 1; key++) {
      try {
        localStorage.setItem(`${key}`, 'x'.repeat(size));
      } catch {
        size /= 2;
      }
    }
    IDBObjectStore.prototype.add = () => {
      throw new DOMException('The disk is full.', 'QuotaExceededError');
    };
  });
  await tab.append('# precious\n');
  await tab.sees('storage is full');
  await tab.click('Save');
  await tab.sees('Not saved: The disk is full.', 'Notices');
  assert.match(await tab.downloaded(() => tab.click('Download them')), /# precious\n$/);

  for (const [leave, kind] of [
    [() => location.assign('#/studio/library/debate'), 'confirm'],
    [() => location.reload(), 'beforeunload'],
  ]) {
    const asked = tab.page.waitForEvent('dialog').then((dialog) => dialog.dismiss().then(() => dialog.type()));
    await tab.page.evaluate(leave);
    assert.equal(await asked, kind);
  }
  assert.match(await tab.source(), /# precious\n$/);
});

test('deleting a stilt takes two clicks, and leaves its text open', async (t) => {
  const tab = await withSavedStilt(t);
  await tab.click('History');
  await tab.click('Delete stilt…');
  await tab.click('Delete 1 version for good');
  await tab.sees('Deleted', 'Notices');
  await tab.page.reload();
  assert.match(await tab.source(), /name: Small/);
  await tab.click('Foundry', 'link');
  await tab.role('searchbox', 'Search stilts').fill('acme/');
  await tab.sees('No stilt matches');
});

test('what version 1 of the storage holds still opens', async (t) => {
  const tab = await visit(t, '#/foundry');
  await tab.page.evaluate(async (source) => {
    const draft = {
      key: 'draft/d1',
      origin: 'saved/s1',
      base: source,
      source: `${source}# edited\n`,
      name: 'Small',
      editedAt: 2,
    };
    localStorage.setItem('stilt.1.draft/d1', JSON.stringify(draft));
    const opening = indexedDB.open('stilt');
    await new Promise((resolve) => opening.addEventListener('success', resolve));
    const transaction = opening.result.transaction(['versions', 'latest'], 'readwrite');
    for (const store of transaction.objectStoreNames)
      transaction.objectStore(store).add({ key: 'saved/s1', number: 1, source, savedAt: 1 });
    await new Promise((resolve) => transaction.addEventListener('complete', resolve));
  }, `id: s1\nauthor: acme\nversion: 1\n${SMALL}`);
  await tab.page.reload();
  await tab.click(/^Small acme\/small/, 'link');
  await tab.click('Open in Studio', 'link');
  await tab.click('Open them');
  await tab.editor.filter({ hasText: '# edited' }).waitFor();
  await tab.click('Save');
  await tab.sees('Saved version 2', 'Notices');
});

test('a file that is not UTF-8 is refused, and one with a byte order mark is not', async (t) => {
  const tab = await visit(t);
  const before = await tab.source();
  const text = SMALL.replace('Small', 'Café');
  for (const [item, name, bytes] of [
    ['Import stilt…', 'latin.yaml', Buffer.from(text, 'latin1')],
    ['Import stilt…', 'wide.yaml', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['Import trace…', 'latin.json', Buffer.from('"é"', 'latin1')],
  ]) {
    await tab.import(item, name, bytes);
    await tab.sees(`Could not import ${name}: it is not UTF-8 text`, 'Notices');
  }
  assert.equal(await tab.source(), before);
  await tab.import('Import stilt…', 'marked.yaml', `\uFEFF${text}`);
  await tab.editor.filter({ hasText: 'Café' }).waitFor();
  assert.equal(await tab.source(), text);
});

test('no two saved stilts get one address, by a second copy or by a new name', async (t) => {
  const tab = await withSavedStilt(t);
  const saveCopy = async (source) => {
    await tab.menu('New stilt');
    await tab.editor.filter({ hasText: 'My stilt' }).waitFor();
    await tab.write(source);
    await tab.click('Save');
  };
  await saveCopy(`${SMALL}# copy\n`);
  await tab.sees('Another stilt is at acme/small');
  await tab.click('Save as its next version');
  await tab.sees('Saved version 2.', 'Notices');

  await saveCopy(SMALL.replace('Small', 'Other'));
  await tab.editor.filter({ hasText: 'version: 1' }).waitFor();
  await tab.write(SMALL);
  await tab.click('Save');
  await tab.sees('Another stilt is at acme/small');
  await tab.click('Keep editing');

  await tab.click('Foundry', 'link');
  const addresses = tab.role('region', 'Saved in this browser').locator('code');
  await addresses.first().waitFor();
  assert.deepEqual(await addresses.allInnerTexts(), ['acme/other', 'acme/small']);
});
