import OpenAI from 'openai';
import { BASE_URL, type Contestant, pipeline } from '../workload.ts';

export default ((fetch) => {
  const client = new OpenAI({ baseURL: BASE_URL, apiKey: 'k', fetch });
  return pipeline(async (content) => {
    const reply = await client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content }] });
    return reply.choices[0]?.message.content ?? '';
  });
}) satisfies Contestant;
