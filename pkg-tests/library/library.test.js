// What holds for every strategy.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { compile, validate } from 'stilt';
import { library } from 'stilt/library';
import { scriptedProvider, simulatedProvider } from 'stilt/testing';

const page = readFileSync(new URL('../../docs/strategies.md', import.meta.url), 'utf8');
const input = 'Why is the sky blue? '.repeat(150);

const stopsOf = (knob) => knob.steps?.map(({ value }) => value);
const endsOf = (knob) => [knob.min ?? stopsOf(knob)[0], knob.max ?? stopsOf(knob).at(-1)];

/** Every way to put each knob at one of its ends. */
const corners = (knobs) =>
  knobs.reduce(
    (all, knob) => all.flatMap((others) => endsOf(knob).map((end) => ({ ...others, [knob.id]: end }))),
    [{}],
  );

/** The cells of the row in the page's table: the slug, its use, calls, calls in a row, and whether it streams. */
const rowOf = (slug) =>
  new RegExp(`^\\| \\[\`${slug}\`.*`, 'm')
    .exec(page)[0]
    .split(/ ?\| ?/)
    .slice(1, -1);

test('the page has a section for each strategy, and for nothing else', () => {
  const sections = [...page.matchAll(/^## `(.*)`/gm)].map(([, slug]) => slug);
  assert.deepEqual(sections.sort(), Object.keys(library).sort());
});

test("inputs choose the agents' and the judges' models, and the request's model does the rest", async () => {
  const inputs = { model1: 'a', model3: 'c', judgeModel: 'j' };
  const expected = {
    'mixture-of-agents': 'amcamcm',
    debate: 'amcamcamcm',
    'best-of-n': 'mmmmjjjj',
    'judge-pick': 'mmmj',
  };
  for (const [slug, models] of Object.entries(expected)) {
    const { trace } = await compile(library[slug]).run({ input, inputs, model: 'm', fetch: simulatedProvider() });
    assert.equal(trace.nodes.map(({ model }) => model).join(''), models);
  }
});

for (const [slug, source] of Object.entries(library)) {
  const stilt = compile(source);
  const section = page.split(/^## /m).find((text) => text.startsWith(`\`${slug}\``));

  test(`${slug} has no diagnostic`, () => assert.deepEqual(validate(source), []));

  test(`${slug} runs on the simulated model at the ends of its knobs`, async () => {
    for (const knobs of [{}, ...corners(stilt.info.knobs)]) {
      const { calls, plannedCalls } = stilt.estimate({ knobs });
      for (let seed = 0; seed < Math.min(12, 300 / plannedCalls); seed++) {
        const result = await stilt.run({ input, model: 'simulated', knobs, seed, fetch: simulatedProvider({ seed }) });
        const where = JSON.stringify({ knobs, seed });
        assert.match(result.text, /^Simulated (reply|revision) on “Why is the sky blue/, where);
        assert.ok(calls.min <= result.calls && result.calls <= plannedCalls, where);
        for (const node of result.trace.nodes) assert.equal(node.unreadableReply, undefined, `${node.id} ${where}`);
      }
    }
  });

  test(`${slug} reports a provider's refusal as such`, async () => {
    const fetch = scriptedProvider(() => ({ status: 401, error: 'Wrong key.' }));
    await assert.rejects(stilt.run({ input, model: 'm', fetch }), { code: 'provider_error', status: 401 });
  });

  test(`${slug} is as its page says`, async () => {
    const { calls, plannedCalls, criticalPath } = stilt.estimate();
    let tokens = 0;
    for await (const { type } of stilt.stream({ input, model: 'simulated', fetch: simulatedProvider() })) {
      if (type === 'token') tokens++;
    }
    const bounds = calls.min === calls.max ? '' : ` (${calls.min}–${calls.max})`;
    assert.deepEqual(rowOf(slug).slice(2), [`${plannedCalls}${bounds}`, `${criticalPath}`, tokens > 1 ? 'yes' : 'no']);

    for (const knob of stilt.info.knobs) {
      const values = stopsOf(knob)?.join(', ') ?? endsOf(knob).join('–');
      assert.ok(section.includes(`| \`${knob.id}\` | ${values} | ${knob.default} |`), knob.id);
    }
    for (const { name, optional } of stilt.info.inputs) assert.ok(optional && section.includes(name), name);
    const formula = /^Calls: `(.*?)`/m.exec(section)[1].replaceAll('×', '*').replaceAll('^', '**');
    for (const knobs of corners(stilt.info.knobs).filter(({ width, proposals }) => !(width > proposals))) {
      const planned = new Function(...Object.keys(knobs), 'pieces', `return ${formula}`)(...Object.values(knobs), 100);
      assert.equal(planned, stilt.estimate({ knobs }).plannedCalls, JSON.stringify(knobs));
    }
    const [, title, authors] = /"(.{30,})" (\(.*\))/.exec(stilt.info.description) ?? [];
    if (title) assert.ok(section.includes(title) && section.includes(authors), title);
  });
}
