// Told a duration, repeats one case for that long and answers with the CPU time of one operation, all threads counted.

import type { Cases, Operation } from './cpu.ts';

const [suiteFile = '', name = '', size] = process.argv.slice(2);
let operation: Operation | undefined;

process.on('message', async (duration: number) => {
  operation ??= await ((await import(suiteFile)).cases as Cases)[name]?.(Number(size));
  if (!operation) throw new Error(`no case named "${name}"`);
  const [before, end] = [process.cpuUsage(), performance.now() + duration];
  let count = 0;
  do {
    await operation();
    count++;
  } while (performance.now() < end);
  const { user, system } = process.cpuUsage(before);
  process.send?.((user + system) / 1000 / count);
});
