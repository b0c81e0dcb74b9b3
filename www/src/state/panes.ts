// What Studio's panes show, and what one asks of another.

import { batch, signal } from '@preact/signals';
import type { Resumable } from 'stilt';
import { outline, type TextRange } from 'stilt/editor';
import type { Document } from './document.ts';
import { notify } from './notices.ts';
import { explainNoReuse, wouldReuseNothing } from './reuse.ts';
import { Run } from './run.ts';

const onePane = matchMedia('(width < 820px)');

/** Otherwise the source is always in view. */
export const hasOnePane = signal(onePane.matches);
/** The pane in front, where the screen has no room for all three. */
export const pane = signal<'source' | 'steps' | 'bench'>(onePane.matches ? 'source' : 'bench');

onePane.onchange = ({ matches }) => {
  if (!matches && pane.value === 'source') pane.value = 'bench';
  hasOnePane.value = matches;
};

export const benchTab = signal<'prompt' | 'run'>('prompt');
/** A stretch of the source that the editor is to show. */
export const revealed = signal<TextRange | undefined>(undefined);

export function reveal({ from, to }: TextRange): void {
  batch(() => {
    if (hasOnePane.value) pane.value = 'source';
    revealed.value = { from, to };
  });
}

const stepsIn = (source: string) => outline(source).filter(({ kind }) => kind === 'step');

export function revealStep(document: Document, stepId: string): void {
  const step = stepsIn(document.source.value).find(({ name }) => name === stepId);
  document.selectedStep.value = stepId;
  if (step) reveal(step.nameRange);
}

export function selectStepAt(document: Document, offset: number): void {
  if (document.isStale.value) return;
  const step = stepsIn(document.source.value).find(({ from, to }) => from <= offset && offset <= to);
  if (step) document.selectedStep.value = step.name;
}

export function showRun(): void {
  pane.value = 'bench';
  benchTab.value = 'run';
}

export const obstacleTo = ({ isStale, form }: Document): string | undefined =>
  isStale.value ? 'Fix the errors to run it.' : form.obstacle.value;

export function runDocument(document: Document, resume?: Resumable): void {
  const last = document.run.value;
  pane.value = 'bench';
  if (last?.isRunning.value || obstacleTo(document)) return;
  document.run.value = Run.start(document.form, { resume }) ?? last;
  showRun();
}

export async function runReusing(document: Document): Promise<void> {
  const last = document.run.value;
  const resume = last?.reusable.value;
  if (!last || !resume) return;
  if (await wouldReuseNothing(document.form, resume))
    notify({ text: explainNoReuse(last.progress.value.trace), isError: true });
  else runDocument(document, resume);
}
