// What lets a run reuse the calls of another: the same request, and a check of that before anything is spent.

import { batch } from '@preact/signals';
import { type Resumable, StiltError, type Trace } from 'stilt';
import { recoverAsked } from '../model/recover.ts';
import { type Form, inputTexts, question } from './form.ts';
import { limits } from './local.ts';
import { connection, hostOptions } from './provider.ts';

/** Fills the form in as it was for the trace's run. False if only the knobs could be. */
export function restoreRequest(form: Form, trace: Trace): boolean {
  const asked = form.stilt.value && recoverAsked(form.stilt.value, trace, limits.value);
  batch(() => {
    for (const [knob, value] of Object.entries(trace.knobs)) form.turn(knob, value);
    if (!asked) return;
    question.value = asked.question;
    inputTexts.value = new Map([...inputTexts.value, ...Object.entries(asked.inputs)]);
  });
  return asked !== undefined;
}

/** Rehearses the run up to its first new call, which is not sent. */
export async function wouldReuseNothing(form: Form, resume: Resumable): Promise<boolean> {
  const target = { ...hostOptions(connection.value), model: connection.value.model };
  const rehearsal = new AbortController();
  const fetch = (): Promise<Response> => {
    rehearsal.abort();
    return Promise.reject(rehearsal.signal.reason);
  };
  const request = { ...form.request.value, limits: limits.value };
  try {
    await form.stilt.value?.run({ ...request, ...target, resume, fetch, signal: rehearsal.signal });
    return false;
  } catch (error) {
    // Any other failure comes before the first call in the real run too, which reports it.
    if (!rehearsal.signal.aborted) return false;
    return !(error instanceof StiltError && error.trace?.nodes.some(({ reused }) => reused));
  }
}

export function explainNoReuse(trace: Trace | undefined): string {
  const models = new Set(trace?.nodes.flatMap(({ model }) => model ?? []));
  const { model } = connection.value;
  const cause =
    models.size > 0 && !models.has(model)
      ? `The last run called \`${[...models].join('`, `')}\`, and the model is now \`${model}\`.`
      : 'The question, an input, a knob, the provider or the first step differs from the last run’s.';
  return `Nothing was run, since no call would be reused. ${cause} Run again makes every call anew.`;
}
