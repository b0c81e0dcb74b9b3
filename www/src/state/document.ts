// The stilt that Studio has open: its text, what follows from the text, and the draft that keeps it safe.

import { batch, computed, signal } from '@preact/signals';
import { compile, type Diagnostic, type Stilt } from 'stilt';
import { attempt } from '../model/attempt.ts';
import { normalise } from '../model/text.ts';
import { type Draft, newId, readDraft, removeDraft, writeDraft } from './drafts.ts';
import { Form } from './form.ts';
import { limits } from './local.ts';
import { keyOf } from './route.ts';
import type { Run } from './run.ts';

export interface Opening {
  key: string;
  /** The catalog entry that Save adds a version to. */
  origin?: string;
  /** The text as it is stored, with its own line ends. */
  base: string;
  draft?: Draft;
}

export class Document {
  /** Its address: the draft's while it has one. */
  readonly key = signal('');
  readonly origin = signal<string | undefined>(undefined);
  readonly base = signal('');
  readonly source = signal('');
  readonly diagnostics = signal<Diagnostic[]>([]);
  /** The last text that had no error. */
  readonly stilt = signal<Stilt | undefined>(undefined);
  readonly isStale = computed(() => this.stilt.value?.source !== this.source.value);
  readonly isEdited = computed(() => this.source.value !== normalise(this.base.value));
  /** The browser refused to store the latest edit. */
  readonly isAtRisk = signal(false);
  readonly form = new Form(this.stilt);
  readonly run = signal<Run | undefined>(undefined);
  readonly selectedStep = signal<string | undefined>(undefined);
  /** Its address when it has no edits. */
  #home: string;
  #draft: Draft | undefined;

  constructor({ key, origin, base, draft }: Opening) {
    this.key.value = key;
    this.origin.value = origin;
    this.base.value = base;
    this.#home = origin ?? (draft ? '' : key);
    this.#draft = draft;
    // A draft may be broken, and then the text that it began as is the last good one.
    if (draft) this.#read(normalise(base));
    this.#read(normalise(draft?.source ?? base));
  }

  edit(source: string): void {
    batch(() => {
      this.#read(source);
      this.keep();
    });
  }

  /** `base` is now what `origin` holds. */
  rebase(origin: string | undefined, base: string, source: string): void {
    batch(() => {
      this.#home = origin ?? '';
      this.origin.value = origin;
      this.base.value = base;
      this.edit(source);
    });
  }

  /** Stores the text as a draft, or drops the draft if there is nothing in it to lose. */
  keep(): void {
    const mine = this.#draft;
    // If another tab has changed the draft since, the record is that tab's now.
    const ownKey = mine && readDraft(mine.key)?.source === mine.source ? mine.key : undefined;
    if (!this.isEdited.value && this.#home) {
      if (ownKey) removeDraft(ownKey);
      this.#draft = undefined;
      this.key.value = this.#home;
      this.isAtRisk.value = false;
      return;
    }
    const draft: Draft = {
      key: ownKey ?? keyOf('draft', newId()),
      origin: this.origin.value,
      base: this.base.value,
      source: this.source.value,
      name: this.stilt.value?.info.name ?? 'Untitled',
      editedAt: Date.now(),
    };
    this.isAtRisk.value = !writeDraft(draft);
    if (this.isAtRisk.value) return;
    this.#draft = draft;
    this.key.value = draft.key;
  }

  /** The draft stays as it is, and the next edit starts another. */
  leaveDraft(): void {
    this.#draft = undefined;
  }

  /** Another tab has written over or removed the record of this tab's edits. */
  get hasLostDraft(): boolean {
    return this.#draft !== undefined && readDraft(this.#draft.key)?.source !== this.#draft.source;
  }

  #read(source: string): void {
    const { value, error } = attempt(() => compile(source, { lint: true, limits: limits.peek() }));
    this.diagnostics.value = value?.diagnostics ?? error?.diagnostics ?? [];
    this.source.value = source;
    if (value) this.stilt.value = value;
  }
}
