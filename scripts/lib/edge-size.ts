import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

/** The gzipped bytes of what a Worker uploads for the module `contents`, whose imports resolve from `resolveDir`. */
export async function edgeSize(contents: string, resolveDir: string): Promise<{ js: number; wasm: number }> {
  const wasmFiles = new Set<string>();
  const { outputFiles } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    minify: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    external: ['node:*'],
    tsconfigRaw: {},
    write: false,
    logLevel: 'silent',
    plugins: [
      {
        name: 'wasm',
        setup: ({ onResolve }) =>
          onResolve({ filter: /\.wasm$/ }, ({ path, resolveDir }) => {
            wasmFiles.add(join(resolveDir, path));
            return { path, external: true };
          }),
      },
    ],
  });
  const gzipped = (files: Uint8Array[]) => files.reduce((sum, bytes) => sum + gzipSync(bytes).length, 0);
  return {
    js: gzipped(outputFiles.map((file) => file.contents)),
    wasm: gzipped([...wasmFiles].map((file) => readFileSync(file))),
  };
}
