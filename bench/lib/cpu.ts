// Each case gets a process of its own, so that none pays for another's garbage or shares its compiled code. The
// processes take turns, so that a slow moment of the machine falls on all alike.

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { median, SMOKE } from './report.ts';

/** By name: sets up for `size`, and gives the operation to time. A suite exports these as `cases`. */
export type Cases = Record<string, (size: number) => Operation | Promise<Operation>>;
export type Operation = () => unknown;

const [WARM_UP_MS, ROUND_MS, ROUNDS] = SMOKE ? [0, 0, 1] : [2000, 200, 9];

/** The median CPU time of one operation in milliseconds, for each `[name, size]` among the cases of `suiteFile`. */
export async function cpuTimes(suiteFile: string, wanted: [name: string, size: number][]): Promise<number[]> {
  const runners = wanted.map(([name, size]) => {
    const child = fork(join(import.meta.dirname, 'cpu-runner.ts'), [suiteFile, name, `${size}`]);
    const ended = once(child, 'exit').then(() =>
      Promise.reject(new Error(`the case "${name}" failed at size ${size}`)),
    );
    const round = async (duration: number): Promise<number> => {
      child.send(duration);
      return (await Promise.race([once(child, 'message'), ended]))[0];
    };
    ended.catch(() => {});
    return { child, round, times: [] as number[] };
  });
  try {
    for (const { round } of runners) await round(WARM_UP_MS);
    for (let turn = 0; turn < ROUNDS; turn++) for (const { round, times } of runners) times.push(await round(ROUND_MS));
    return runners.map(({ times }) => median(times));
  } finally {
    for (const { child } of runners) child.kill();
  }
}
