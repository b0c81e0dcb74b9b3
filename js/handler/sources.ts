// From what a handler's `stilts` holds to checked sources, each compiled once.

import { CheckedSource, type CompileOptions, type StiltSource, textOf } from '../source.ts';
import { Stilt } from '../stilt.ts';

const MOST_SOURCES = 256;
const MOST_CHARACTERS = 4_000_000;

export class SourceCache {
  /** By text, since a resolver returns a new string each time. The one that was used last is at the end. */
  readonly #checked = new Map<string, CheckedSource>();
  #characters = 0;

  get(source: StiltSource, options: CompileOptions): CheckedSource {
    const text = source instanceof Stilt ? source.source : textOf(source);
    const checked = this.#checked.get(text) ?? new CheckedSource(text, options);
    if (!this.#checked.delete(text)) this.#characters += text.length;
    for (const oldest of this.#checked.keys()) {
      if (this.#checked.size < MOST_SOURCES && this.#characters <= MOST_CHARACTERS) break;
      this.#checked.delete(oldest);
      this.#characters -= oldest.length;
    }
    this.#checked.set(text, checked);
    return checked;
  }
}
