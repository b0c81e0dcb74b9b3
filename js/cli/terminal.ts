// Standard output and standard error: colour, closed pipes, and text that must not drive the terminal.

import { stripVTControlCharacters } from 'node:util';

const SGR = {
  bold: '1',
  dim: '2',
  red: '31',
  green: '32',
  yellow: '33',
  magenta: '35',
  cyan: '36',
  heading: '1;32',
  error: '1;31',
  warning: '1;33',
  hint: '1;36',
  gutter: '1;34',
};

export type Style = Record<keyof typeof SGR, (text: string) => string>;

/** Control characters, and those that reorder the text around them. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const hex = (character: string, digits: number): string => character.charCodeAt(0).toString(16).padStart(digits, '0');

function visible(character: string): string {
  if (character === '\n') return '\\n';
  return character <= '\xff' ? `\\x${hex(character, 2)}` : `\\u${hex(character, 4)}`;
}

/** Someone else's text, made safe to show within one line. */
export function escapeLine(text: string): string {
  return text.replace(UNSAFE, visible);
}

/** The same, with its line breaks and tabs kept. */
export function escapeText(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (character) => ('\n\t'.includes(character) ? character : visible(character)));
}

/** JSON leaves raw some characters that drive a terminal. */
export function toJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, null, indent);
  return text.replace(UNSAFE, (character) => (character === '\n' ? character : `\\u${hex(character, 4)}`));
}

class Output {
  readonly style: Style;
  /** It can be drawn on, and not only written to. */
  readonly isLive: boolean;
  readonly #stream: NodeJS.WriteStream;
  readonly #closed = new AbortController();

  constructor(stream: NodeJS.WriteStream) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    this.#stream = stream;
    this.isLive = this.isTTY && TERM !== 'dumb';
    const hasColor = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : this.isLive);
    const painter = (code: string) => (text: string) => (hasColor && text ? `\x1b[${code}m${text}\x1b[0m` : text);
    this.style = Object.fromEntries(Object.entries(SGR).map(([name, code]) => [name, painter(code)])) as Style;
    stream.on('error', (error) => this.#closed.abort(error));
  }

  get isTTY(): boolean {
    return this.#stream.isTTY === true;
  }

  get width(): number {
    return this.#stream.columns || 100;
  }

  /** A pipe gets whole lines, for `grep`. */
  get wrapAt(): number {
    return this.isTTY ? this.width : Infinity;
  }

  get height(): number {
    return this.#stream.rows || 24;
  }

  /** Aborts, with the error, when nothing more can be written: the reader has left, or the disk is full. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Writes as it is: escape what is not the command's own text. */
  write(text: string): void {
    if (!this.closed.aborted) this.#stream.write(text);
  }

  line(text = ''): void {
    this.write(`${text}\n`);
  }

  /** Someone else's text as a result: exact for a pipe or a file, and escaped for a terminal. */
  content(text: string): string {
    return this.isTTY ? escapeText(text) : text;
  }

  json(value: unknown): void {
    this.line(toJson(value, 2));
  }

  /** Resolves when all that was written has left the process, or never can. */
  flush(): Promise<void> {
    return new Promise((resolve) => this.#stream.write('', () => setImmediate(resolve)));
  }
}

export const stdout: Output = new Output(process.stdout);
export const stderr: Output = new Output(process.stderr);
export type { Output };

const plainLength = (cell: string): number => stripVTControlCharacters(cell).length;

/** Indented rows, with their cells padded to line up, and the last broken at spaces to end by the column `wrapAt`. */
export function columns(rows: readonly (readonly string[])[], { wrapAt = Infinity } = {}): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, plainLength(cell));
  const pad = (cell: string, index: number): string => cell + ' '.repeat((widths[index] ?? 0) - plainLength(cell) + 2);
  return rows
    .map((row) => {
      const lead = `  ${row.slice(0, -1).map(pad).join('')}`;
      const indent = plainLength(lead);
      return (lead + wrap(row.at(-1) ?? '', wrapAt - indent).replaceAll('\n', `\n${' '.repeat(indent)}`)).trimEnd();
    })
    .join('\n');
}

export function wrap(text: string, room: number): string {
  return room < 20 || room === Infinity
    ? text
    : text.replace(new RegExp(`(?=.{${room + 1}})(.{1,${room}}) `, 'g'), '$1\n');
}
