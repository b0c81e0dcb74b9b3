// A form and its latest run: what Foundry has one of for asking, and two of for comparing.

import { computed, type ReadonlySignal, signal } from '@preact/signals';
import type { Stilt } from 'stilt';
import { entryAt } from './catalog.ts';
import { Form } from './form.ts';
import { Run } from './run.ts';

export class Trial {
  readonly form: Form;
  /** The question goes straight to the model, without the stilt. */
  readonly isDirect = signal(false);
  readonly run = signal<Run | undefined>(undefined);
  readonly isRunning = computed(() => this.run.value?.isRunning.value ?? false);
  /** What the latest run was, in a few words. */
  readonly caption = signal('');

  constructor(stilt: ReadonlySignal<Stilt | undefined>, isDirect = false) {
    this.form = new Form(stilt);
    this.isDirect.value = isDirect;
  }

  start(): void {
    const { knobs, values, stilt } = this.form;
    const settings = knobs.value.map(({ id, name }) => `${name} ${values.value[id]}`).join(', ');
    this.caption.value = this.isDirect.value ? 'Direct call' : settings || (stilt.value?.info.name ?? 'Stilt');
    this.run.value = Run.start(this.form, { direct: this.isDirect.value });
  }

  cancel(): void {
    this.run.value?.cancel();
  }
}

type Trials = readonly [asking: Trial, sideA: Trial, sideB: Trial];

const trialsByKey = new Map<string, Trials>();

/** A catalog entry's trials, which last as long as the page. */
export function trialsOf(key: string): Trials {
  const stilt = computed(() => entryAt(key)?.stilt);
  const trials = trialsByKey.get(key) ?? [new Trial(stilt), new Trial(stilt), new Trial(stilt, true)];
  trialsByKey.set(key, trials);
  return trials;
}
