// Starts the packed package's `stilt studio` on a folder.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { dist } from './support.js';

export const KEY = 'sk-test-0123456789abcdefghij';

export async function temporaryFolder(t, files = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'stilt-studio-'));
  t.after(() => rm(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return folder;
}

/** With no `provider`, the command has none. */
export async function startCommand(t, folder, { provider, port = '0', model = 'test-model', flags = [] } = {}) {
  const env = provider ? { OPENAI_BASE_URL: provider.baseURL, OPENAI_API_KEY: KEY } : {};
  const args = [join(dist, 'cli.js'), 'studio', folder, '--port', port, '--model', model, ...flags];
  const command = spawn(process.execPath, args, { env });
  const exited = once(command, 'exit');
  const stop = () => {
    command.kill('SIGKILL');
    return exited;
  };
  // Not `t.after`, which is skipped once an earlier hook has failed.
  t.signal.addEventListener('abort', stop);
  const [line] = await once(createInterface(command.stdout), 'line');
  const url = line.match(/http:[^\s,]+/)[0];
  return { url, port: new URL(url).port, stop };
}
