import { createHandler } from 'stilt';
import { library } from 'stilt/library';

const key = Deno.env.get('STILT_API_KEY');
if (!key) throw new Error('Set STILT_API_KEY to the key that your own clients will send.');

export default createHandler({
  stilts: Object.fromEntries(Object.entries(library).map(([slug, source]) => [`library/${slug}`, source])),
  baseURL: Deno.env.get('OPENAI_BASE_URL'),
  apiKey: Deno.env.get('OPENAI_API_KEY'),
  auth: { keys: [key] },
});
