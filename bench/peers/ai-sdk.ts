import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText } from 'ai';
import { BASE_URL, type Contestant, type Fetch, pipeline } from '../workload.ts';

export function asker(fetch: Fetch): (prompt: string) => Promise<string> {
  const model = createOpenAICompatible({ name: 'p', baseURL: BASE_URL, apiKey: 'k', fetch })('m');
  return async (prompt) => (await generateText({ model, prompt })).text;
}

export default ((fetch) => pipeline(asker(fetch))) satisfies Contestant;
