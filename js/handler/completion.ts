// `POST .../chat/completions`: one run, as a reply or as a stream.

import { enter } from '../core.ts';
import { type Deferred, deferred } from '../deferred.ts';
import { StiltError } from '../error.ts';
import { Execution, type ExecutionOptions } from '../execution.ts';
import { encode, type RunResult } from '../options.ts';
import { asStiltError, errorReply, json } from './replies.ts';

/** Bun closes a connection that is idle for 10 seconds. */
const HEARTBEAT_MS = 5000;
/** Chunks that may wait for a slow caller before the provider's stream is paused. */
const CHUNKS_AHEAD = 16;

const encoder = new TextEncoder();

export interface CompletionJob extends Pick<ExecutionOptions, 'source' | 'host' | 'fields' | 'onEvent'> {
  request: Request;
  hasCallersKey: boolean;
  /** Hears how the run ended. */
  report(ending: { result: RunResult } | { error: StiltError }): void;
}

/** Throws if the request is refused before its run starts. */
export async function complete({ request, hasCallersKey, report, ...job }: CompletionJob): Promise<Response> {
  const body = await readBody(request, job.fields);
  let write: Required<ExecutionOptions>['write'];
  let room: Deferred | undefined;
  const execution = new Execution({
    ...job,
    body,
    signal: request.signal,
    write: (reply) => write(reply),
    backPressure: () => room?.promise,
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
    let completion: BodyInit = '';
    write = (reply) => {
      completion = reply;
    };
    execution.start();
    const failed = await ended;
    if (!failed) return json(completion);
    // A client's retry would pay for the whole stilt again.
    return json(failed.body, failed.status, mayHaveSpent(failed.error) ? { 'x-should-retry': 'false' } : {});
  }

  let isOpen = true;
  const makeRoom = (): void => {
    room?.resolve();
    room = undefined;
  };
  const stream = new ReadableStream<Uint8Array>(
    {
      start(controller) {
        write = (bytes) => {
          if (!isOpen) return;
          controller.enqueue(bytes);
          if ((controller.desiredSize ?? 0) <= 0) room ??= deferred();
        };
        const heartbeat = setInterval(() => room || write(encoder.encode(': keep-alive\n\n')), HEARTBEAT_MS);
        ended.then((failed) => {
          clearInterval(heartbeat);
          // A stream that merely ends would be taken for a success.
          if (failed) write(encoder.encode(`data: ${failed.body}\n\n`));
          if (isOpen) controller.close();
          makeRoom();
        });
        execution.start();
      },
      pull: makeRoom,
      cancel(reason) {
        isOpen = false;
        execution.abort(reason);
      },
    },
    { highWaterMark: CHUNKS_AHEAD },
  );
  return new Response(stream, {
    headers: {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    },
  });
}

function mayHaveSpent({ code, usage, trace }: StiltError): boolean {
  return code !== 'provider_error' || usage?.total_tokens !== 0 || trace?.calls.length !== 0;
}

async function readBody({ body }: Request, fields: Record<string, unknown>): Promise<Uint8Array[]> {
  const encoded = encode(fields);
  if (!body) return [];
  return enter((core) => core.readBody(body, core.checkHost(encoded))).catch((cause: unknown) => {
    throw new StiltError({ code: 'aborted', message: 'The body of the request could not be read.', cause });
  });
}
