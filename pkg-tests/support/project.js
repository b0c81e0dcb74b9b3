import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testsDir } from './programs.js';

/** A user's project in a new folder outside the checkout: a copy of `template`, with the unpacked tarball beside it. */
export function createProject(template, { parent = tmpdir(), installed = true } = {}) {
  const dir = realpathSync(mkdtempSync(join(parent, 'stilt-project-')));
  cpSync(template, dir, { recursive: true });
  if (installed) cpSync(join(testsDir, 'node_modules/stilt'), join(dir, 'node_modules/stilt'), { recursive: true });
  const close = () => rmSync(dir, { recursive: true, force: true });
  return { dir, close, [Symbol.dispose]: close };
}
