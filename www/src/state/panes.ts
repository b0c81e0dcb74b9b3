// What Studio's panes show, and what one asks of another.

import { batch, signal } from '@preact/signals';
import { outline, type TextRange } from 'stilt/editor';
import type { Document } from './document.ts';
import { Run } from './run.ts';

/** The pane in front, where the screen has no room for all three. */
export const pane = signal<'source' | 'steps' | 'bench'>('source');
export const benchTab = signal<'prompt' | 'run'>('prompt');
/** A stretch of the source that the editor is to show. */
export const revealed = signal<TextRange | undefined>(undefined);

export function reveal({ from, to }: TextRange): void {
  batch(() => {
    pane.value = 'source';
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

export function runDocument(document: Document, reuse = false): void {
  const last = document.run.value;
  pane.value = 'bench';
  if (last?.isRunning.value || obstacleTo(document)) return;
  document.run.value = Run.start(document.form, { resume: reuse ? last?.progress.value.trace : undefined }) ?? last;
  showRun();
}
