// The provider in the environment, for a page that must never see its key.

import { ReadableStream as NodeStream } from 'node:stream/web';
import type { ProviderOptions } from 'stilt';
import { refusal } from '../server/guard.ts';

const PASSED_HEADERS = ['retry-after', 'retry-after-ms', 'x-should-retry'];
/** A shorter key is a placeholder, and hiding it would garble messages. */
const SHORTEST_SECRET = 6;
/** A shorter key may be a word, such as `ollama`, that a model is free to write. */
const SHORTEST_RANDOM_SECRET = 20;

const asStream = (chunks: AsyncIterable<Buffer>) => NodeStream.from(chunks) as ReadableStream;

export type Proxy = (request: Request, path: string) => Promise<Response>;

export function createProxy({ baseURL = '', apiKey = '' }: ProviderOptions): Proxy {
  const base = new URL(baseURL);
  const basePath = base.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
  const secrets = [apiKey, ...base.searchParams.values()]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret),
      JSON.stringify(secret).slice(1, -1).replaceAll('/', '\\/'),
    ]);
  const redact = (text: string, isError: boolean): string =>
    secrets
      .filter((secret) => isError || secret.length >= SHORTEST_RANDOM_SECRET || /error"? *:/.test(text))
      .reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);

  return async (request, path) => {
    try {
      const response = await fetch(Object.assign(new URL(base), { pathname: basePath + path }), {
        method: request.method,
        headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: request.method === 'POST' ? await request.arrayBuffer() : undefined,
        signal: request.signal,
        redirect: 'error',
      });
      const { status, ok, body } = response;
      if (status === 401) {
        await body?.cancel();
        // Its own text quotes the key with some characters starred out, which no search would find.
        return refusal(status, 'invalid_api_key', 'The provider refused the key in OPENAI_API_KEY.');
      }
      const isStream = ok && response.headers.get('content-type')?.startsWith('text/event-stream');
      const headers = new Headers([...response.headers].filter(([name]) => PASSED_HEADERS.includes(name)));
      headers.set('content-type', isStream ? 'text/event-stream; charset=utf-8' : 'application/json');
      const passed =
        body &&
        (isStream ? asStream(mapLines(body, (lines) => redact(lines, false))) : redact(await response.text(), !ok));
      return new Response(passed, { status, headers });
    } catch (thrown) {
      const { message, cause } = thrown as Error & { cause?: { code?: string; message?: string } };
      const reason = redact(cause?.message || cause?.code || message, true);
      return refusal(502, 'provider_unreachable', `The provider at ${base.host} could not be reached: ${reason}`);
    }
  };
}

/** Whole lines only, since a key may be split between two reads. */
async function* mapLines(
  body: ReadableStream<Uint8Array<ArrayBuffer>>,
  map: (lines: string) => string,
): AsyncGenerator<Buffer> {
  let unfinished = '';
  try {
    for await (const text of body.pipeThrough(new TextDecoderStream())) {
      const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
      if (end > 0) yield Buffer.from(map(unfinished + text.slice(0, end)));
      unfinished = (end > 0 ? '' : unfinished) + text.slice(end);
    }
    yield Buffer.from(map(unfinished));
  } catch {
    yield Buffer.from(
      `\ndata: ${await refusal(502, 'provider_unreachable', 'The provider’s stream was cut.').text()}\n\n`,
    );
  }
}
