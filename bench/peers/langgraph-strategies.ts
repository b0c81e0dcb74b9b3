// Three strategies of the library as LangGraph graphs. Its nodes run in lock step, so a graph with a node for each step
// waits for the slowest call of each. Where a person who knows that could do better, that graph is here too.

import { Annotation, END, Send, START, StateGraph } from '@langchain/langgraph';
import type { Fetch } from '../workload.ts';
import { asker, gathered } from './langgraph.ts';

export type Strategy = (fetch: Fetch) => (task: string, n: number) => Promise<string>;

const State = Annotation.Root({
  task: Annotation<string>,
  n: Annotation<number>,
  text: Annotation<string>,
  texts: gathered<string>(),
  scored: gathered<{ text: string; score: number }>(),
  questions: Annotation<string[]>,
  out: Annotation<string>,
});
type State = typeof State.State;
type Ask = (prompt: string) => Promise<string>;

/** Makes a strategy of a graph that is built around `ask`. */
const strategy =
  (build: (ask: Ask) => { invoke(input: { task: string; n: number }): Promise<State> }): Strategy =>
  (fetch) => {
    const graph = build(asker(fetch));
    return async (task, n) => (await graph.invoke({ task, n })).out;
  };

const fanOut = (node: string) => (s: State) => Array.from({ length: s.n }, () => new Send(node, s));

const attempt = (ask: Ask, s: State) => ask(`Task: ${s.task}\n\nDo the task.`);

const score = async (ask: Ask, s: State, text: string) => ({
  scored: [{ text, score: Number(/\d+$/.exec(await ask(`Task: ${s.task}\n\nAttempt: ${text}\n\nScore it.`))) }],
});

const pick = (s: State) => ({ out: s.scored.reduce((best, next) => (next.score > best.score ? next : best)).text });

export const bestOfN = strategy((ask) =>
  new StateGraph(State)
    .addNode('attempt', async (s) => ({ texts: [await attempt(ask, s)] }))
    .addNode('gather', () => ({}))
    .addNode('score', (s) => score(ask, s, s.text))
    .addNode('pick', pick)
    .addConditionalEdges(START, fanOut('attempt'))
    .addEdge('attempt', 'gather')
    .addConditionalEdges('gather', (s) => s.texts.map((text) => new Send('score', { ...s, text })))
    .addEdge('score', 'pick')
    .addEdge('pick', END)
    .compile(),
);

/** An attempt and its score in one node. */
export const bestOfNFused = strategy((ask) =>
  new StateGraph(State)
    .addNode('branch', async (s) => score(ask, s, await attempt(ask, s)))
    .addNode('pick', pick)
    .addConditionalEdges(START, fanOut('branch'))
    .addEdge('branch', 'pick')
    .addEdge('pick', END)
    .compile(),
);

export const chainOfVerification = strategy((ask) =>
  new StateGraph(State)
    .addNode('draft', async (s) => ({ text: await ask(`Request: ${s.task}\n\nRespond.`) }))
    .addNode('plan', async (s) => ({
      questions: (await ask(`Request: ${s.task}\n\nDraft: ${s.text}\n\nWrite ${s.n} questions.`)).split('\n'),
    }))
    .addNode('verify', async (s) => ({ texts: [`${s.text}\n${await ask(`Question: ${s.text}\n\nAnswer it.`)}`] }))
    .addNode('answer', async (s) => {
      const checks = s.texts.map((check, index) => `Check ${index + 1}: ${check}`).join('\n\n');
      return { out: await ask(`Request: ${s.task}\n\nDraft: ${s.text}\n\n${checks}\n\nRewrite the draft.`) };
    })
    .addEdge(START, 'draft')
    .addEdge('draft', 'plan')
    .addConditionalEdges('plan', (s) => s.questions.map((text) => new Send('verify', { ...s, text })))
    .addEdge('verify', 'answer')
    .addEdge('answer', END)
    .compile(),
);

export const selfConsistency = strategy((ask) =>
  new StateGraph(State)
    .addNode('sample', async (s) => ({ texts: [await ask(`Problem: ${s.task}\n\nSolve it.`)] }))
    .addNode('vote', ({ texts }) => {
      const votes = (text: string) => texts.filter((other) => other === text).length;
      return { out: texts.reduce((best, next) => (votes(next) > votes(best) ? next : best)) };
    })
    .addConditionalEdges(START, fanOut('sample'))
    .addEdge('sample', 'vote')
    .addEdge('vote', END)
    .compile(),
);
