import { createHandler } from 'stilt';

export default createHandler((env: Env) => ({
  stilts: (author, slug) => env.STILTS.get(`${author}/${slug}`),
  baseURL: env.OPENAI_BASE_URL,
  apiKey: env.OPENAI_API_KEY,
  auth: { keys: [env.STILT_API_KEY] },
}));
