import { createHandler } from 'stilt';
import { PROVIDER, SOURCE } from '../peers/stilt.ts';
import { type Fetch, QUESTION } from '../workload.ts';

export const CHAT_PATH = '/v1/bench/tot/chat/completions';

export const STREAMED_REQUEST = {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: QUESTION }] }),
};

export const handlerOn = (fetch: Fetch) =>
  createHandler({ ...PROVIDER, fetch, stilts: { 'bench/tot': SOURCE }, auth: 'none' });

/** Sends the streamed request to a handler in this process. */
export const chatOn = (fetch: Fetch): (() => Promise<Response>) => {
  const handler = handlerOn(fetch);
  return () => handler.fetch(new Request(`http://localhost${CHAT_PATH}`, STREAMED_REQUEST));
};
