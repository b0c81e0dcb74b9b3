// The baseline of a comparison: the question as one plain message, run as a stilt so that it is measured the same way.

import { compile, type Fetch, type Stilt } from 'stilt';

export const directStilt = (): Stilt =>
  compile({
    name: 'Direct call',
    exit: 'direct',
    steps: [{ id: 'direct', name: 'Direct call', fields: [{ name: 'Question', type: 'text', from: 'input.context' }] }],
  });

/** It gets the same material as the stilt. */
export const directPrompt = (input: string, inputs: Record<string, string>): string =>
  [...Object.entries(inputs).map(([name, text]) => `${name}: ${text}`), input].join('\n\n');

/** Sends `content` in place of the step's prompt, which would label it. */
export const sendingOnly =
  (content: string, fetch: Fetch): Fetch =>
  (url, init) =>
    fetch(url, {
      ...init,
      body: JSON.stringify({ ...JSON.parse(init.body as string), messages: [{ role: 'user', content }] }),
    });
