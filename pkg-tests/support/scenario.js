// The one job that every runtime and bundler must do. fixtures/app/ holds the user's side of it.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { testsDir } from './programs.js';
import { createProject } from './project.js';
import { startProvider, USAGE } from './provider.js';
import { reference } from './reference.js';

export const shortlist = readFileSync(join(testsDir, 'fixtures/shortlist.yaml'), 'utf8');

export const QUESTION = 'Où est le 🙂?';

/** Odd nodes pass a gate. Any other reply quotes its prompt, so an answer holds every prompt that led to it. */
export function quotingModel({ prompt }) {
  const node = /^\w+ Number: (\d+)\n/m.exec(prompt)?.[1];
  return node ? `${node % 2}` : `答え «${prompt.replaceAll('\n', '|')}»`;
}

/** What `shortlist` answers on `quotingModel`. */
export function shortlistAnswer(question, plans) {
  const list = `答え «Question: ${question}|Plan Count: ${plans}||[System Instruction]|List ${plans} plans.»`;
  const verdicts = [1, 3, 5, 7].filter((node) => node <= plans).map((node) => `Verdict ${node}: 1`);
  return `答え «Plans: ${list}||${verdicts.join('||')}||[System Instruction]|Answer from the plans that hold.»`;
}

export const CASES = [
  { slug: 'shortlist', source: shortlist, knobs: { plans: 5 }, calls: 7, answer: shortlistAnswer(QUESTION, 5) },
  {
    slug: 'gated-tot',
    source: reference('cases/gated-tot.yaml'),
    knobs: { branches: 7 },
    calls: 10,
    holds: 'Evaluations 4: 1||[',
  },
  { slug: 'mini-two-step', source: reference('cases/mini-two-step.yaml'), calls: 2, holds: 'Draft: 答え «Context: ' },
].filter(({ source }) => source);

export function assertAnswer({ answer, holds }, text) {
  if (answer) assert.equal(text, answer);
  else assert.ok(text.includes(holds) && text.includes(QUESTION), text);
}

/** A copy of fixtures/app/ whose job names a live provider. */
export async function startScenario(options) {
  // A streamed answer stops half way until the app says that it has a token, so one that is buffered never ends.
  let heard;
  const provider = await startProvider((call) => {
    if (call.prompt === 'heard') heard.resolve();
    if (!call.body.stream) return quotingModel(call);
    heard = Promise.withResolvers();
    return { text: quotingModel(call), pause: heard.promise };
  });
  const project = createProject(join(testsDir, 'fixtures/app'), options);
  const cases = CASES.map(({ source, knobs }) => ({ source, knobs }));
  const job = { baseURL: provider.baseURL, input: QUESTION, cases };
  writeFileSync(join(project.dir, 'job.js'), `export default ${JSON.stringify(job)};`);
  const close = () => {
    provider.close();
    project.close();
  };
  return { dir: project.dir, close, [Symbol.dispose]: close };
}

/** Checks what `exercise` in fixtures/app/exercise.js returned. */
export function assertReport({ runs, refusal, yaml }) {
  assert.equal(runs.length, CASES.length);
  for (const [index, { text, totalTokens, tokens, streamed }] of runs.entries()) {
    assertAnswer(CASES[index], text);
    assert.equal(totalTokens, CASES[index].calls * USAGE.total_tokens);
    assert.equal(tokens.join(''), text);
    assert.equal(streamed, text);
  }
  assert.deepEqual(refusal, { isStiltError: true, code: 'invalid_config' });
  assert.match(yaml, /^name: Shortlist$/m);
}
