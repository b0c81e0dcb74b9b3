// Usage: npm run bench -- [--smoke] [--quick] [SUITE...]

import { parseArgs } from 'node:util';
import { BUILD_FLAGS, buildPackage, installTarball } from './lib/package.ts';
import { installPackages, run } from './lib/system.mjs';
import { ensureChromium, ensureToolNode } from './lib/toolchain.ts';

const { values, positionals } = parseArgs({
  options: { ...BUILD_FLAGS, smoke: { type: 'boolean' } },
  allowPositionals: true,
});
await buildPackage(values);
ensureToolNode();
// workerd and Chromium are started by the helpers of pkg-tests/.
for (const folder of ['bench', 'pkg-tests']) {
  installPackages(folder);
  installTarball(folder);
}
const env = { ...process.env, CHROMIUM_PATH: ensureChromium(), BENCH_SMOKE: values.smoke ? '1' : '' };
run('node', ['bench/main.ts', ...positionals], { env });
