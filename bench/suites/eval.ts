// The memory of `stilt eval` as its data grows, against the simulated model.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printTable, SMOKE } from '../lib/report.ts';

const cli = join(import.meta.dirname, '../../dist/cli.js');

/** Runs in the command's process. What is alive after a collection is what the eval holds on to. */
const PROBE = `let live = 0;
setInterval(() => { gc(); const { heapUsed, external } = process.memoryUsage(); live = Math.max(live, heapUsed + external); }, 1000).unref();
process.on('exit', () => console.error(JSON.stringify({ live, resident: process.resourceUsage().maxRSS * 1024 })));`;

const mb = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function measure(cases: number): string[] {
  const cwd = mkdtempSync(join(tmpdir(), 'stilt-bench-'));
  const story = 'A farmer counts her sheep, and then counts them again. '.repeat(8);
  const rows = Array.from({ length: cases }, (_, index) => `"${story}What is ${index} plus 1?",${index + 1}\n`);
  writeFileSync(join(cwd, 'cases.csv'), `question,answer\n${rows.join('')}`);
  const node = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(PROBE)}`];
  const command = 'eval self-consistency cases.csv --knob samples=3 --simulate --out out'.split(' ');
  try {
    const { status, stderr } = spawnSync(process.execPath, [...node, cli, ...command], { cwd, encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr);
    const { live, resident } = JSON.parse(stderr.slice(stderr.lastIndexOf('{')));
    return [`${cases}`, mb(live), mb(resident), mb(statSync(join(cwd, 'out/report.html')).size)];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export function report(): void {
  printTable('Memory of an eval of self-consistency, with 3 samples and the direct call', [
    ['cases', 'most alive', 'peak resident', 'report.html'],
    ...(SMOKE ? [10] : [2500, 10_000]).map(measure),
  ]);
}
