import type { TextEdit } from 'stilt';

const BOM = '\uFEFF';

/** The text as the editor holds it, so that offsets agree. */
export const normalise = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** `text` with the byte order mark and line ends that `original` was saved with. */
export const encodeLike = (original: string, text: string): string =>
  (original.startsWith(BOM) ? BOM : '') + (original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);

/** One edit that turns `before` into `after`, and spares what they start and end with. */
export function editBetween(before: string, after: string): TextEdit {
  const shorter = Math.min(before.length, after.length);
  let from = 0;
  while (from < shorter && before[from] === after[from]) from++;
  let tail = 0;
  while (tail < shorter - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}
