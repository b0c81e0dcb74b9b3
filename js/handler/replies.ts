import { enter } from '../core.ts';
import { describeThrown, StiltError } from '../error.ts';
import type { ErrorReply } from '../generated/types.ts';

export function json(body: BodyInit, status = 200, headers?: Record<string, string>): Response {
  return new Response(body, { status, headers: { 'content-type': 'application/json', ...headers } });
}

export function refusal(status: number, code: string, message: string, headers?: Record<string, string>): Response {
  return json(
    enter((core) => core.errorBody(status, code, message)),
    status,
    headers,
  );
}

export function asStiltError(thrown: unknown): StiltError {
  return thrown instanceof StiltError
    ? thrown
    : new StiltError({ code: 'internal', message: describeThrown(thrown), cause: thrown });
}

/** What the caller may know of `error`. */
export function errorReply(error: StiltError, hasCallersKey: boolean): ErrorReply {
  const { code, message, param, limit, status, providerCode } = error;
  const failure = JSON.stringify({ code, message, param, limit, status, providerCode });
  return JSON.parse(enter((core) => core.failureReply(failure, hasCallersKey)));
}
