import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { convertV4MiniflareOptions, Miniflare } from 'miniflare';
import { execute, OFFLINE, tool } from './programs.js';

Object.assign(process.env, OFFLINE);
const { unstable_getMiniflareWorkerOptions } = await import('wrangler');

/** Has wrangler bundle the project in `dir` as it would for a deploy. Gives the modules, the entry first. */
export async function bundleWorker(dir, args = []) {
  const outdir = join(dir, '.wrangler/bundle');
  rmSync(outdir, { recursive: true, force: true });
  await execute(tool('wrangler'), ['deploy', ...args, '--dry-run', '--outdir', outdir], { cwd: dir });
  const names = readdirSync(outdir);
  const modules = (type, pattern) =>
    names.filter((name) => pattern.test(name)).map((name) => ({ type, path: join(outdir, name) }));
  return {
    modulesRoot: outdir,
    modules: [...modules('ESModule', /\.js$/), ...modules('CompiledWasm', /\.wasm$/), ...modules('Text', /\.yaml$/)],
  };
}

/** Runs the project in `dir` on workerd, with the settings of its wrangler config and `vars` as its secrets. */
export async function startWorker(dir, { config = 'wrangler.toml', main, vars } = {}) {
  const bundle = await bundleWorker(dir, [...(main ? [main] : []), '--config', config]);
  const { modulesRules: _, ...options } = unstable_getMiniflareWorkerOptions(join(dir, config)).workerOptions;
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      ...options,
      ...bundle,
      bindings: { ...options.bindings, ...vars },
      cf: false,
      host: '127.0.0.1',
      // No proxy in between, so that the Worker sees a client leave.
      unsafeDirectSockets: [{ host: '127.0.0.1' }],
    }),
  );
  const close = () => miniflare.dispose();
  return {
    url: (await miniflare.unsafeGetDirectURL()).origin,
    miniflare,
    ...bundle,
    close,
    [Symbol.asyncDispose]: close,
  };
}
