import assert from 'node:assert/strict';
import { validate } from 'stilt';
import { parseDocument } from 'yaml';
import { type Cases, cpuTimes } from '../lib/cpu.ts';
import { againstFirst, kb, ms, printTable } from '../lib/report.ts';
import { chain, edited } from '../lib/sources.ts';

/** About 2 KB, 70 KB and 280 KB of steps; then, at the most steps allowed, longer prompts up to the size limit. */
const SOURCES = [chain(7), chain(240), chain(960), chain(1000, 11)];

function reading(read: (source: string) => unknown[]): Cases[string] {
  return (index) => {
    const next = edited(SOURCES[index] ?? '');
    assert.deepEqual(read(next()), []);
    return () => read(next());
  };
}

export const cases: Cases = {
  validate: reading(validate),
  parseDocument: reading((source) => parseDocument(source).errors),
};

export async function report(): Promise<void> {
  const rows = [['text', 'validate', 'yaml.parseDocument', 'validate, for each 100 KB']];
  for (const [index, { length }] of SOURCES.entries()) {
    const times = await cpuTimes(import.meta.filename, [
      ['validate', index],
      ['parseDocument', index],
    ]);
    rows.push([kb(length), ...againstFirst(times, ms), ms(((times[0] ?? 0) * 100_000) / length)]);
  }
  printTable('CPU time to read a changed text', rows);
}
