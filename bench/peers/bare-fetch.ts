// The floor: no validation, retry, time-out, cancellation or trace.

import { BASE_URL, type Contestant, pipeline } from '../workload.ts';

export default ((fetch) =>
  pipeline(async (content) => {
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] });
    const reply = await fetch(`${BASE_URL}/chat/completions`, {
      method: 'POST',
      headers: { authorization: 'Bearer k' },
      body,
    });
    return (await reply.json()).choices[0].message.content;
  })) satisfies Contestant;
