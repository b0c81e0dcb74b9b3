import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { compile } from 'stilt';
import { chatOn } from '../lib/chat.ts';
import { median, ms, printTable, quantile, SMOKE } from '../lib/report.ts';
import { PROVIDER, SOURCE } from '../peers/stilt.ts';
import { type Fetch, LAST_EVENTS, QUESTION, streamingFetch, tokenEvent } from '../workload.ts';

const TOKENS = SMOKE ? 20 : 2000;

/** Each hands `seen` the text that reaches the caller, as it does. */
const READERS: Record<string, (fetch: Fetch, seen: (text: string) => void) => Promise<void>> = {
  async 'stilt.stream()'(fetch, seen) {
    for await (const event of compile(SOURCE).stream({ ...PROVIDER, fetch, model: 'm', input: QUESTION })) {
      if (event.type === 'token') seen(event.text);
    }
  },
  async 'the handler'(fetch, seen) {
    const decoder = new TextDecoder();
    for await (const bytes of (await chatOn(fetch)()).body ?? []) seen(decoder.decode(bytes));
  },
};

/** Tokens a millisecond apart, each of which says when it left the provider. */
async function* stampedEvents(): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  for (let token = 0; token < TOKENS; token++) {
    await sleep(1);
    yield encoder.encode(tokenEvent(` @${performance.now()}@`));
  }
  yield encoder.encode(LAST_EVENTS);
}

function stampedStream(): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async start(controller) {
      for await (const bytes of stampedEvents()) controller.enqueue(bytes);
      controller.close();
    },
  });
}

export async function report(): Promise<void> {
  const rows = [['through', 'median', '99th percentile']];
  for (const [name, read] of Object.entries(READERS)) {
    const delays: number[] = [];
    await read(streamingFetch(stampedStream), (text) => {
      for (const [, sent] of text.matchAll(/@([\d.]+)@/g)) delays.push(performance.now() - Number(sent));
    });
    assert.equal(delays.length, TOKENS);
    rows.push([name, ms(median(delays)), ms(quantile(delays, 0.99))]);
  }
  printTable("Delay of a streamed token, from the provider's body to the caller", rows);
}
