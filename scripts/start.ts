// `npm start`: builds, shows one run on the simulated model, then starts Studio. Arguments go to `stilt studio`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasProvider } from '../js/cli/provider.ts';
import { distDir } from './lib/bundle.ts';
import { buildPackage } from './lib/package.ts';
import { announce, cacheDir } from './lib/system.mjs';

const QUESTION = 'How should a team of four cut its build time in half?';

/** Ends the script if the command fails or is stopped. */
async function stilt(args: string[]): Promise<void> {
  // An empty folder, so that Studio does not offer the checkout's own files for editing.
  const cwd = join(cacheDir, 'empty');
  mkdirSync(cwd, { recursive: true });
  const child = spawn(process.execPath, [join(distDir, 'cli.js'), ...args], { cwd, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, 'exit');
  if (code !== 0 || child.killed) process.exit(code ?? 1);
}

const args = process.argv.slice(2);
await buildPackage({ quick: args.includes('--quick'), studio: true });

announce(`stilt run gated-tot '${QUESTION}' --simulate`);
await stilt(['run', 'gated-tot', QUESTION, '--simulate']);

const studio = ['studio', ...args.filter((arg) => arg !== '--quick'), ...(hasProvider() ? [] : ['--simulate'])];
console.error();
announce(`stilt ${studio.join(' ')}`);
await stilt(studio);
