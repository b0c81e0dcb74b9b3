import { getSystemErrorMap } from 'node:util';
import type { StiltError } from 'stilt';
import { escapeLine, escapeText, stderr } from './terminal.ts';

export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** A problem that the user can mend. Its text is escaped when it is printed, so it may quote anything. */
export class CliError extends Error {
  readonly help: string | undefined;
  readonly exitCode: number;

  constructor(message: string, { help, exitCode = EXIT.usage }: { help?: string; exitCode?: number } = {}) {
    super(message);
    this.help = help;
    this.exitCode = exitCode;
  }
}

/** For example `fileError('read', path, thrown)`. */
export function fileError(verb: string, path: string, thrown: unknown): CliError {
  const { errno = 0, message } = thrown as NodeJS.ErrnoException;
  return new CliError(`cannot ${verb} ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
}

export function warn(message: string): void {
  stderr.line(`${stderr.style.warning('warning:')} ${escapeLine(message)}`);
}

/** By name, so that a command that needs no wasm does not load the package. */
export function isStiltError(thrown: unknown): thrown is StiltError {
  return thrown instanceof Error && thrown.name === 'StiltError';
}

/** The library names its options in its messages; this adds the flag that sets each. */
function flagFor({ limit, param = '' }: StiltError): string | undefined {
  if (limit) return `raise it with --limit ${limit}=N`;
  if (param === 'model') return 'name the model with --model or OPENAI_MODEL';
  if (param.startsWith('inputs')) return `give it with --input ${param.slice('inputs.'.length) || 'NAME'}=VALUE`;
  return undefined;
}

function asCliError(thrown: unknown): CliError {
  if (thrown instanceof CliError) return thrown;
  if (isStiltError(thrown)) {
    const isUsage = thrown.code === 'invalid_request' || thrown.code === 'target_not_allowed';
    return new CliError(thrown.message, { help: flagFor(thrown), exitCode: isUsage ? EXIT.usage : EXIT.failed });
  }
  const message = (thrown instanceof Error && thrown.stack) || String(thrown);
  return new CliError(message, { help: 'this is a bug in stilt', exitCode: EXIT.failed });
}

/** Prints what was thrown, and gives the exit code for it. */
export function reportError(thrown: unknown): number {
  const { message, help, exitCode } = asCliError(thrown);
  const { error, bold } = stderr.style;
  stderr.line(`${error('error:')} ${escapeText(message).replaceAll('\n', '\n       ')}`);
  if (help) stderr.line(` ${bold('help:')} ${escapeLine(help)}`);
  return exitCode;
}
