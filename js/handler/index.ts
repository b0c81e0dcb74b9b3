// The routes of the HTTP interface.

import { enter } from '../core.ts';
import { StiltError } from '../error.ts';
import { encode, type HostOptions, hostFields } from '../options.ts';
import type { CheckedSource } from '../source.ts';
import { type Doorkeeper, doorkeeper, misconfigured } from './auth.ts';
import { type CompletionJob, complete } from './completion.ts';
import { corsHeaders, isUnaskedPost } from './cors.ts';
import { logFault } from './log.ts';
import type { ExecutionContext, Handler, HandlerOptions, RequestContext } from './options.ts';
import { asStiltError, errorReply, json, refusal } from './replies.ts';
import { SourceCache } from './sources.ts';

const ROUTE = /^\/v1\/(?:stilts|([^/]+)\/([^/]+)(\/chat\/completions|\/models)?)\/?$/;
const MODEL_LIST_TIMEOUT_MS = 5000;

/**
 * Serves stilts to OpenAI clients. The options may be a function of `env`, where Workers keep their secrets; otherwise
 * a mistake in them, or in a stilt, throws here.
 */
export function createHandler<Env = unknown>(
  options: HandlerOptions<Env> | ((env: Env) => HandlerOptions<Env> | Promise<HandlerOptions<Env>>),
): Handler<Env> {
  const sources = new SourceCache();
  const fixed = typeof options === 'function' ? undefined : new Site(options, sources).checked();
  return {
    async fetch(request, env, context) {
      const id = crypto.randomUUID().replaceAll('-', '');
      let site = fixed;
      let response: Response;
      try {
        site ??= new Site(typeof options === 'function' ? await options(env as Env) : options, sources);
        response = await site.answer({ id, request, env: env as Env }, context);
      } catch (thrown) {
        const error = asStiltError(thrown);
        logFault(error);
        const { body, status } = errorReply(error, false);
        response = json(body, status);
      }
      for (const [name, value] of Object.entries({ 'x-request-id': id, ...corsHeaders(site?.options.cors, request) }))
        response.headers.set(name, value);
      return response;
    },
  };
}

type Visit<Env> = Omit<RequestContext<Env>, 'author' | 'slug'>;

/** One set of options. */
class Site<Env> {
  readonly options: HandlerOptions<Env>;
  readonly #sources: SourceCache;
  readonly #admit: Doorkeeper<Env>;

  constructor(options: HandlerOptions<Env>, sources: SourceCache) {
    this.#admit = doorkeeper(options ?? {});
    if (!options.stilts)
      throw misconfigured('`stilts` is required: a map from `author/slug` to a source, or a function.');
    this.options = options;
    this.#sources = sources;
  }

  checked(): this {
    const encoded = encode(this.#fields(this.options));
    enter((core) => core.checkHost(encoded));
    this.#listed();
    return this;
  }

  async answer(visit: Visit<Env>, context: ExecutionContext | undefined): Promise<Response> {
    const { request, env } = visit;
    const route = this.#route(new URL(request.url).pathname);
    if (!route)
      return refusal(404, 'not_found', 'There is no such route. Call POST /v1/{author}/{slug}/chat/completions.');
    if (request.method === 'OPTIONS') return new Response(null, { status: 204 });
    const method = route.action === '/chat/completions' ? 'POST' : 'GET';
    if (request.method !== method) return refusal(405, 'method_not_allowed', `Use ${method} here.`, { allow: method });

    const admission = await this.#admit(request, env);
    // A copy, since the headers of a response from elsewhere may be read-only.
    if (admission instanceof Response) return new Response(admission.body, admission);
    const { host, hasCallersKey } = admission;
    const fields = this.#fields(host);
    const { author, slug } = route;
    if (!author) return this.#list(encode(fields));
    if (method === 'POST') {
      if (isUnaskedPost(request))
        return refusal(415, 'unsupported_media_type', 'Send `Content-Type: application/json`.');
      return this.#complete({ ...visit, author, slug }, { host, hasCallersKey, fields }, context);
    }
    const source = await this.#find(author, slug, env);
    if (!source) return noSuchStilt();
    const encoded = encode(fields);
    if (route.action) return listModels(source, encoded, author, host);
    return json(source.enter((core, key) => core.describe(key, encoded, author, slug)));
  }

  #route(path: string): { author: string; slug: string; action?: string } | undefined {
    const base = `/${this.options.basePath ?? ''}/`.replace(/\/+/g, '/').slice(0, -1);
    const match = path.startsWith(base) ? ROUTE.exec(path.slice(base.length)) : null;
    if (!match) return undefined;
    try {
      const [author = '', slug = ''] = [match[1], match[2]].map((name) => decodeURIComponent(name ?? ''));
      // A resolver may make a file's path of these.
      return [author, slug].some((name) => /^\.|[/\\\p{Cc}]/u.test(name))
        ? undefined
        : { author, slug, action: match[3] };
    } catch {
      return undefined;
    }
  }

