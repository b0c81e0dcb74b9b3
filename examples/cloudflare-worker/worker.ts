import { createHandler } from 'stilt';
import secondLook from './second-look.yaml';

export default createHandler((env: Env) => ({
  stilts: { 'acme/second-look': secondLook },
  baseURL: env.OPENAI_BASE_URL,
  apiKey: env.OPENAI_API_KEY,
  auth: { keys: [env.STILT_API_KEY] },
}));
