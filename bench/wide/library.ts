// The library's interfaces, each as a function of one size.

import assert from 'node:assert/strict';
import { compile, type RunOptions, validate } from 'stilt';
import { complete } from 'stilt/editor';
import { chatOn } from '../lib/chat.ts';
import type { Cases } from '../lib/cpu.ts';
import { chain, edited, looping } from '../lib/sources.ts';
import { PROVIDER, SOURCE } from '../peers/stilt.ts';
import { instantFetch, QUESTION, streamingFetch, tokenStream } from '../workload.ts';

const request = (options?: Partial<RunOptions>): RunOptions => ({
  ...PROVIDER,
  fetch: instantFetch(2000),
  model: 'm',
  input: QUESTION,
  ...options,
});

function running(source: string, options?: Partial<RunOptions>): () => Promise<unknown> {
  const [stilt, all] = [compile(source), request(options)];
  return () => stilt.run(all);
}

function previewing(source: string, knobs?: RunOptions['knobs']): () => unknown {
  const stilt = compile(source);
  return () => stilt.preview({ input: QUESTION, knobs });
}

function chatting(tokens: number, perRead: number): () => Promise<void> {
  const chat = chatOn(streamingFetch(tokenStream(tokens, perRead)));
  return async () => assert.ok((await (await chat()).text()).endsWith('data: [DONE]\n\n'));
}

export const cases = {
  validate(steps) {
    const next = edited(chain(steps));
    return () => validate(next());
  },
  completion(steps) {
    const source = chain(steps);
    const [next, offset] = [edited(source), source.lastIndexOf('stepId: ') + 'stepId: '.length];
    assert.ok(complete(source, offset));
    return () => complete(next(), offset);
  },
  previewSteps: (steps) => previewing(chain(steps)),
  previewNodes: (branches) => previewing(SOURCE, { branches }),
  estimate(steps) {
    const stilt = compile(chain(steps));
    return () => stilt.estimate();
  },
  runSteps: (steps) => running(chain(steps)),
  runNodes: (branches) => running(SOURCE, { knobs: { branches } }),
  runLoops: (loops) => running(looping(loops)),
  runContext: (kilobytes) => running(chain(10), { input: 'Lines of a "plain" text.\n'.repeat(kilobytes * 40) }),
  runNonLatin: (thousands) =>
    running(SOURCE, { fetch: instantFetch(thousands * 1000, '枝：「考え」は正しい。Ветвь 🙂\n') }),
  async resume(steps) {
    const stilt = compile(chain(steps));
    const { trace } = await stilt.run(request());
    const options = request({ resume: trace, fetch: () => assert.fail('a resumed run made a call') });
    return () => stilt.run(options);
  },
  stream(tokens) {
    const [stilt, options] = [compile(SOURCE), request({ fetch: streamingFetch(tokenStream(tokens, 1)) })];
    return async () => {
      let length = 0;
      for await (const event of stilt.stream(options)) if (event.type === 'token') length += event.text.length;
      assert.ok(length >= tokens * ' word'.length - 1);
    };
  },
  handler: (tokens) => chatting(tokens, 1),
  handlerBatched: (tokens) => chatting(tokens, 10),
  /** The share of `handler` that goes to making and reading the provider's stream. */
  streamAlone(tokens) {
    const stream = tokenStream(tokens, 1);
    return () => new Response(stream()).text();
  },
} satisfies Cases;
