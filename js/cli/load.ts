// From a FILE argument to a stilt.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { compile, type Limits, type Stilt } from 'stilt';
import { library } from 'stilt/library';
import { CliError, EXIT, isStiltError } from './errors.ts';
import { readStdin, readText } from './files.ts';
import { STILT_EXTENSION } from './find.ts';
import { plural } from './format.ts';
import { didYouMean } from './suggest.ts';
import { stderr } from './terminal.ts';

export const FILE_HELP = 'A stilt’s file, the slug of one in the library, or - for standard input';

export interface Source {
  /** What to call it in messages. */
  name: string;
  text: string;
  /** There if it came from a file. */
  path?: string;
}

/** A file wins over a library stilt of the same name; a folder does not. */
export async function readSource(file: string): Promise<Source> {
  if (file === '-') return { name: '<stdin>', text: await readStdin() };
  const isThere = existsSync(file);
  if (isThere && !statSync(file).isDirectory()) return { name: file, path: file, text: readText(file) };
  const text = library[file.replace(/^stilt\//, '')];
  if (text !== undefined) return { name: file, text };
  if (isThere) throw new CliError(`${file} is a folder, and not a stilt’s file`);
  throw new CliError(`there is no file or library stilt \`${file}\``, {
    help: didYouMean(file, [...Object.keys(library), ...neighbours(file)]) ?? '`stilt list` shows the library',
  });
}

function neighbours(file: string): string[] {
  try {
    const names = readdirSync(dirname(file)).filter((name) => STILT_EXTENSION.test(name));
    return basename(file) === file ? names : names.map((name) => join(dirname(file), name));
  } catch {
    return [];
  }
}

/** If the stilt has errors, prints them and throws. */
export async function loadStilt(file: string, limits?: Limits): Promise<Stilt> {
  return compileSource(await readSource(file), limits);
}

export async function compileSource(source: Source, limits?: Limits): Promise<Stilt> {
  try {
    return compile(source.text, { limits });
  } catch (thrown) {
    if (!isStiltError(thrown) || !thrown.diagnostics) throw thrown;
    const errors = thrown.diagnostics.filter(({ severity }) => severity === 'error');
    const { renderDiagnostics } = await import('./diagnostics.ts');
    stderr.write(renderDiagnostics(source, errors, stderr));
    throw new CliError(`${source.name} has ${plural(errors.length, 'error')}`, { exitCode: EXIT.failed });
  }
}
