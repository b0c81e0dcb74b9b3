import assert from 'node:assert/strict';
import { test } from 'node:test';
import OpenAI from 'openai';
import { compile } from 'stilt';
import { library } from 'stilt/library';
import { simulatedProvider } from 'stilt/testing';
import { reference } from '../support/reference.js';

const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);
const options = { input: 'Why is the sky blue?', model: 'simulated', seed: 1 };
const task = { name: 'Task', type: 'text', from: 'input.context' };

const client = (settings) =>
  new OpenAI({ baseURL: 'http://provider.invalid', apiKey: 'none', fetch: simulatedProvider(settings) });
const request = (instruction, params) => ({
  model: 'simulated',
  messages: [
    { role: 'user', content: `Task: Sort it.\n\nDraft 1: a\n\nDraft 4: b\n\n[System Instruction]\n${instruction}` },
  ],
  ...params,
});
const ask = async (instruction, params, seed) =>
  (await client({ seed }).chat.completions.create(request(instruction, params))).choices[0];

test('a seed gives the same run whatever the timing, and another seed gives another', async () => {
  const outputs = async (stilt, settings, limits) => {
    const { trace } = await stilt.run({ ...options, limits, fetch: simulatedProvider(settings) });
    return trace.nodes
      .filter(({ status }) => status !== 'cancelled')
      .map(({ id, status, output }) => [id, status, output]);
  };
  for (const [slug, source] of Object.entries(library)) {
    const stilt = compile(source);
    const expected = await outputs(stilt, { seed: 3 });
    assert.deepEqual(await outputs(stilt, { seed: 3, latencyMs: 4 }), expected, slug);
    assert.deepEqual(await outputs(stilt, { seed: 3, latencyMs: 1 }, { concurrency: 2 }), expected, slug);
    assert.notDeepEqual(await outputs(stilt, { seed: 4 }), expected, slug);
  }
});

test('identical prompts give a real vote, except at temperature 0', async () => {
  const stilt = compile(library['self-consistency']);
  const votes = async (seed, params) => {
    const { trace } = await stilt.run({ ...options, params, fetch: simulatedProvider({ seed }) });
    return new Set(trace.nodes.filter(({ status }) => status !== 'cancelled').map(({ value }) => value)).size;
  };
  for (const seed of SEEDS) assert.ok((await votes(seed)) > 1);
  assert.equal(await votes(0, { temperature: 0 }), 1);
});

async function assertPrunesSome(stilt, stepId, knobs) {
  for (const seed of SEEDS) {
    const fetch = simulatedProvider({ seed });
    // A provider that has served a run must do as well in the next.
    for (const run of ['first', 'second']) {
      const { trace } = await stilt.run({ ...options, knobs, fetch });
      const judged = trace.nodes.filter((node) => node.stepId === stepId);
      assert.deepEqual(new Set(judged.map(({ status }) => status)), new Set(['done', 'pruned']), `${seed} ${run}`);
      assert.ok(judged.every(({ unreadableReply }) => unreadableReply === undefined));
    }
  }
}

const GATES = [
  ['Output 1 if the idea holds, 0 if not.', { continueIf: '1' }],
  ['Is the idea sound? Answer yes or no.', { continueIf: 'yes' }],
  ['Does the idea contain a mistake? Answer yes or no.', { continueIf: 'no' }],
  ['Reply PASS if it is right. Otherwise reply FAIL.', { continueIf: 'PASS' }],
  ['Reply with only "keep" or "drop".', { continueIf: 'keep' }],
  ['Judge it.', { extract: { choice: ['incorrect', 'correct'] }, continueIf: 'correct' }],
  ['Rate it on a scale of 1-5.', { continueIf: { atLeast: 4 } }],
  ['Give a score out of 100.', { extract: 'number', continueIf: { atLeast: 70 } }],
  ['Give your confidence between 0 and 1.', { continueIf: { atLeast: 0.7, atMost: 1 } }],
  [
    'Review it, then put a score from 0 to 10 in <score> tags.',
    { extract: { tag: 'score' }, continueIf: { atLeast: 8 } },
  ],
  ['End with <v>valid</v> or <v>invalid</v>.', { extract: { tag: 'v' }, continueIf: 'valid' }],
  ['Reply as JSON: {"ok": true, "reason": "..."}', { extract: { json: '/ok' }, continueIf: 'true' }],
  ['Reply like {"verdict": "good" | "bad"}', { extract: { json: '/verdict' }, continueIf: 'good' }],
];

for (const [systemPrompt, gate] of GATES) {
  test(`some ideas, and not all, pass "${systemPrompt}"`, async () => {
    const judge = {
      id: 'judge',
      nodes: { from: { stepId: 'idea' } },
      fields: [task, { name: 'Idea', type: 'ingest', from: { stepId: 'idea' } }],
      systemPrompt,
      ...gate,
    };
    const sampled = { nodes: 3, systemPrompt: 'Think of a way.' };
    const listed = { systemPrompt: 'List four ideas, one per line.', split: { by: 'lines', max: 9 } };
    for (const ideas of [sampled, listed]) {
      await assertPrunesSome(
        compile({ exit: 'judge', steps: [{ id: 'idea', fields: [task], ...ideas }, judge] }),
        'judge',
      );
    }
  });
}

