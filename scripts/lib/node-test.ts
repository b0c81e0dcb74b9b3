import { type BuildFlags, buildPackage, installTarball } from './package.ts';
import { installPackages, run } from './system.mjs';
import { ensureChromium, ensureNode, ensureToolNode } from './toolchain.ts';

/** Builds and installs the package, then hands `args` (flags and files) to Node's test runner. */
export async function nodeTest(args: string[], flags?: BuildFlags): Promise<void> {
  await buildPackage(flags);
  ensureToolNode();
  installPackages('pkg-tests');
  const env = {
    ...process.env,
    STILT_TARBALL: installTarball('pkg-tests'),
    NODE_20_PATH: process.env.NODE_20_PATH ?? ensureNode(20),
    CHROMIUM_PATH: ensureChromium(),
  };
  run('node', ['--test', '--test-timeout=300000', ...args], { env });
}
