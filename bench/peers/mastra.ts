import { createStep, createWorkflow } from '@mastra/core/workflows';
import { z } from 'zod';
import { type Contestant, prompts } from '../workload.ts';
import { asker } from './ai-sdk.ts';

const any = { inputSchema: z.any(), outputSchema: z.any() };

const step = <Input>(id: string, body: (input: Input) => Promise<unknown>) =>
  createStep({ id, ...any, execute: ({ inputData }) => body(inputData) });

export default ((fetch) => {
  const ask = asker(fetch);
  const draft = step('draft', async ({ question, n }: { question: string; n: number }) => {
    const text = await ask(prompts.draft(question, n));
    return Array.from({ length: n }, (_, i) => ({ text, i: i + 1, n }));
  });
  const evaluate = step('evaluate', async ({ text, i, n }: { text: string; i: number; n: number }) => ({
    text,
    vote: await ask(prompts.evaluate(text, i, n)),
  }));
  const synthesize = step('synthesize', (all: { text: string; vote: string }[]) =>
    ask(
      prompts.synthesize(
        all[0]?.text ?? '',
        all.map(({ vote }) => vote).filter((vote) => vote === '1'),
      ),
    ),
  );
  const flow = createWorkflow({ id: 'tot', ...any })
    .then(draft)
    .foreach(evaluate, { concurrency: 64 })
    .then(synthesize)
    .then(step('answer', (synthesis: string) => ask(prompts.answer(synthesis))))
    .commit();
  return async (question, n) => {
    const run = await (await flow.createRun()).start({ inputData: { question, n } });
    return run.status === 'success' ? run.result : run.status;
  };
}) satisfies Contestant;
