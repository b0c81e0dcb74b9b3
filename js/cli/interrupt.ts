import { constants } from 'node:os';

export interface Interrupt {
  /** Aborts at Ctrl-C, SIGTERM or SIGHUP. */
  signal: AbortSignal;
  /** The shell's code for the signal that came: 130 for Ctrl-C. */
  exitCode: number | undefined;
}

/** The first signal asks the command to end in good order; a second one ends the process at once. */
export function catchInterrupt(): Interrupt {
  const controller = new AbortController();
  const interrupt: Interrupt = { signal: controller.signal, exitCode: undefined };
  let firstAt = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      // Under npm or npx one Ctrl-C arrives twice: from the terminal, and passed on by npm.
      if (interrupt.exitCode && Date.now() - firstAt > 200) process.exit(interrupt.exitCode);
      firstAt ||= Date.now();
      interrupt.exitCode ??= 128 + constants.signals[name];
      controller.abort();
    });
  }
  return interrupt;
}
