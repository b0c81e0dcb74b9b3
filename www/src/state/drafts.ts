// Unsaved edits. Each is its own record, written on every keystroke, and no tab writes over another's.

import { signal } from '@preact/signals';
import * as v from 'valibot';
import { keys, read, write } from './storage.ts';

const shape = v.object({
  key: v.string(),
  /** The catalog entry that it is an edit of. */
  origin: v.optional(v.string()),
  /** That entry's text when the edit began. */
  base: v.string(),
  source: v.string(),
  name: v.string(),
  editedAt: v.number(),
});

export type Draft = v.InferOutput<typeof shape>;

export const readDraft = (key: string): Draft | undefined => (key.startsWith('draft/') ? read(key, shape) : undefined);

const readAll = (): Draft[] =>
  keys()
    .flatMap((key) => readDraft(key) ?? [])
    .sort((a, b) => b.editedAt - a.editedAt);

/** Newest first. */
export const drafts = signal(readAll());

addEventListener('storage', () => {
  drafts.value = readAll();
});

const without = (key: string): Draft[] => drafts.value.filter((draft) => draft.key !== key);

/** False if the browser would not store it. */
export function writeDraft(draft: Draft): boolean {
  if (!write(draft.key, draft)) return false;
  drafts.value = [draft, ...without(draft.key)];
  return true;
}

export function removeDraft(key: string): void {
  write(key, undefined);
  drafts.value = without(key);
}

/** `randomUUID` is missing on plain HTTP. */
export const newId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, '0')).join('');
