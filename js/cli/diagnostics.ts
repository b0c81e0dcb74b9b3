// Diagnostics as text, each with the line that it is about.

import type { Diagnostic } from 'stilt';
import stringWidth from 'string-width';
import type { Source } from './load.ts';
import { escapeLine, type Output } from './terminal.ts';

const TAB = '    ';
const LINE_BREAK = /[\r\n]/;
/** More of a line, on either side of a place, than any window shows. */
const REACH = 400;

const segmenter = new Intl.Segmenter();

export function renderDiagnostics({ name, text }: Source, diagnostics: readonly Diagnostic[], output: Output): string {
  const { style } = output;
  const render = ({ severity, code, message, help, fix, line, column, from, to }: Diagnostic): string => {
    const margin = ' '.repeat(String(line).length);
    const { shown, indent, marks } = snippet(text, from, to, Math.min(output.width, 160) - margin.length - 4);
    const note = (label: string, words: string | undefined): string[] =>
      words ? [`${margin} ${style.gutter('=')} ${style.bold(label)} ${escapeLine(words)}`] : [];
    return [
      `${style[severity](`${severity}[${code}]`)}${style.bold(`: ${escapeLine(message)}`)}`,
      `${margin}${style.gutter('-->')} ${escapeLine(name)}:${line}:${column}`,
      `${margin} ${style.gutter('|')}`,
      `${style.gutter(`${line} |`)} ${shown}`.trimEnd(),
      `${margin} ${style.gutter('|')} ${' '.repeat(indent)}${style[severity]('^'.repeat(marks))}`,
      ...note('help:', help),
      ...note('fix:', fix?.title),
      '\n',
    ].join('\n');
  };
  return diagnostics.map(render).join('');
}

/** The line at `from`, cut to `room` columns, and the columns of it that `from` to `to` take. */
function snippet(
  text: string,
  from: number,
  to: number,
  room: number,
): { shown: string; indent: number; marks: number } {
  const before =
    text
      .slice(Math.max(0, from - REACH), from)
      .split(LINE_BREAK)
      .at(-1) ?? '';
  const [rest = ''] = text.slice(from, from + REACH).split(LINE_BREAK, 1);
  const [left, marked, right] = [before, rest.slice(0, to - from), rest.slice(to - from)].map((part) =>
    escapeLine(part.replaceAll('\t', TAB).replaceAll('\ufeff', '')),
  ) as [string, string, string];
  const shownLeft = clip(left, Math.max(Math.floor(room / 3), room - stringWidth(marked + right)), 'start');
  const indent = stringWidth(shownLeft);
  const shownRest = clip(marked + right, room - indent);
  return {
    shown: shownLeft + shownRest,
    indent,
    marks: Math.max(1, Math.min(stringWidth(marked), stringWidth(shownRest))),
  };
}

/** Plain `text` in at most `room` columns, with `…` at the side where it was cut. */
function clip(text: string, room: number, side: 'start' | 'end' = 'end'): string {
  if (stringWidth(text) <= room) return text;
  const graphemes = Array.from(segmenter.segment(text), ({ segment }) => segment);
  let kept = '';
  let used = 1;
  for (const grapheme of side === 'end' ? graphemes : graphemes.reverse()) {
    used += stringWidth(grapheme);
    if (used > room) break;
    kept = side === 'end' ? kept + grapheme : grapheme + kept;
  }
  return side === 'end' ? `${kept}…` : `…${kept}`;
}
