import { join } from 'node:path';
import { edgeSize } from '../../scripts/lib/edge-size.ts';
import { againstFirst, kb, printTable } from '../lib/report.ts';
import { CONTESTANTS } from '../peers/index.ts';

export async function report(): Promise<void> {
  // Mastra imports Node's modules by their bare names, which this bundle, made without polyfills, cannot resolve.
  const names = CONTESTANTS.filter((name) => name !== 'mastra');
  const sizes: number[] = [];
  for (const name of names) {
    const { js, wasm } = await edgeSize(
      `export { default } from './${name}.ts'`,
      join(import.meta.dirname, '../peers'),
    );
    sizes.push(js + wasm);
  }
  printTable('Edge bundle, minified and gzipped, with any wasm', [names, againstFirst(sizes, kb)]);
}
