import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compile } from 'stilt';
import { scriptedProvider } from 'stilt/testing';

const field = { name: 'Task', type: 'text', from: 'input.context' };
const single = (step) => compile({ exit: 'a', steps: [{ id: 'a', fields: [field], systemPrompt: 'Go.', ...step }] });
const run = (fetch, input = 'x', step = {}) => single(step).run({ input, model: 'm', fetch });

test('replies come by list, by key, by pattern and by function', async () => {
  const listed = scriptedProvider(['one', 'two']);
  assert.deepEqual([(await run(listed)).text, (await run(listed)).text], ['one', 'two']);

  const keyed = scriptedProvider(
    new Map([
      [/cats?\b/g, 'meow'],
      ['dog', ['woof', 'growl']],
      ['', async (prompt, { index, body }) => `${index} ${body.model} ${prompt.slice(0, 9)}`],
    ]),
  );
  const texts = [];
  for (const input of ['cat', 'cat and dog', 'dog', 'dog', 'owl']) texts.push((await run(keyed, input)).text);
  assert.deepEqual(texts, ['meow', 'meow', 'woof', 'growl', '4 m Task: owl']);
  assert.equal(keyed.calls[0].prompt, 'Task: cat\n\n[System Instruction]\nGo.');
});

test('a call that the script does not cover fails at once, and says why', async () => {
  const scripts = [
    [[], /no reply left.*Task: json format/],
    [{ other: 'x' }, /no key matches/],
    [() => assert.fail('oops'), /threw "oops"/],
    [[{ content: 'x' }], /has `text` or `error`/],
    [[7], /has `text` or `error`/],
  ];
  for (const [script, message] of scripts) {
    const fetch = scriptedProvider(script);
    await assert.rejects(run(fetch, 'json format', { extract: { choice: ['a', 'b'] } }), { status: 412, message });
    assert.equal(fetch.calls.length, 1);
  }
});

test('a reply may be an error, a broken connection or a response', async () => {
  const busy = { status: 429, error: 'Busy.', headers: { 'retry-after': '0' } };
  assert.equal((await run(scriptedProvider([busy, busy, 'at last']))).text, 'at last');
  await assert.rejects(run(scriptedProvider([{ error: 'No.' }])), { status: 400, message: /No\./ });

  const fetch = scriptedProvider([new Error('reset')]);
  await assert.rejects(single().run({ input: 'x', model: 'm', fetch, maxRetries: 0 }), { message: /reset/ });

  const reused = scriptedProvider({ Go: new Response('<title>Gone</title>', { status: 410 }) });
  for (const input of ['x', 'y']) await assert.rejects(run(reused, input), { status: 410, message: /Gone/ });
});

test('a streamed reply has the same text, reasoning, finish reason and usage', async () => {
  const usage = { prompt_tokens: 5, completion_tokens: 9 };
  const reply = { text: 'one  two\n😀', reasoning: 'hm', finishReason: 'length', usage };
  const events = await Array.fromAsync(single().stream({ input: 'x', model: 'm', fetch: scriptedProvider([reply]) }));
  assert.deepEqual(
    events.flatMap((event) => (event.type === 'token' ? event.text : [])),
    ['one', '  two', '\n😀'],
  );
  for (const { text, finishReason, usage, trace } of [events.at(-1).result, await run(scriptedProvider([reply]))]) {
    assert.deepEqual(
      [text, finishReason, usage.total_tokens, trace.nodes[0].reasoning],
      [reply.text, 'length', 14, 'hm'],
    );
  }
});

test('a cancelled call rejects with the reason, wherever it is waiting', async () => {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'x' }], stream: true });
  const waits = [{ text: 'x', delayMs: Infinity }, new Promise(() => {}), { text: 'x', tokenDelayMs: 1e9 }];
  for (const reply of waits) {
    const controller = new AbortController();
    const fetch = scriptedProvider(() => reply);
    const reading = fetch('http://provider.invalid', { body, signal: controller.signal }).then((reply) => reply.text());
    setImmediate(() => controller.abort(new Error('enough')));
    await assert.rejects(reading, /enough/);
    assert.equal(fetch.calls[0].cancelled, !reply.tokenDelayMs);
  }
});
