import type { StiltError } from '../error.ts';

/** The caller gets fixed text for the owner's mistakes, so the owner must hear of them some other way. */
export function logFault({ code, message, param }: StiltError): void {
  if (param !== undefined || code === 'aborted') return;
  // That message quotes the models, and a log is no place for users' text.
  console.error(`stilt: ${code}: ${code === 'all_pruned' ? 'every node of a step was pruned' : message}`);
}
