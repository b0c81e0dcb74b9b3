// Scripts in which each reply is made from what its prompt shows, so that the answer spells out the path it took.

import assert from 'node:assert/strict';
import { compile } from 'stilt';
import { library } from 'stilt/library';
import { scriptedProvider } from 'stilt/testing';

export const INPUT = 'TASK';

/** The texts of a prompt's entries, by their labels. `all('Check')` lists those of `Check 1`, `Check 2`, and so on. */
function entriesOf(prompt) {
  const parts = prompt.split('\n\n[System Instruction]')[0].split(/(?:^|\n+)([A-Z][A-Za-z ]*(?: \d+)?): /);
  const entries = {};
  for (let at = 1; at < parts.length; at += 2) entries[parts[at]] = parts[at + 1];
  const all = (name) => Object.keys(entries).flatMap((key) => (key.match(`^${name} \\d+$`) ? [entries[key]] : []));
  return { ...entries, all, labels: Object.keys(entries), prompt };
}

/**
 * Runs a strategy. `steps` gives each step's reply from its entries and its place. Later nodes are answered first, and
 * the run must stay within its estimate.
 */
export async function runWired(slug, knobs, steps, options = {}) {
  const stilt = compile(library[slug]);
  const prompts = {};
  const places = [];
  const aroundCall = (place, send) => {
    places.push(place);
    return send();
  };
  const fetch = scriptedProvider((prompt, { index }) => {
    const place = places[index];
    prompts[place.id] = entriesOf(prompt);
    return { text: steps[place.stepId](prompts[place.id], place), delayMs: 4 - place.node };
  });
  const result = await stilt.run({ input: INPUT, model: 'm', knobs, fetch, aroundCall, ...options });
  const { calls } = stilt.estimate({ knobs });
  assert.ok(calls.min <= result.calls && result.calls <= calls.max, `${result.calls} calls`);
  return { text: result.text, calls: result.calls, prompts, trace: result.trace };
}
