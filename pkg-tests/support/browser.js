import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';

/** Headless Chromium, through Playwright. Declare it with `await using`, or call `close()`. */
export const launchBrowser = () => chromium.launch({ executablePath: process.env.CHROMIUM_PATH });

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** Serves the files of `folder` on loopback, each with `headers`. */
export async function serveFolder(folder, headers = {}) {
  const server = createServer(async (request, response) => {
    const file = join(folder, new URL(request.url, 'http://localhost').pathname.replace(/\/$/, '/index.html'));
    const body = await readFile(file).catch(() => undefined);
    response
      .writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(file)] ?? 'text/plain', ...headers })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close, [Symbol.dispose]: close };
}

/** Opens `url` and gives what the page resolves `globalThis.report` to. An uncaught error in the page rejects. */
export async function pageReport(browser, url) {
  await using page = await browser.newPage();
  const crashed = new Promise((_, reject) => page.on('pageerror', reject));
  const report = async () => {
    await page.goto(url);
    await page.waitForFunction(() => 'report' in globalThis);
    return page.evaluate(() => globalThis.report);
  };
  return await Promise.race([report(), crashed]);
}
