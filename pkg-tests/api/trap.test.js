import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { compile, createHandler } from 'stilt';
import { scriptedProvider } from 'stilt/testing';
import { eventsOf } from '../support/wire.js';
import { failureOf, request, settle, twoSteps } from './stilts.js';

const instances = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    if (instance.exports.run_start) instances.push(instance);
    return instance;
  },
});

test('a trap rejects the live runs with `internal`, and the next request succeeds', async (t) => {
  t.mock.method(console, 'error', () => {});
  const stilt = compile(twoSteps);
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const fetch = scriptedProvider((prompt) => (prompt.includes('Never') ? { text: '', delayMs: Infinity } : held));
  const handler = createHandler({ stilts: { 'a/b': stilt }, auth: 'none', baseURL: request.baseURL, fetch });
  const post = (content, stream) =>
    handler.fetch(
      new Request('http://127.0.0.1/v1/a/b/chat/completions', {
        method: 'POST',
        body: JSON.stringify({ model: 'm', stream, messages: [{ role: 'user', content }] }),
      }),
    );
  const runs = ['Why?', 'Never'].map((input) => failureOf(stilt.run({ ...request, input, fetch })));
  const replies = [post('Never', false), post('Never', true)];
  await settle();

  // Every pointer in the module now leads out of bounds.
  new Uint8Array(instances[0].exports.memory.buffer).fill(0xff);
  release('ok');

  for (const error of await Promise.all(runs)) assert.equal(error.code, 'internal');
  assert.equal((await replies[0]).status, 500);
  assert.equal(eventsOf(await (await replies[1]).text()).at(-1).error.code, 'internal');
  assert.deepEqual(
    fetch.calls.map(({ cancelled }) => cancelled),
    [false, true, true, true],
  );

  assert.equal((await stilt.run({ ...request, fetch })).text, 'ok');
  assert.equal((await post('Why?')).status, 200);
  assert.equal(instances.length, 2);

  // No finalizer may enter the broken instance later.
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  await settle();
});
