// The routes under /local, by which Studio's page reaches the folder and the provider.

import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Limits } from 'stilt';
import { CliError } from '../errors.ts';
import { readText, replaceFile } from '../files.ts';
import type { Provider } from '../provider.ts';
import type { StiltFolder } from '../server/folder.ts';
import { refusal } from '../server/guard.ts';
import { createProxy } from './proxy.ts';

const PROXY = '/local/v1';
const FILES = '/local/stilts/';
const MOST_SAVED_BYTES = 16 * 2 ** 20;

/** Any folder may be served at this address, and the page must keep what it stores for each apart. */
const idOf = ({ path }: StiltFolder): string =>
  createHash('sha256').update(realpathSync.native(path)).digest('hex').slice(0, 16);

/** JSON has no Infinity. */
const asJson = (limits: Limits): Limits =>
  Object.fromEntries(Object.entries(limits).map(([name, most]) => [name, Math.min(most, Number.MAX_SAFE_INTEGER)]));

export function localRoutes(
  folder: StiltFolder,
  provider: Provider | undefined,
  limits: Limits,
): (request: Request) => Promise<Response> {
  // The page has a simulated model of its own.
  const real = provider?.isSimulated ? undefined : provider;
  const proxy = real && createProxy(real.host);
  const folderId = idOf(folder);
  return async (request) => {
    const { pathname } = new URL(request.url);
    const route = `${request.method} ${pathname}`;
    if (route === 'GET /local/session') {
      const described = real ? { baseURL: PROXY, model: real.model, label: real.label } : null;
      return Response.json({
        folder: folderId,
        provider: described,
        limits: asJson(limits),
        stilts: await folder.files(),
      });
    }
    if (route === `POST ${PROXY}/chat/completions` || route === `GET ${PROXY}/models`)
      return proxy ? proxy(request, pathname.slice(PROXY.length)) : noProvider();
    const files = `${FILES}${folderId}/`;
    if (route.startsWith(`PUT ${files}`)) return save(folder, pathname.slice(files.length), request);
    if (route.startsWith(`PUT ${FILES}`)) return refusal(404, 'folder_not_served', 'Another folder is served here.');
    return refusal(404, 'not_found', 'There is no such route.');
  };
}

export function noProvider(): Response {
  const help = 'Set OPENAI_API_KEY or OPENAI_BASE_URL, or start `stilt studio` with --simulate.';
  const response = refusal(503, 'no_provider', `No provider is configured. ${help}`);
  response.headers.set('x-should-retry', 'false');
  return response;
}

function decodePath(encoded: string): string | undefined {
  try {
    return decodeURIComponent(encoded);
  } catch {
    return undefined;
  }
}

async function save(folder: StiltFolder, encodedPath: string, request: Request): Promise<Response> {
  if (Number(request.headers.get('content-length')) > MOST_SAVED_BYTES)
    return refusal(413, 'too_large', 'That is too large for a stilt.');
  const { source, previous } = Object(await request.json().catch(() => undefined));
  if (typeof source !== 'string' || typeof previous !== 'string')
    return refusal(400, 'invalid_request', 'Send JSON with the strings `source` and `previous`.');
  const wanted = decodePath(encodedPath);
  const file = (await folder.files()).find(({ path }) => path === wanted);
  if (!file) return refusal(404, 'stilt_not_found', `There is no stilt ${wanted ?? encodedPath} in the folder.`);
  try {
    // Nothing is awaited between the read and the write, so of two saves at once one gets the conflict.
    const path = join(folder.path, file.path);
    const onDisk = readText(path);
    if (onDisk !== previous) return Response.json({ source: onDisk }, { status: 409 });
    replaceFile(path, source);
  } catch (thrown) {
    if (!(thrown instanceof CliError)) throw thrown;
    return refusal(500, 'not_saved', thrown.message);
  }
  await folder.refresh();
  return Response.json({ source });
}
