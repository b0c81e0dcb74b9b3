// Each interface on a usual input and on one ten times its size. Nothing should grow by much more than ten.

import { join } from 'node:path';
import { cpuTimes } from '../lib/cpu.ts';
import { ms, printTable, ratio } from '../lib/report.ts';
import type { cases } from '../wide/library.ts';
import * as programs from '../wide/programs.ts';
import { workerd } from '../wide/workerd.ts';

type Row = [label: string, usual: number, unit: string, measure: (sizes: number[]) => Promise<number[]>];

const cpu = (name: keyof typeof cases) => (sizes: number[]) =>
  cpuTimes(
    join(import.meta.dirname, '../wide/library.ts'),
    sizes.map((size) => [name, size]),
  );

const IN_PROCESS: Row[] = [
  ['validate', 20, 'steps', cpu('validate')],
  ['completion', 20, 'steps', cpu('completion')],
  ['preview', 20, 'steps', cpu('previewSteps')],
  ['preview', 100, 'nodes', cpu('previewNodes')],
  ['estimate', 20, 'steps', cpu('estimate')],
  ['run', 20, 'steps', cpu('runSteps')],
  ['run', 100, 'nodes', cpu('runNodes')],
  ['run', 10, 'loops', cpu('runLoops')],
  ['run, 10 calls', 100, 'KB of context', cpu('runContext')],
  ['run, 10 calls', 10, 'thousand non-Latin characters', cpu('runNonLatin')],
  ['resume', 20, 'steps', cpu('resume')],
  ['stream, 10 calls, a token a read', 2000, 'tokens', cpu('stream')],
  ['handler, 10 calls, 10 tokens a read', 1000, 'tokens', cpu('handlerBatched')],
  ['handler, 10 calls, a token a read', 1000, 'tokens', cpu('handler')],
  ["of which the provider's own stream", 1000, 'tokens', cpu('streamAlone')],
];

const ON_WORKERD: Row[] = [
  ['handler, 10 calls, 10 tokens a read', 1000, 'tokens', workerd(10)],
  ['handler, 10 calls, a token a read', 1000, 'tokens', workerd(1)],
  ["a Worker that only returns the provider's stream, a token a read", 1000, 'tokens', workerd(1, true)],
];

const PROGRAMS: Row[] = [
  ['stilt check, from its start', 20, 'steps', programs.check],
  ['stilt eval, on the simulated model', 100, 'cases', programs.evaluate],
];

async function table(title: string, rows: Row[]): Promise<void> {
  const lines = [['interface', 'usual input', 'time', 'at 10x the size', 'growth']];
  for (const [label, usual, unit, measure] of rows) {
    const [small = 0, large = 0] = await measure([usual, usual * 10]);
    lines.push([label, `${usual} ${unit}`, ms(small), ms(large), ratio(large, small)]);
  }
  printTable(title, lines);
}

export async function report(): Promise<void> {
  await table('CPU time of each interface in Node', IN_PROCESS);
  await table('CPU time of the workerd process', ON_WORKERD);
  await table('Wall time of the command line', PROGRAMS);
}
