// Keeps the open document and the address in step.

import { batch, effect, signal, untracked } from '@preact/signals';
import * as v from 'valibot';
import { messageOf } from '../model/format.ts';
import { decodeShare } from '../model/share.ts';
import { STARTER } from '../model/starter.ts';
import { catalog, entryAt } from './catalog.ts';
import { Document, type Opening } from './document.ts';
import { type Draft, drafts, readDraft, removeDraft, writeDraft } from './drafts.ts';
import { isOfAnotherFolder, session } from './local.ts';
import { notify } from './notices.ts';
import { go, keyOf, readdress, route } from './route.ts';
import { read, write } from './storage.ts';

export const opened = signal<Document | undefined>(undefined);

const LOSS_WARNING = 'Your latest edits could not be stored in this browser. Leave them behind?';

/** Each folder remembers what was open in it. */
const lastOpenedRecord = (): string => `opened/${session.peek().folder}`;

const isElsewhere = (key: string): boolean => isOfAnotherFolder(readDraft(key)?.origin ?? key);

function openingAt(key: string): Opening | undefined {
  if (isElsewhere(key)) return undefined;
  const draft = readDraft(key);
  if (draft) return { key, origin: draft.origin, base: draft.base, draft };
  const entry = entryAt(key);
  return entry && { key, origin: key, base: entry.source };
}

/** What was open last, unless the served folder has stilts and it is not one of them; else a good first stilt. */
function defaultOpening(): Opening {
  const last = openingAt(read(lastOpenedRecord(), v.string()) ?? '');
  const file = catalog.value.find(({ kind }) => kind === 'file');
  if (last && (!file || entryAt(last.origin)?.kind === 'file')) return last;
  return openingAt(file?.key ?? keyOf('library', 'gated-tot')) ?? { key: '', base: STARTER };
}

/** Each stilt as it was last left, for its run and the knobs that reusing the run needs. */
const left = new Map<string, Document>();

const identityOf = ({ origin, key }: Document): string => origin.value ?? key.value;

/** Undefined if the user chose to stay with edits that are stored nowhere. */
function open(opening: Opening): Document | undefined {
  const leaving = opened.value;
  if (leaving?.isAtRisk.value && !confirm(LOSS_WARNING)) return void readdress(leaving.key.value);
  leaving?.run.value?.cancel();
  if (leaving?.run.value && identityOf(leaving)) left.set(identityOf(leaving), leaving);
  const document = new Document(opening);
  const earlier = left.get(identityOf(document));
  if (earlier) {
    document.run.value = earlier.run.value;
    document.form.chosen.value = earlier.form.chosen.value;
  }
  opened.value = document;
  return document;
}

/** A new, imported or converted stilt, which is a draft from the start. */
export function openText(source: string): void {
  batch(() => open({ key: '', base: source })?.keep());
}

async function follow(key: string): Promise<void> {
  if (opened.value && (key === '' || key === opened.value.key.value)) return readdress(opened.value.key.value);
  try {
    const isShared = key.startsWith('share/');
    const opening = isShared ? { key, base: await decodeShare(key.slice('share/'.length)) } : openingAt(key);
    if (isElsewhere(key)) throw new Error('That stilt is in another folder. Run `stilt studio` there to open it.');
    if (key && !opening) throw new Error('That stilt is not in this browser. To send one to someone, use Share.');
    if (route.value.key === key) open(opening ?? defaultOpening());
  } catch (error) {
    notify({ text: messageOf(error), isError: true });
    if (opened.value) readdress(opened.value.key.value);
    else open(defaultOpening());
  }
}

export function discard(draft: Draft): void {
  if (draft.key === opened.value?.key.value) {
    write(lastOpenedRecord(), undefined);
    open(openingAt(draft.origin ?? '') ?? defaultOpening());
  }
  removeDraft(draft.key);
  const undo = (): void => {
    writeDraft(draft);
    go('studio', draft.key);
  };
  notify({ text: `Discarded the edits to ${draft.name}.`, action: { label: 'Undo', run: undo } });
}

/** Edits to the open stilt that were made in another tab, or on an earlier visit. */
export function otherDraft({ key, origin }: Document): Draft | undefined {
  return drafts.value.find((draft) => draft.origin && draft.origin === origin.value && draft.key !== key.value);
}

export function startWorkspace(): void {
  effect(() => {
    const { view, key } = route.value;
    if (view === 'studio') untracked(() => void follow(key));
  });
  effect(() => {
    const key = opened.value?.key.value;
    if (!key) return;
    readdress(key);
    if (!key.startsWith('share/')) write(lastOpenedRecord(), key);
  });
  addEventListener('beforeunload', (event) => {
    const document = opened.value;
    if (document?.hasLostDraft) document.keep();
    if (document?.isAtRisk.value || document?.run.value?.isRunning.value) event.preventDefault();
  });
}
