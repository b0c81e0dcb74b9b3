import { Annotation, END, Send, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { BASE_URL, type Contestant, type Fetch, prompts } from '../workload.ts';

export function asker(fetch: Fetch): (prompt: string) => Promise<string> {
  const llm = new ChatOpenAI({ model: 'm', apiKey: 'k', configuration: { baseURL: BASE_URL, fetch } });
  return async (prompt) => (await llm.invoke(prompt)).content as string;
}

/** A channel that gathers what parallel nodes write. */
export const gathered = <T>() => Annotation<T[]>({ reducer: (a, b) => a.concat(b), default: () => [] });

const State = Annotation.Root({
  question: Annotation<string>,
  n: Annotation<number>,
  i: Annotation<number>,
  text: Annotation<string>,
  votes: gathered<string>(),
  out: Annotation<string>,
});

export default ((fetch) => {
  const ask = asker(fetch);
  const graph = new StateGraph(State)
    .addNode('draft', async (s) => ({ text: await ask(prompts.draft(s.question, s.n)) }))
    .addNode('evaluate', async (s) => ({ votes: [await ask(prompts.evaluate(s.text, s.i, s.n))] }))
    .addNode('synthesize', async (s) => ({
      out: await ask(
        prompts.synthesize(
          s.text,
          s.votes.filter((vote) => vote === '1'),
        ),
      ),
    }))
    .addNode('answer', async (s) => ({ out: await ask(prompts.answer(s.out)) }))
    .addEdge(START, 'draft')
    .addConditionalEdges('draft', (s) =>
      Array.from({ length: s.n }, (_, i) => new Send('evaluate', { ...s, i: i + 1 })),
    )
    .addEdge('evaluate', 'synthesize')
    .addEdge('synthesize', 'answer')
    .addEdge('answer', END)
    .compile();
  return async (question, n) => (await graph.invoke({ question, n })).out;
}) satisfies Contestant;
