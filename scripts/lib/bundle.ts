// js/ to dist/. The `exports` of package.json name the files that this writes.

import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, type Metafile, type Plugin } from 'esbuild';
import { root, run, tool } from './system.mjs';
import { generatedDir } from './wasm.ts';

export const distDir = join(root, 'dist');

/** For each file of dist/: the module under js/ that it exports, and the one under js/entry/ that gives it the wasm. */
type Entries = Record<string, { api: string; loader?: string }>;

const FULL: Entries = {
  index: { api: 'index.ts', loader: 'embedded.ts' },
  editor: { api: 'editor.ts', loader: 'embedded.ts' },
  codemirror: { api: 'codemirror.ts', loader: 'embedded.ts' },
  'workerd-editor': { api: 'editor.ts', loader: 'workerd.ts' },
  'edge-light-editor': { api: 'editor.ts', loader: 'edge-light.ts' },
  slim: { api: 'entry/slim.ts' },
  'slim-editor': { api: 'editor.ts' },
  'slim-codemirror': { api: 'codemirror.ts' },
  error: { api: 'error.ts' },
  library: { api: 'generated/library.ts' },
  testing: { api: 'testing/index.ts' },
  workflows: { api: 'workflows.ts' },
  otel: { api: 'otel.ts' },
};

const EDGE: Entries = {
  workerd: { api: 'index.ts', loader: 'workerd.ts' },
  'edge-light': { api: 'index.ts', loader: 'edge-light.ts' },
};

const COMMON = { absWorkingDir: root, bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' } as const;

export function generateLibrary(): void {
  const folder = join(root, 'stilts');
  const files = readdirSync(folder)
    .filter((name) => name.endsWith('.yaml'))
    .sort();
  const sources = Object.fromEntries(
    files.map((name) => [basename(name, '.yaml'), readFileSync(join(folder, name), 'utf8')]),
  );
  const slugs = Object.keys(sources).map((slug) => JSON.stringify(slug));
  writeFileSync(
    join(generatedDir, 'library.ts'),
    `export type LibrarySlug = ${slugs.join(' | ')};

/** The built-in strategies: the source of each, by its slug. */
export const library: Readonly<Record<LibrarySlug, string> & Record<string, string>> = Object.assign(
  Object.create(null),
  ${JSON.stringify(sources, null, 2)},
);
`,
  );
}

/** Bundles `entries` into `outdir` as one graph, around the wasm and bindings in `wasmDir`. */
async function bundleLibrary(entries: Entries, wasmDir: string, outdir: string): Promise<void> {
  const plugin: Plugin = {
    name: 'stilt',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^entry:/ }, ({ path }) => ({ path: path.slice('entry:'.length), namespace: 'entry' }));
      onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => {
        const { api, loader } = entries[path] ?? {};
        const contents = `${loader ? `import './entry/${loader}';` : ''} export * from './${api}';`;
        return { contents, resolveDir: join(root, 'js') };
      });
      // The edge graph has a core of its own, but every subpath must throw the one StiltError class.
      onResolve({ filter: /^\..*\/error\.ts$/ }, ({ path, resolveDir }) =>
        entries === EDGE && join(resolveDir, path) === join(root, 'js/error.ts')
          ? { path: '../error.js', external: true }
          : null,
      );
      onResolve({ filter: /\/generated\/bindings\.js$/ }, () => ({ path: join(wasmDir, 'bindings.js') }));
      onResolve({ filter: /\/stilt\.wasm\?base64$/ }, () => ({ path: join(wasmDir, 'stilt.wasm') }));
      onResolve({ filter: /^\.\/stilt\.wasm(\?module)?$/ }, ({ path }) => ({ path, external: true }));
    },
  };
  await build({
    ...COMMON,
    entryPoints: Object.fromEntries(Object.keys(entries).map((name) => [name, `entry:${name}`])),
    outdir,
    splitting: true,
    platform: 'neutral',
    packages: 'external',
    external: ['stilt'],
    loader: { '.wasm': 'base64' },
    plugins: [plugin],
  });
  copyFileSync(join(wasmDir, 'stilt.wasm'), join(outdir, 'stilt.wasm'));
}

/** An `import` of one of Node's modules loads all that its getters stand for, such as streams for `node:fs`. */
const lazyBuiltins: Plugin = {
  name: 'builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

/** The command imports the package by its name, as any user does, and carries its other dependencies inside it. */
async function bundleCli(): Promise<void> {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: { cli: 'js/cli/main.ts' },
    outdir: distDir,
    chunkNames: 'cli-[name]-[hash]',
    splitting: true,
    platform: 'node',
    external: ['stilt'],
    // Bundled CommonJS packages require Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule;' },
    plugins: [lazyBuiltins],
    metafile: true,
  });
  writeFileSync(join(distDir, 'cli-licenses.txt'), licenses(metafile));
}

function licenses({ inputs }: Metafile): string {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  return [...folders]
    .map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
      const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      return [
        `${name} ${version} (${license})`,
        ...files.map((file) => readFileSync(join(root, folder, file), 'utf8')),
      ].join('\n\n');
    })
    .join('\n\n');
}

export async function bundle(): Promise<void> {
  await bundleLibrary(FULL, generatedDir, distDir);
  await bundleLibrary(EDGE, join(generatedDir, 'edge'), join(distDir, 'edge'));
  await bundleCli();
  run(tool('tsc'), ['--project', 'tsconfig.build.json']);
  for (const name of ['bindings.d.ts', 'glue.d.ts'])
    copyFileSync(join(generatedDir, name), join(distDir, 'types/generated', name));
}
