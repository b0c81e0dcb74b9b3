import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { compile } from 'stilt';
import { scriptedProvider } from 'stilt/testing';
import { failureOf, question, readsAll, request, stiltOf } from './stilts.js';

const sampled = (merge = 'Merge.', step = {}) =>
  compile(
    stiltOf(
      { id: 'sample', nodes: 5, fields: [question], ...step },
      { id: 'merge', fields: [readsAll('sample', 'S')], systemPrompt: merge },
    ),
  );
const samples = ['a', 'b', 'c', 'd', `"é" / ${'e'.repeat(300)}\n`];
const stored = (trace) => JSON.parse(JSON.stringify(trace));

async function failedAtMerge() {
  const error = await failureOf(
    sampled().run({ ...request, fetch: scriptedProvider([...samples, { error: 'Down' }]) }),
  );
  return stored(error.trace);
}

test('nodes with the same prompt keep their own samples', async () => {
  const fetch = scriptedProvider((prompt) => ({ text: prompt, usage: { prompt_tokens: 3, completion_tokens: 1 } }));
  const { text, calls, usage, trace } = await sampled().run({ ...request, fetch, resume: await failedAtMerge() });
  assert.ok(text.startsWith(samples.map((sample, place) => `S ${place + 1}: ${sample}`).join('\n\n')));
  assert.deepEqual([calls, fetch.calls.length, usage.total_tokens], [1, 1, 4]);
  assert.deepEqual(
    trace.nodes.map(({ reused }) => reused),
    [...Array(5).fill(true), undefined],
  );
});

test('only calls whose request changed are made again', async () => {
  const { trace } = await sampled().run({ ...request, fetch: scriptedProvider([...samples, 'merged']) });
  const callsOf = async (stilt, options) =>
    (await stilt.run({ ...request, fetch: scriptedProvider('new'), resume: stored(trace), ...options })).calls;
  assert.equal(await callsOf(sampled()), 0);
  assert.equal(await callsOf(sampled(), { apiKey: 'another-key' }), 0);
  assert.equal(await callsOf(sampled('Merge well.')), 1);
  assert.equal(await callsOf(sampled('Merge.', { nodes: 6 })), 2);
  assert.equal(await callsOf(sampled(), { params: { max_tokens: 9 } }), 1);
  assert.equal(await callsOf(sampled(), { params: { temperature: 1 } }), 6);
  assert.equal(await callsOf(sampled(), { model: 'other' }), 6);
  assert.equal(
    await callsOf(sampled(), {
      input: undefined,
      messages: [
        { role: 'system', content: 'x' },
        { role: 'user', content: request.input },
      ],
    }),
    6,
  );
});

test('a resumed run that fails sooner hands on what it did not reach', async () => {
  const resume = await failedAtMerge();
  const { trace } = await failureOf(
    sampled().run({ ...request, fetch: scriptedProvider([]), resume, signal: AbortSignal.abort() }),
  );
  assert.deepEqual(trace.calls, resume.calls);
});

test('a stored trace of version 1 still resumes', async () => {
  const resume = JSON.parse(readFileSync(new URL('../fixtures/trace-v1.json', import.meta.url), 'utf8'));
  const { text, calls } = await sampled().run({
    ...request,
    params: { temperature: 0.7, seed: 1 },
    fetch: scriptedProvider([]),
    resume,
  });
  assert.deepEqual([text, calls], ['merged', 0]);
});

test('what is no trace, or a newer one, is refused', async () => {
  for (const [resume, said] of [
    [{}, /must be a trace/],
    [{ version: 2, calls: [] }, /upgrade/],
    [{ version: 1, calls: [{}] }, /calls\[0\]/],
  ])
    assert.match((await failureOf(sampled().run({ ...request, fetch: scriptedProvider([]), resume }))).message, said);
});