  async #complete(
    visit: RequestContext<Env>,
    job: Pick<CompletionJob, 'host' | 'hasCallersKey' | 'fields'>,
    context: ExecutionContext | undefined,
  ): Promise<Response> {
    const { onEvent, onResult } = this.options;
    const report: CompletionJob['report'] = (ending) => {
      if (!onResult) return 'error' in ending ? logFault(ending.error) : undefined;
      const heard = (async () => onResult({ ...visit, ...ending }))().catch((thrown) => logFault(asStiltError(thrown)));
      context?.waitUntil?.(heard);
    };
    try {
      const source = await this.#find(visit.author, visit.slug, visit.env);
      if (!source) return noSuchStilt();
      job.fields.requestId = visit.id;
      return await complete({
        ...job,
        source,
        request: visit.request,
        report,
        onEvent: onEvent && ((event) => onEvent(event, visit)),
      });
    } catch (thrown) {
      const error = asStiltError(thrown);
      report({ error });
      const { body, status } = errorReply(error, job.hasCallersKey);
      return json(body, status);
    }
  }

  #fields(host: HostOptions): Record<string, unknown> {
    const { models, extraParams } = this.options;
    return { ...hostFields(host), models, extraParams };
  }

  async #find(author: string, slug: string, env: Env): Promise<CheckedSource | undefined> {
    const { stilts } = this.options;
    const source = typeof stilts === 'function' ? await stilts(author, slug, env) : stilts[`${author}/${slug}`];
    return source === undefined || source === null ? undefined : this.#check(`${author}/${slug}`, source);
  }

  #check(name: string, source: string | object): CheckedSource {
    try {
      return this.#sources.get(source, this.options);
    } catch (thrown) {
      const { code, message, diagnostics } = asStiltError(thrown);
      throw new StiltError({ code, message: `${name}: ${message}`, diagnostics });
    }
  }

  #listed(): { author: string; slug: string; source: CheckedSource }[] | undefined {
    const { stilts } = this.options;
    if (typeof stilts === 'function') return undefined;
    return Object.entries(stilts).map(([name, source]) => {
      const [author, slug, more] = name.split('/');
      if (!author || !slug || more !== undefined)
        throw misconfigured(`The key "${name}" in \`stilts\` must have the form author/slug.`);
      return { author, slug, source: this.#check(name, source) };
    });
  }

  #list(encoded: string): Response {
    const described = this.#listed()?.map(({ author, slug, source }) =>
      source.enter((core, key) => core.describe(key, encoded, author, slug)),
    );
    return described
      ? json(`{"object":"list","data":[${described.join(',')}]}`)
      : refusal(404, 'not_found', 'This server does not list its stilts.');
  }
}

function noSuchStilt(): Response {
  return refusal(404, 'stilt_not_found', 'There is no such stilt.');
}

async function listModels(source: CheckedSource, encoded: string, owner: string, host: HostOptions): Promise<Response> {
  const { fetch = globalThis.fetch } = host;
  const asked: [string, Record<string, string>][] = JSON.parse(
    source.enter((core, key) => core.modelSources(key, encoded)),
  );
  const ask = async ([url, headers]: (typeof asked)[number]): Promise<string> => {
    const signal = AbortSignal.timeout(MODEL_LIST_TIMEOUT_MS);
    return (await fetch(url, { headers, signal, redirect: 'manual' })).text();
  };
  // Not every provider has the route; one that fails lists nothing.
  const lists = await Promise.all(asked.map((provider) => ask(provider).catch(() => '')));
  return json(source.enter((core, key) => core.modelList(key, encoded, owner, lists)));
}
