// The command line. Each function gives the median wall time at each of `sizes`.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execute } from '../../pkg-tests/support/programs.js';
import { median, SMOKE } from '../lib/report.ts';
import { chain } from '../lib/sources.ts';

const cli = join(import.meta.dirname, '../node_modules/stilt/dist/cli.js');

/** The sizes take turns, and the first half of the turns only warms up. */
async function wallTimes(
  sizes: number[],
  turns: number,
  operation: (size: number) => Promise<unknown>,
): Promise<number[]> {
  const all = sizes.map((size) => ({ size, times: [] as number[] }));
  for (let turn = 0; turn < (SMOKE ? 1 : turns); turn++) {
    for (const { size, times } of all) {
      const start = performance.now();
      await operation(size);
      times.push(performance.now() - start);
    }
  }
  return all.map(({ times }) => median(times.slice(times.length / 2)));
}

/** A temporary folder with a file for each size, named `SIZE.EXTENSION`. */
function folderOf(sizes: number[], extension: string, text: (size: number) => string) {
  const cwd = mkdtempSync(join(tmpdir(), 'stilt-bench-'));
  for (const size of sizes) writeFileSync(join(cwd, `${size}.${extension}`), text(size));
  return { cwd, [Symbol.dispose]: () => rmSync(cwd, { recursive: true }) };
}

export async function check(sizes: number[]): Promise<number[]> {
  using folder = folderOf(sizes, 'yaml', chain);
  return await wallTimes(sizes, 20, (steps) => execute(process.execPath, [cli, 'check', `${steps}.yaml`], folder));
}

export async function evaluate(sizes: number[]): Promise<number[]> {
  const row = (_: unknown, index: number) => `What is ${index} plus 1?,${index + 1}\n`;
  using folder = folderOf(sizes, 'csv', (length) => `question,answer\n${Array.from({ length }, row).join('')}`);
  let runs = 0;
  // A folder for each run, since a finished call is not made again.
  const args = (cases: number) => ['eval', 'self-consistency', `${cases}.csv`, '--simulate', '--out', `out-${runs++}`];
  return await wallTimes(sizes, 6, (cases) => execute(process.execPath, [cli, ...args(cases)], folder));
}
