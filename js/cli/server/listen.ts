// A fetch handler on Node's HTTP server, from listening to a clean end.

import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { CliError, fileError, reportError } from '../errors.ts';
import { plural } from '../format.ts';
import { catchInterrupt } from '../interrupt.ts';
import { wholeNumber } from '../request.ts';
import { refusal } from './guard.ts';
import { log, logWhenClosed } from './log.ts';

export const LOOPBACK = '127.0.0.1';

/** Less than the ten seconds that Docker waits before it kills. */
const GRACE_MS = 5000;

export function readPort(flag: string): number {
  return wholeNumber('port', flag, 0, 65535);
}

export interface ListenOptions {
  host: string;
  /** The first that is free is used. */
  ports: number[];
  fetch(request: Request): Response | Promise<Response>;
  isLogged?(request: Request): boolean;
}

export interface Listening {
  url: string;
  /** Resolves once a signal has come and the requests in flight have ended. */
  stopped: Promise<void>;
}

export async function listen({ host, ports, fetch, isLogged = () => true }: ListenOptions): Promise<Listening> {
  const listener = getRequestListener(
    (request, { outgoing }) => {
      if (isLogged(request)) logWhenClosed(request, outgoing as ServerResponse);
      return fetch(request);
    },
    {
      // A user's functions run in this process, and should find the usual `Request` and `Response`.
      overrideGlobalObjects: false,
      errorHandler(thrown) {
        if ((thrown as Error).name === 'RequestError') return refusal(400, 'bad_request', 'The request is malformed.');
        reportError(thrown);
        return refusal(500, 'internal', 'The server failed; its log has the reason.');
      },
    },
  );
  const open = new Set<ServerResponse>();
  const server = createServer((incoming, outgoing) => {
    open.add(outgoing.once('close', () => open.delete(outgoing)));
    return listener(incoming, outgoing);
  });
  await bind(server, host, ports);

  const stopped = once(catchInterrupt().signal, 'abort').then(async () => {
    server.close();
    if (open.size > 0) log(`stopping; ${plural(open.size, 'request')} may take ${GRACE_MS / 1000}s to finish`);
    const deadline = Date.now() + GRACE_MS;
    while (open.size > 0 && Date.now() < deadline) await sleep(20);
    server.closeAllConnections();
    // Lets the runs that this cancels write their lines.
    await sleep(20);
  });
  const { address, port } = server.address() as AddressInfo;
  const shown = ['0.0.0.0', '::'].includes(address) ? 'localhost' : address;
  return { url: `http://${shown.includes(':') ? `[${shown}]` : shown}:${port}`, stopped };
}

async function bind(server: Server, host: string, [port, ...others]: number[]): Promise<void> {
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== 'EADDRINUSE')
      throw fileError('listen on', `${host}:${port}`, thrown);
    if (others.length > 0) return bind(server, host, others);
    throw new CliError(`port ${port} is taken`, { help: 'choose another with --port; --port 0 picks a free one' });
  }
}
