// A stilt's text, and its place in the core's cache.

import { enter } from './core.ts';
import { describeThrown, StiltError } from './error.ts';
import type { Bindings } from './generated/bindings.js';
import type { Diagnostic, Limits } from './generated/types.ts';
import { encode, limitFields } from './options.ts';

/** YAML or JSON text, or the same as an object. */
export type StiltSource = string | object;

export interface CompileOptions {
  /** `configBytes`, `configDepth` and `steps` count here. */
  limits?: Limits;
}

export interface LintOption {
  /** Finds `diagnostics` in the same pass, which halves the work of an editor that also previews. */
  lint?: boolean;
}

export function textOf(source: StiltSource): string {
  if (typeof source === 'string') return source;
  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer)
    return new TextDecoder().decode(source as BufferSource);
  try {
    return JSON.stringify(source, null, 1) ?? '';
  } catch (cause) {
    const message = `The stilt is not plain data: ${describeThrown(cause)}`;
    throw new StiltError({ code: 'invalid_config', message, diagnostics: [] });
  }
}

/** Every problem in a stilt, in the order of its text. */
export function validate(source: StiltSource, options: CompileOptions = {}): Diagnostic[] {
  const [text, limits] = [textOf(source), encode(limitFields(options))];
  return enter((core) => core.validate(text, limits));
}

let lastKey = 0;

/** A source that is known to have no error. */
export class CheckedSource {
  readonly text: string;
  readonly #key = ++lastKey;
  readonly #limits: string;
  #diagnostics: Diagnostic[] | undefined;

  constructor(source: StiltSource, { lint = false, ...options }: CompileOptions & LintOption) {
    this.text = textOf(source);
    this.#limits = encode(limitFields(options));
    const diagnostics: Diagnostic[] = enter((core) => core.load(this.#key, this.text, this.#limits, lint));
    const errors = diagnostics.filter(({ severity }) => severity === 'error');
    if (errors.length > 0) throw new StiltError({ code: 'invalid_config', message: summarize(errors), diagnostics });
    if (lint) this.#diagnostics = diagnostics;
  }

  get diagnostics(): Diagnostic[] {
    this.#diagnostics ??= enter((core) => core.validate(this.text, this.#limits)) as Diagnostic[];
    return this.#diagnostics;
  }

  /** Calls into the core with this stilt in its cache. */
  enter<T>(call: (core: Bindings, key: number) => T): T {
    return enter((core) => {
      if (!core.isLoaded(this.#key)) core.load(this.#key, this.text, this.#limits, false);
      return call(core, this.#key);
    });
  }
}

const ERRORS_SHOWN = 10;

function summarize(errors: Diagnostic[]): string {
  return [
    `The stilt has ${errors.length === 1 ? 'an error' : `${errors.length} errors`}:`,
    ...errors.slice(0, ERRORS_SHOWN).map(({ line, column, message }) => `  line ${line}, column ${column}: ${message}`),
  ].join('\n');
}
