// Small stilts and replies that the tests of the JavaScript and HTTP interfaces share.

import { readFileSync } from 'node:fs';

export const shortlist = readFileSync(new URL('../fixtures/shortlist.yaml', import.meta.url), 'utf8');

export const question = { name: 'Question', type: 'text', from: 'input.context' };
export const reads = (stepId, name = 'Text') => ({ name, type: 'ingest', from: { stepId } });
export const readsAll = (stepId, name = 'Text') => ({ name, type: 'multi_ingest', from: [{ stepId }] });
export const stiltOf = (...steps) => ({ exit: steps.at(-1).id, steps });

export const ask = (more) => stiltOf({ id: 'ask', fields: [question], systemPrompt: 'Answer.', ...more });
export const twoSteps = stiltOf(
  { id: 'draft', fields: [question], systemPrompt: 'Draft.' },
  { id: 'polish', fields: [reads('draft')], systemPrompt: 'Polish.' },
);

/** Never dialled: each test brings its own `fetch`. */
export const request = { input: 'Why?', model: 'm', baseURL: 'http://127.0.0.1:9/v1' };

export const completion = (message, more = {}, finish_reason = 'stop') =>
  Response.json({ choices: [{ index: 0, message, finish_reason }], ...more });

export const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;

/** A response whose body arrives in these pieces, one for each read. */
export function inPieces(pieces) {
  const left = [...pieces].reverse();
  const pull = (controller) => {
    const piece = left.pop();
    if (piece === undefined) controller.close();
    else if (piece instanceof Error) controller.error(piece);
    else controller.enqueue(typeof piece === 'string' ? Buffer.from(piece) : piece);
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
}

export async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return { all, tokens: all.filter(({ type }) => type === 'token').map(({ text }) => text), result: all.at(-1).result };
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('it succeeded')),
    (error) => error,
  );

/** Lets everything that is ready run. */
export async function settle() {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
}
