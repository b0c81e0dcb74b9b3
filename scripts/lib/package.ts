// The whole package: built, packed, and installed where tests and benchmarks import it from.

import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, distDir, generateLibrary } from './bundle.ts';
import { announce, fail, hashFiles, probe, root, run, tool, unlessFresh } from './system.mjs';
import { buildWasm } from './wasm.ts';

export interface BuildFlags {
  /** One barely optimised wasm, and no Studio unless `studio` is set. */
  quick?: boolean;
  studio?: boolean;
}

export const BUILD_FLAGS = { quick: { type: 'boolean' }, studio: { type: 'boolean' } } as const;

const INPUTS = ['js', 'stilts', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.build.json'];

export async function buildPackage({ quick = false, studio = !quick }: BuildFlags = {}): Promise<void> {
  buildWasm(quick);
  generateLibrary();
  await unlessFresh(join(distDir, '.stamp'), hashFiles(studio ? [...INPUTS, 'www'] : INPUTS), async () => {
    announce('Bundling dist/');
    rmSync(distDir, { recursive: true, force: true });
    await bundle();
    if (studio) {
      const output = ['--outDir', join(distDir, 'studio'), '--emptyOutDir', '--logLevel', 'warn'];
      run(tool('vite'), ['build', ...output], { cwd: join(root, 'www') });
    }
  });
}

/** Packs the current build and unpacks it into the node_modules of `folder`. Returns the path of the tarball. */
export function installTarball(folder: string): string {
  const packed = join(root, folder, 'node_modules/.tarball');
  const installed = join(root, folder, 'node_modules/stilt');
  const tarball = () => join(packed, readdirSync(packed)[0] ?? '');
  unlessFresh(join(installed, '.stamp'), hashFiles(['dist', 'schema.json', 'package.json']), () => {
    for (const path of [packed, installed]) {
      rmSync(path, { recursive: true, force: true });
      mkdirSync(path, { recursive: true });
    }
    probe('npm', ['pack', '--ignore-scripts', '--pack-destination', packed]) ?? fail('`npm pack` failed');
    run('tar', ['-xzf', tarball(), '-C', installed, '--strip-components=1']);
  });
  return tarball();
}
