import { Dice } from './dice.ts';
import { type Prompt, readPrompt } from './prompt.ts';
import {
  type ChatRequest,
  type Completion,
  type ProviderFetch,
  readRequest,
  respond,
  tokensOf,
  wait,
} from './protocol.ts';
import { writeReply } from './reply.ts';
import { Writer } from './writer.ts';

export interface SimulatedOptions {
  /** Default: 0. */
  seed?: number;
  /** The mean time until a reply starts; each call takes from half to one and a half times this. Default: 0. */
  latencyMs?: number;
  /** The time for each word of a reply. Default: 0. */
  tokenDelayMs?: number;
}

/** A `fetch` that stands in for a model: its replies have the form that the prompt asks for, and mean nothing. */
export function simulatedProvider({ seed = 0, latencyMs = 0, tokenDelayMs }: SimulatedOptions = {}): ProviderFetch {
  const model = new Dice(seed);
  const countSample = sampleCounter();
  return async (url, init) => {
    const request = await readRequest(url, init);
    const prompt = readPrompt(request.messages);
    const sample = request.temperature === 0 ? 1 : countSample(prompt);
    const dice = model.for(JSON.stringify([prompt.material, prompt.instruction, request.model, request.seed]));
    const text = writeReply(new Writer(prompt, sample, model, dice), request.response_format);
    await wait(latencyMs * dice.for('latency').for(sample).between(0.5, 1.5), init?.signal);
    return respond(request, { ...cut(text, request), tokenDelayMs }, init?.signal);
  };
}

/**
 * Tells apart nodes that have the same prompt. A run sends them one after another, however long its calls take, so
 * counting only within such a row keeps a reply from depending on timing or on earlier runs.
 */
function sampleCounter(): (prompt: Prompt) => number {
  let rowMaterial = '';
  const counts = new Map<string, number>();
  return ({ material, instruction }) => {
    if (material !== rowMaterial || counts.size > 1000) counts.clear();
    rowMaterial = material;
    const sample = (counts.get(instruction) ?? 0) + 1;
    counts.set(instruction, sample);
    return sample;
  };
}

function cut(whole: string, { stop, max_tokens, max_completion_tokens }: ChatRequest): Completion {
  const text = [stop || []].flat().reduce((text, mark) => text.split(mark, 1).join(), whole);
  const tokens = tokensOf(text);
  const cap = max_completion_tokens ?? max_tokens ?? Infinity;
  return tokens.length > cap ? { text: tokens.slice(0, cap).join(''), finishReason: 'length' } : { text };
}
