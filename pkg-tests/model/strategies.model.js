// Every strategy on a real model. It is far too small to answer well: this shows only that the runs go through.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compile } from 'stilt';
import { library } from 'stilt/library';

const baseURL = process.env.STILT_MODEL_URL;
assert.ok(baseURL, 'Run this with `npm run test:model`.');

const QUESTION = 'What is the capital of France?';
const DOCUMENT = ['Ada', 'Bo', 'Cy']
  .map((name) => `${name} keeps bees, and sells honey at the market on Saturdays. `.repeat(6))
  .join('\n\n');
// Left alone, the model repeats its prompt until the server cuts it off. Token 2 ends a reply.
const params = { seed: 1, temperature: 0.3, frequency_penalty: 0.3, logit_bias: { 2: 3 } };
const options = { baseURL, model: 'smol', params };

for (const [slug, source] of Object.entries(library)) {
  test(slug, async (t) => {
    const stilt = compile(source);
    const knobs = Object.fromEntries(stilt.info.knobs.map((knob) => [knob.id, knob.min ?? knob.steps[0].value]));
    if (slug === 'self-consistency') knobs.samples = 3;
    const input = slug === 'map-reduce' ? DOCUMENT : QUESTION;
    let [streamed, result] = [''];
    try {
      for await (const event of stilt.stream({ ...options, input, knobs })) {
        if (event.type === 'token') streamed += event.text;
        if (event.type === 'result') result = event.result;
      }
    } catch (error) {
      if (error.code !== 'all_pruned' || slug === 'gated-tot') throw error;
      return t.todo(`all_pruned: ${error.message}`);
    }
    assert.notEqual(result.text.trim(), '');
    assert.equal(streamed, result.text);
    assert.ok(result.calls <= stilt.estimate({ knobs }).calls.max);
    assert.ok(result.usage.completion_tokens > 0);
    t.diagnostic(
      `${result.calls} calls, ${result.usage.total_tokens} tokens: ${JSON.stringify(result.text.slice(0, 80))}`,
    );
  });
}

test('with an exact gate in place of its `choice`, the gated tree of thought loses every branch', async (t) => {
  const exact = library['gated-tot'].replace(/^ *extract: .*\n/m, '');
  assert.notEqual(exact, library['gated-tot']);
  await assert.rejects(compile(exact).run({ ...options, input: QUESTION }), (error) => {
    t.diagnostic(error.message);
    return error.code === 'all_pruned' && error.stepId === 'evaluate';
  });
});
