import assert from 'node:assert/strict';
import { type Cases, cpuTimes } from '../lib/cpu.ts';
import { againstFirst, kb, ms, printTable } from '../lib/report.ts';
import { CONTESTANTS, loadContestant } from '../peers/index.ts';
import { BRANCHES, type Contestant, instantFetch, QUESTION } from '../workload.ts';

/** The prompts that a contestant sends, white space at a draft's end aside. */
async function promptsOf(contestant: Contestant): Promise<string[]> {
  const [sent, instant] = [[] as string[], instantFetch(100)];
  const answer = await contestant((url, init) => {
    sent.push(JSON.parse(String(init?.body)).messages[0].content.replace(/\n+/g, '\n'));
    return instant(url, init);
  })(QUESTION, BRANCHES);
  assert.equal(answer, 'DONE');
  return sent.sort();
}

const runCase = (name: string) => async (draftBytes: number) => {
  const contestant = await loadContestant(name);
  assert.deepEqual(await promptsOf(contestant), await promptsOf(await loadContestant('bare-fetch')));
  const run = contestant(instantFetch(draftBytes));
  return () => run(QUESTION, BRANCHES);
};

export const cases: Cases = Object.fromEntries(CONTESTANTS.map((name) => [name, runCase(name)]));

export async function report(): Promise<void> {
  const rows = [['draft', ...CONTESTANTS]];
  for (const bytes of [2000, 100_000]) {
    const times = await cpuTimes(
      import.meta.filename,
      CONTESTANTS.map((name) => [name, bytes]),
    );
    rows.push([kb(bytes), ...againstFirst(times, ms)]);
  }
  printTable('CPU time of a 10-call run on an instant provider', rows);
}
