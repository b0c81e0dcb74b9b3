// Studio's own files, from the package.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join, sep } from 'node:path';
import { CliError } from '../errors.ts';

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.json': 'application/json',
  '.wasm': 'application/wasm',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.ico': 'image/x-icon',
  '.woff2': 'font/woff2',
  '.md': 'text/plain; charset=utf-8',
};

export const SECURITY_HEADERS = {
  // CodeMirror adds its styles to the page, and the settings panel takes any provider.
  'content-security-policy':
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src http: https:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** By the path of their URL. A request only ever looks a name up here, so it cannot reach another file. */
export function loadSite(): Map<string, { body: Uint8Array<ArrayBuffer> | string; type: string }> {
  const folder = join(import.meta.dirname, 'studio');
  if (!existsSync(join(folder, 'index.html')))
    throw new CliError('this build of stilt has no Studio', { help: 'build it with `npm run build`' });
  const site: ReturnType<typeof loadSite> = new Map();
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const type = CONTENT_TYPES[extname(name)];
    if (!type) continue;
    const bytes = readFileSync(join(folder, name));
    const isPage = name === 'index.html';
    const file = {
      type,
      body: isPage ? String(bytes).replace('</head>', '<meta name="stilt-local">\n</head>') : bytes,
    };
    site.set(`/${name.replaceAll(sep, '/')}`, file);
    if (isPage) site.set('/', file);
  }
  return site;
}
