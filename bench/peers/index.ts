import type { Contestant } from '../workload.ts';

/** The modules of this folder that run the gated tree of thought, ours first. */
export const CONTESTANTS = ['stilt', 'bare-fetch', 'openai-sdk', 'ai-sdk', 'mastra', 'langgraph'];

export const loadContestant = async (name: string): Promise<Contestant> => (await import(`./${name}.ts`)).default;
