import { StiltError } from '../error.ts';
import type { HostOptions, ProviderOptions } from '../options.ts';
import type { HandlerOptions } from './options.ts';
import { refusal } from './replies.ts';

/** The host's options to run with, or the reply to a caller who may not. */
export type Admission = { host: HostOptions; hasCallersKey: boolean } | Response;

export type Doorkeeper<Env> = (request: Request, env: Env) => Admission | Promise<Admission>;

/** Throws for a set-up that leaves in doubt who may call. */
export function doorkeeper<Env>(options: HandlerOptions<Env>): Doorkeeper<Env> {
  const { auth } = options;
  const admitted = { host: options, hasCallersKey: false };
  if (auth === 'none') return () => admitted;
  if (typeof auth === 'function') {
    return async (request, env) => {
      const verdict = await auth(request, env);
      if (verdict instanceof Response) return verdict;
      return verdict === true ? admitted : unauthorized();
    };
  }
  if (auth === 'passthrough' || (typeof auth === 'object' && auth && 'passthrough' in auth)) {
    const withKey = passthrough(options, auth === 'passthrough' ? undefined : auth.passthrough);
    return (request) => {
      const key = bearerToken(request);
      return key ? { host: withKey(key), hasCallersKey: true } : unauthorized();
    };
  }
  if (!Array.isArray(auth?.keys))
    throw misconfigured("`auth` is required: { keys: [...] }, a function, 'passthrough' or 'none'.");
  const keys = auth.keys.flatMap((key: unknown) => (typeof key === 'string' && key.trim()) || []);
  if (keys.length === 0) throw misconfigured('`auth.keys` holds no key. Is its secret set?');
  return (request) => {
    const given = bearerToken(request) ?? '';
    // Every key is compared, so the time shows nothing of which matched, or how far.
    return keys.filter((key) => isSame(given, key)).length > 0 ? admitted : unauthorized();
  };
}

function passthrough(options: HostOptions, name: string | undefined): (apiKey: string) => HostOptions {
  const { providers = {}, baseURL } = options;
  const names = Object.keys(providers);
  if (name === undefined && names.length === 0) {
    if (!baseURL)
      throw misconfigured("With `auth: 'passthrough'`, set `baseURL` to the provider that callers' keys go to.");
    return (apiKey) => ({ ...options, apiKey });
  }
  const chosen = name ?? (names.length === 1 && !baseURL ? names[0] : undefined);
  if (chosen === undefined || !names.includes(chosen)) {
    throw misconfigured(
      `Name the one provider that callers' keys go to: \`auth: { passthrough: '${names[0] ?? 'name'}' }\`.`,
    );
  }
  return (apiKey) => {
    const provider: ProviderOptions = { ...providers[chosen], apiKey };
    return { ...options, baseURL: undefined, apiKey: undefined, providers: { [chosen]: provider } };
  };
}

function bearerToken(request: Request): string | undefined {
  return /^Bearer +([!-~]+) *$/i.exec(request.headers.get('authorization') ?? '')?.[1];
}

/** Its time depends only on the length of `given`. */
function isSame(given: string, key: string): boolean {
  let difference = given.length ^ key.length;
  for (let index = 0; index < given.length; index++)
    difference |= given.charCodeAt(index) ^ key.charCodeAt(index % key.length);
  return difference === 0;
}

function unauthorized(): Response {
  return refusal(401, 'invalid_api_key', 'Send a valid key in the header `Authorization: Bearer KEY`.', {
    'www-authenticate': 'Bearer',
  });
}

export function misconfigured(message: string): StiltError {
  return new StiltError({ code: 'invalid_request', message });
}
