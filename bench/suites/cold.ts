import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { againstFirst, median, ms, printTable, SMOKE } from '../lib/report.ts';
import { CONTESTANTS } from '../peers/index.ts';

const script = join(import.meta.dirname, '../lib/first-answer.ts');

export function report(): void {
  const all = CONTESTANTS.map((name) => ({ name, samples: [] as Record<'wall' | 'cpu', number>[] }));
  for (let turn = 0; turn < (SMOKE ? 1 : 15); turn++) {
    for (const { name, samples } of all) {
      samples.push(JSON.parse(execFileSync(process.execPath, [script, name], { encoding: 'utf8' })));
    }
  }
  const row = (clock: 'wall' | 'cpu') =>
    againstFirst(
      all.map(({ samples }) => median(samples.map((sample) => sample[clock]))),
      ms,
    );
  printTable('From import to the first answer, in a new process', [
    ['', ...CONTESTANTS],
    ['wall time', ...row('wall')],
    ['CPU time', ...row('cpu')],
  ]);
}
