import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { CliError, fileError } from './errors.ts';

/** A byte order mark is kept, so that a file that is written back keeps it. */
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function decode(bytes: Uint8Array, name: string): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new CliError(`${name} is not UTF-8 text`, { help: 'save it with the encoding UTF-8' });
  }
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (thrown) {
    throw fileError('read', path, thrown);
  }
}

export function readText(path: string): string {
  return decode(readBytes(path), path);
}

let hasReadStdin = false;

export async function readStdin(): Promise<string> {
  if (hasReadStdin) throw new CliError('standard input is asked for twice, and can be read only once');
  hasReadStdin = true;
  return decode(await buffer(process.stdin), 'standard input');
}

/** What a file says, without what its editor added: a byte order mark, CRLF and white space at the end. */
export function asMessage(text: string): string {
  return text
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n')
    .trimEnd();
}

/** Whatever happens, `path` holds its old text or `text`. A link is followed, and the mode is kept unless given. */
export function replaceFile(path: string, text: string, mode?: number): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const temporary = join(dirname(target), `.${basename(target).slice(0, 40)}.${randomUUID()}.tmp`);
  try {
    const finalMode = mode ?? statSync(target, { throwIfNoEntry: false })?.mode;
    writeFileSync(temporary, text, { flag: 'wx', flush: true, mode: finalMode });
    if (finalMode !== undefined) chmodSync(temporary, finalMode);
    renameSync(temporary, target);
  } catch (thrown) {
    if (existsSync(temporary)) rmSync(temporary);
    throw fileError('write', path, thrown);
  }
}
