import { buildPackage, installTarball } from './lib/package.ts';
import { installPackages, run, tool } from './lib/system.mjs';
import { ensureRust } from './lib/toolchain.ts';
import { settings } from './lib/wasm.ts';

const clippy = (flags: string[]) => run('cargo', ['clippy', '--quiet', ...flags, '--', '--deny', 'warnings']);

ensureRust(settings.target);
run('cargo', ['fmt', '--all', '--check']);
clippy(['--workspace', '--all-targets', '--all-features']);
for (const { cargo } of Object.values(settings.builds)) clippy(['--target', settings.target, ...cargo]);

run(tool('biome'), ['ci', '--error-on-warnings']);

// The source imports the declarations of the bindings, which the build writes.
await buildPackage();
installPackages('bench');
installTarball('bench');
for (const project of ['.', 'www', 'bench']) run(tool('tsc'), ['--project', project]);
