// `POST .../chat/completions`: one run, as a reply or as a stream.

import { enter } from '../core.ts';
import { StiltError } from '../error.ts';
import { Execution, type ExecutionOptions } from '../execution.ts';
import { encode, type RunResult } from '../options.ts';
import { Outlet } from './outlet.ts';
import { asStiltError, errorReply, json } from './replies.ts';

export interface CompletionJob extends Pick<ExecutionOptions, 'source' | 'host' | 'fields' | 'onEvent'> {
  request: Request;
  hasCallersKey: boolean;
  /** Hears how the run ended. */
  report(ending: { result: RunResult } | { error: StiltError }): void;
}

/** Throws if the request is refused before its run starts. */
export async function complete({ request, hasCallersKey, report, ...job }: CompletionJob): Promise<Response> {
  const body = await readBody(request, job.fields);
  let outlet: Outlet | undefined;
  let completion: BodyInit = '';
  const execution = new Execution({
    ...job,
    body,
    signal: request.signal,
    write(reply) {
      if (outlet) outlet.write(reply);
      else completion = reply;
    },
    backPressure: () => outlet?.backPressure,
  });
  const ended = execution.result.then(
    (result) => report({ result }),
    (thrown: unknown) => {
      const error = asStiltError(thrown);
      report({ error });
      return { error, ...errorReply(error, hasCallersKey) };
    },
  );

  if (!execution.isStreamed) {
    execution.start();
    const failed = await ended;
    if (!failed) return json(completion);
    // A client's retry would pay for the whole stilt again.
    return json(failed.body, failed.status, isWorthRetrying(failed.error) ? {} : { 'x-should-retry': 'false' });
  }

  outlet = new Outlet((reason) => execution.abort(reason));
  // A stream that merely ends would be taken for a success.
  ended.then((failed) => outlet.close(failed?.body));
  execution.start();
  return new Response(outlet.stream, {
    headers: {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    },
  });
}

function isWorthRetrying({ code, status, usage, trace }: StiltError): boolean {
  return code === 'provider_error' && status !== 400 && usage?.total_tokens === 0 && trace?.calls.length === 0;
}

async function readBody({ body }: Request, fields: Record<string, unknown>): Promise<Uint8Array[]> {
  const encoded = encode(fields);
  if (!body) return [];
  return enter((core) => core.readBody(body, core.checkHost(encoded))).catch((cause: unknown) => {
    throw new StiltError({ code: 'aborted', message: 'The body of the request could not be read.', cause });
  });
}
