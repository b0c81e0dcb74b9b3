import { run } from './lib/system.mjs';
import { ensureRust } from './lib/toolchain.ts';
import { settings } from './lib/wasm.ts';

ensureRust(settings.target);
run('cargo', ['test', '--all-features', '--quiet']);
await import('./test-js.ts');
