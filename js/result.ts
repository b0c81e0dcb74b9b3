import type { Trace } from './generated/types.ts';
import type { RunResult } from './options.ts';

const READ_TRACE = Symbol();

// One getter for all: with a getter of its own, each result would be a slow object.
const TRACE = {
  enumerable: true,
  get(this: { [READ_TRACE]: () => Trace }): Trace {
    return this[READ_TRACE]();
  },
};

export function withTrace(result: Omit<RunResult, 'trace'>, readTrace: () => Trace): RunResult {
  Object.defineProperty(result, READ_TRACE, { value: readTrace });
  return Object.defineProperty(result, 'trace', TRACE) as RunResult;
}
