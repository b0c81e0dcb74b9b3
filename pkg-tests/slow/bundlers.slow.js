import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { createServer } from 'vite';
import webpack from 'webpack';
import { launchBrowser, pageReport } from '../support/browser.js';
import { folderReport, writePage } from '../support/pages.js';
import { execute, startServer } from '../support/programs.js';
import { assertReport, startScenario } from '../support/scenario.js';

const browser = await launchBrowser();
after(() => browser.close());

test("Vite's dev server", async () => {
  using project = await startScenario();
  writePage(project.dir, 'page.js');
  const server = await createServer({
    root: project.dir,
    configFile: false,
    logLevel: 'error',
    server: { host: '127.0.0.1' },
  });
  try {
    await server.listen();
    assertReport(await pageReport(browser, server.resolvedUrls.local[0]));
  } finally {
    await server.close();
  }
});

test('webpack', async () => {
  using project = await startScenario();
  const output = { path: join(project.dir, 'dist') };
  const stats = await promisify(webpack)({
    mode: 'production',
    context: project.dir,
    entry: './page.js',
    output,
    performance: false,
  });
  assert.ok(!stats.hasErrors() && !stats.hasWarnings(), stats.toString());
  writePage(output.path, 'main.js');
  assertReport(await folderReport(browser, output.path));
});

test('esbuild, into one file for Node', async () => {
  using project = await startScenario();
  await build({
    absWorkingDir: project.dir,
    entryPoints: ['print.cjs'],
    outfile: 'bundle.cjs',
    bundle: true,
    platform: 'node',
  });
  rmSync(join(project.dir, 'node_modules'), { recursive: true });
  assertReport(JSON.parse(await execute(process.execPath, ['bundle.cjs'], { cwd: project.dir })));
});

test('Next.js', async (t) => {
  // Turbopack follows no link out of its root, so this project stands under the folder where Next.js is installed.
  using project = await startScenario({ parent: import.meta.dirname });
  // Or the checkout's tsconfig.json would send `stilt` to the source.
  writeFileSync(join(project.dir, 'jsconfig.json'), '{}');
  const next = join(import.meta.dirname, 'node_modules/.bin/next');
  const options = { cwd: join(project.dir, 'next') };
  await execute(next, ['build'], options);
  await using server = await startServer(next, ['start', '--hostname', '127.0.0.1', '--port', '0'], options);
  const route = async (path) => {
    const response = await fetch(server.url + path, { method: 'POST' });
    const text = await response.text();
    assert.ok(response.ok, server.output());
    return JSON.parse(text);
  };

  await t.test('a client component', async () => {
    assert.match(await (await fetch(server.url)).text(), /<p>error<\/p>/);
    assertReport(await pageReport(browser, server.url));
  });
  await t.test('a route', async () => assertReport(await route('/api')));
  await t.test('an edge route', async () => assertReport(await route('/edge')));
});
