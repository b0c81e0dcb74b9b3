import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';
import { pageReport, serveFolder } from './browser.js';

/** Makes `script` the whole of the project's index.html. */
export function writePage(dir, script) {
  writeFileSync(
    join(dir, 'index.html'),
    `<!doctype html><meta charset="utf-8"><script type="module" src="./${script}"></script>`,
  );
}

/** Builds the page with Vite and no config. Gives the output folder. */
export async function viteBuild(dir, script) {
  writePage(dir, script);
  await build({ root: dir, configFile: false, logLevel: 'error' });
  return join(dir, 'dist');
}

export async function folderReport(browser, folder, headers) {
  using site = await serveFolder(folder, headers);
  return await pageReport(browser, site.url);
}