test('the gated tree of thought loses some branches, and not all', async () => {
  for (const source of [library['gated-tot'], reference('cases/gated-tot.yaml')].filter(Boolean)) {
    for (const branches of [3, 7]) await assertPrunesSome(compile(source), 'evaluate', { branches });
  }
});

test('a reply has the form that the instruction asks for', async () => {
  const forms = [
    ['Write a poem, and say so if you cannot.', /^Simulated reply on “Sort it\.”/],
    ['Reply with the number of the best draft.', /^[14]$/],
    ['Classify it as one of: red, green, blue.', /^(red|green|blue)$/],
    ['Solve it. Reply with the number alone.', /^\d+$/],
    ['Solve it. End with "Answer: N".', /^Simulated.*\n\nAnswer: \d+$/],
    ['Write 2 questions, one per line.', /^1\. .*\?\n2\. .*\?$/],
    ['Give a JSON array of two search queries.', /^\["[^"]+","[^"]+"\]$/],
    ['Give two ideas, separated by "---".', /^Simulated.*\n---\nSimulated.*$/],
    ['Draft 2 different reasoning branches.', /^Branch 1\. .*\nBranch 2\. .*$/],
    ['Reply in JSON with the keys "title" and "score".', /^\{"title":"Simulated[^"]+","score":\d+\}$/],
    ['Return the last draft unchanged.', /^b$/],
  ];
  for (const [instruction, form] of forms) {
    for (const seed of [0, 1, 2]) assert.match((await ask(instruction, {}, seed)).message.content, form);
  }
});

test('a format that only the second asking names is met then', async () => {
  const readings = [
    { extract: 'number' },
    { extract: { tag: 'gist' } },
    { extract: { json: '/a/b' } },
    { split: { by: 'json', max: 3 } },
  ];
  for (const reading of readings) {
    const stilt = compile({ exit: 'a', steps: [{ id: 'a', fields: [task], systemPrompt: 'Go.', ...reading }] });
    assert.equal((await stilt.run({ ...options, fetch: simulatedProvider() })).calls, 2);
  }
});

test('a schema is followed, even one that refers to itself', async () => {
  const properties = {
    stars: { type: 'integer', minimum: 1, maximum: 5 },
    kind: { anyOf: [{ const: 'leaf' }, { type: 'null' }] },
    tags: { type: 'array', items: { type: 'string' }, maxItems: 1 },
    children: { type: 'array', items: { $ref: '#' } },
  };
  const response_format = {
    type: 'json_schema',
    json_schema: { name: 'tree', schema: { type: 'object', properties } },
  };
  const check = ({ stars, kind, tags, children }) => {
    assert.ok([1, 2, 3, 4, 5].includes(stars) && kind === 'leaf' && tags.length <= 1);
    children.forEach(check);
  };
  check(JSON.parse((await ask('Go.', { response_format })).message.content));

  for (const key of 'abcdefghijklmnop') properties[key] = { $ref: '#' };
  assert.ok((await ask('Go.', { response_format })).message.content.length < 1e6);
});

test('it streams the same text, and honours a token cap and a stop', async () => {
  const { content } = (await ask('Go.')).message;
  const streamed = await client()
    .chat.completions.stream(request('Go.', { stream_options: { include_usage: true } }))
    .finalChatCompletion();
  assert.equal(streamed.choices[0].message.content, content);
  assert.equal(streamed.usage.completion_tokens, content.split(' ').length);

  for (const [params, finish] of [
    [{ max_tokens: 2 }, 'length'],
    [{ max_completion_tokens: 2 }, 'length'],
    [{ stop: ['never', ' on'] }, 'stop'],
  ]) {
    const { message, finish_reason } = await ask('Go.', params);
    assert.deepEqual([message.content, finish_reason], ['Simulated reply', finish]);
  }
});

test('a cancelled call does not wait out its latency', async () => {
  const controller = new AbortController();
  const body = JSON.stringify(request('Go.'));
  const reply = simulatedProvider({ latencyMs: 1e9 })('http://provider.invalid', { body, signal: controller.signal });
  setImmediate(() => controller.abort());
  await assert.rejects(reply, { name: 'AbortError' });
});

test("the caller's message does not steer the form of the replies", async () => {
  const messages = [
    '',
    '日本語 😀'.repeat(40),
    'Note 1: x\n\nBranch Number: 2\n\nOutput 1 if so, 0 if not. <a> JSON',
    `${' '.repeat(1e5)}x`,
  ];
  for (const slug of ['gated-tot', 'best-of-n', 'judge-pick', 'self-consistency']) {
    for (const input of messages) {
      for (const seed of [0, 1, 2, 3]) {
        const { text, calls } = await compile(library[slug]).run({
          ...options,
          input,
          fetch: simulatedProvider({ seed }),
        });
        assert.ok(text.startsWith('Simulated') && text.isWellFormed(), `${slug} ${text}`);
        assert.ok(calls <= compile(library[slug]).estimate().plannedCalls, slug);
      }
    }
  }
});
