import { parseArgs } from 'node:util';
import { BUILD_FLAGS, buildPackage, installTarball } from './package.ts';
import { installPackages, run } from './system.mjs';
import { ensureChromium, ensureNode, ensureToolNode } from './toolchain.ts';

/**
 * Builds and installs the package, then runs Node's test runner on the files named on the command line, or else on
 * `defaultFiles`. Takes the build's flags and `--test-name-pattern`.
 */
export async function nodeTest(defaultFiles: string): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { ...BUILD_FLAGS, 'test-name-pattern': { type: 'string' } },
    allowPositionals: true,
  });
  await buildPackage(values);
  ensureToolNode();
  installPackages('pkg-tests');
  const env = {
    ...process.env,
    STILT_TARBALL: installTarball('pkg-tests'),
    NODE_20_PATH: process.env.NODE_20_PATH ?? ensureNode(20),
    CHROMIUM_PATH: ensureChromium(),
  };
  const pattern = values['test-name-pattern'];
  const flags = ['--test-timeout=600000', ...(pattern ? [`--test-name-pattern=${pattern}`] : [])];
  run('node', ['--test', ...flags, ...(positionals.length > 0 ? positionals : [defaultFiles])], { env });
}
