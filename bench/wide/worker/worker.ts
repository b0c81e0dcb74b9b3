// The handler on an instant provider, whose answer has as many tokens as the URL's query says.

import { handlerOn } from '../../lib/chat.ts';
import { eventResponse, streamingFetch, tokenStream } from '../../workload.ts';

const handlers: Record<string, ReturnType<typeof handlerOn>> = {};

export default {
  async fetch(request: Request): Promise<Response> {
    const { search, searchParams } = new URL(request.url);
    const [tokens, perRead] = [Number(searchParams.get('tokens')), Number(searchParams.get('perRead'))];
    if (searchParams.get('alone') === 'true') return eventResponse(tokenStream(tokens, perRead)());
    handlers[search] ??= handlerOn(streamingFetch(tokenStream(tokens, perRead)));
    return handlers[search].fetch(request);
  },
};
