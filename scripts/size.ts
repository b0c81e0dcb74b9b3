import { edgeSize } from './lib/edge-size.ts';
import { buildPackage } from './lib/package.ts';
import { fail, root } from './lib/system.mjs';
import { settings } from './lib/wasm.ts';

await buildPackage();
const { js, wasm } = await edgeSize("export * from 'stilt'", root);
const budget = settings.budget['edge-gzip-kb'];
const kb = (bytes: number) => `${(bytes / 1000).toFixed(1)} KB`;
console.log(`Edge bundle, gzipped: ${kb(js + wasm)} (wasm ${kb(wasm)}, JavaScript ${kb(js)}) of ${budget} KB`);
if (js + wasm >= budget * 1000) fail('the edge bundle is over the budget in wasm-pack.toml');
