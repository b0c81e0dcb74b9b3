// Save: stamps the text, and adds it to the history. A stilt from the served folder is written back to its file too.

import { batch, signal } from '@preact/signals';
import type { Stilt } from 'stilt';
import { stamp } from 'stilt/editor';
import * as v from 'valibot';
import { stampAmong } from '../model/stamps.ts';
import { encodeLike, normalise } from '../model/text.ts';
import { addressOf, catalog, type Entry, entryAt } from './catalog.ts';
import type { Document } from './document.ts';
import { newId } from './drafts.ts';
import { type Hindrance, isLocal, limits, pathOf, writeFile } from './local.ts';
import { notify, reporting } from './notices.ts';
import { keyOf } from './route.ts';
import { preference } from './storage.ts';
import { addVersion, deleteVersions, latest, loadLatest, type Version, versionsOf } from './versions.ts';

export const author = preference('author', v.string(), '');

/** What a save needs to ask before it can go on. */
export const query = signal<{ kind: 'author' } | { kind: 'taken'; by: Entry } | Hindrance | undefined>(undefined);

const isSaving = signal(false);

/** Text that was typed while the save was under way stays, as an edit of the new version. */
function settle(document: Document, stilt: Stilt, key: string, stored: string, versions = latest.value): void {
  const typed = document.source.value;
  batch(() => {
    document.rebase(key, stored, typed === stilt.source ? normalise(stored) : typed);
    latest.value = versions;
  });
}

async function saveInBrowser(document: Document, stilt: Stilt, entry: Entry | undefined): Promise<void> {
  const isNew = entry?.kind !== 'saved';
  const isOwn = entry?.key === document.origin.value;
  const by = isNew ? author.value : (isOwn && stilt.info.author) || entry.author;
  if (!by) {
    query.value = { kind: 'author' };
    return;
  }
  const address = `${by}/${stilt.info.slug}`;
  const holder = catalog.value.find((other) => addressOf(other) === address);
  if (holder && (isNew || addressOf(entry) !== address)) {
    query.value = { kind: 'taken', by: holder };
    return;
  }
  const id = isNew ? newId() : entry.key.slice('saved/'.length);
  let overtaken: number | undefined;
  const version = await addVersion(keyOf('saved', id), (newest) => {
    if (newest && isOwn && newest.source !== document.base.value) overtaken = newest.number;
    const number = (newest?.number ?? 0) + 1;
    return { number, source: stamp(stilt.source, { id, author: by, version: number }) };
  });
  const others = latest.value.filter(({ key }) => key !== version.key);
  settle(document, stilt, version.key, version.source, [...others, version]);
  void navigator.storage?.persist?.();
  const note = overtaken ? ` Version ${overtaken} was saved since you began, and is in History.` : '';
  const where = isLocal ? ' in this browser only. To put it in the folder, use Export stilt' : '';
  notify({ text: `Saved version ${version.number}${where}.${note}` });
}

async function saveToFile(document: Document, stilt: Stilt, entry: Entry, previous: string): Promise<void> {
  const { key, path = '' } = entry;
  const history = await versionsOf(key);
  // What is about to be written over goes into the history first.
  if (!history.some(({ source }) => source === previous)) await addVersion(key, () => ({ source: previous }));
  const lastSaved = history.findLast(({ number }) => number !== undefined);
  const known = stampAmong([stilt.source, previous, lastSaved?.source ?? ''], limits.value);
  const number = known.version + 1;
  const values = { id: known.id ?? newId(), author: known.author ?? entry.author, version: number };
  const source = encodeLike(previous, stamp(stilt.source, values));
  const hindrance = await writeFile(path, source, previous);
  if (!hindrance) {
    settle(document, stilt, key, source);
    notify({ text: `Saved version ${number} to ${path}.` });
    await reporting('The file was written, but not added to History', () =>
      addVersion(key, () => ({ number, source })),
    );
  } else query.value = hindrance;
  await loadLatest();
}

/** A library stilt, or one that is stored nowhere yet, can be saved as it is. */
export function canSave(document: Document): boolean {
  const kind = entryAt(document.origin.value)?.kind;
  return !isSaving.value && (document.isEdited.value || (kind !== 'saved' && kind !== 'file'));
}

/** `replacing` is the text on disk that the user has agreed to write over. */
export async function save(document: Document, replacing?: string): Promise<void> {
  const stilt = document.stilt.value;
  query.value = undefined;
  if (!canSave(document)) return;
  if (!stilt || document.isStale.value) return notify({ text: 'Fix the errors to save a version.' });
  const entry = entryAt(document.origin.value);
  if (!entry && pathOf(document.origin.value)) {
    query.value = { kind: 'missing' };
    return;
  }
  isSaving.value = true;
  await reporting('Not saved', () =>
    entry?.kind === 'file'
      ? // One tab at a time, so that each sees what the other added to the history.
        navigator.locks.request(entry.key, () => saveToFile(document, stilt, entry, replacing ?? document.base.value))
      : saveInBrowser(document, stilt, entry),
  );
  isSaving.value = false;
}

/** Makes the text the next version of another stilt that is saved in the browser. */
export async function saveOnto(document: Document, target: Entry): Promise<void> {
  const stilt = document.stilt.value;
  query.value = undefined;
  if (stilt) await reporting('Not saved', () => saveInBrowser(document, stilt, target));
}

/** For a stilt whose file is gone. */
export function saveApartFromFile(document: Document): Promise<void> {
  document.rebase(undefined, document.base.value, document.source.value);
  return save(document);
}

/** Puts the version's text in the editor. Edits that it replaces are kept as a draft of their own. */
export function restore(document: Document, version: Version): void {
  const text = normalise(version.source);
  if (text === document.source.value) return;
  document.leaveDraft();
  document.edit(text);
  notify({ text: 'Restored. Save to make it the newest version.' });
}

/** Its text stays open, as a draft of no stilt. */
export const deleteSaved = (document: Document): Promise<void> =>
  reporting('Not deleted', async () => {
    await deleteVersions(document.origin.value ?? '');
    document.rebase(undefined, document.source.value, document.source.value);
    notify({ text: 'Deleted. Its text is still open, unsaved.' });
  });
