// The gated tree of thought as every contestant must run it: the same prompts, the same replies.

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** A module of peers/: given a provider, a function from a question and a number of branches to the answer. */
export type Contestant = (fetch: Fetch) => (question: string, branches: number) => Promise<string>;

/** Never dialled: each contestant is handed its `fetch`. */
export const BASE_URL = 'http://127.0.0.1:9/v1';

export const QUESTION = 'Which language suits systems programming best?';

/** With the draft, the synthesis and the answer, a run makes 10 calls. */
export const BRANCHES = 7;

const instruct = (fields: string, text: string) => `${fields}\n\n[System Instruction]\n${text}`;

export const prompts = {
  draft: (question: string, n: number) =>
    instruct(
      `Context: ${question}\nBranch Count: ${n}`,
      `Sketch ${n} separate lines of reasoning about the context above. Give each one a number.`,
    ),
  evaluate: (draft: string, i: number, n: number) =>
    instruct(
      `Draft: ${draft}\nBranch Number: ${i}\nTotal Branches: ${n}`,
      `Judge branch ${i} of ${n}. Say 1 if it holds up, and 0 if not.`,
    ),
  synthesize: (draft: string, votes: string[]) =>
    instruct(
      [`Draft: ${draft}`, ...votes.map((vote, i) => `Evaluations ${i + 1}: ${vote}`)].join('\n\n'),
      'Merge the branches of the draft that held up into a single, well-ordered reply.',
    ),
  answer: (synthesis: string) => instruct(`Draft: ${synthesis}`, 'Repeat the merged reply with no change.'),
};

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

export const completion = (content: string) =>
  JSON.stringify({
    id: 'c',
    object: 'chat.completion',
    created: 1,
    model: 'm',
    choices: [
      { index: 0, message: { role: 'assistant', content, refusal: null }, logprobs: null, finish_reason: 'stop' },
    ],
    usage: USAGE,
  });

const event = (fields: object) =>
  `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', created: 1, model: 'm', ...fields })}\n\n`;

export const tokenEvent = (content: string) =>
  event({ choices: [{ index: 0, delta: { content }, finish_reason: null }] });

export const LAST_EVENTS = `${event({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], usage: USAGE })}data: [DONE]\n\n`;

export const jsonResponse = (body: string) => new Response(body, { headers: { 'content-type': 'application/json' } });

export const eventResponse = (body: ReadableStream<Uint8Array>) =>
  new Response(body, { headers: { 'content-type': 'text/event-stream' } });

/** A provider that answers at once, so that only the caller's own cost is timed. */
export function instantFetch(draftBytes: number, line = 'Branch: a "quoted" idea — naïve but sound.\n'): Fetch {
  const draft = completion(line.repeat(Math.ceil(draftBytes / line.length)));
  const [yes, no, done] = [completion('1'), completion('0'), completion('DONE')];
  return async (_url, init) => {
    const tail = String(init?.body).slice(-600);
    const branch = /Judge branch (\d+)/.exec(tail);
    return jsonResponse(branch ? (Number(branch[1]) % 2 ? yes : no) : tail.includes('separate lines') ? draft : done);
  };
}

/** As `instantFetch`, but the last call, which must ask for a stream, is answered with `answer()`. */
export function streamingFetch(answer: () => ReadableStream<Uint8Array>): Fetch {
  const instant = instantFetch(2000);
  return async (url, init) =>
    String(init?.body).includes('Repeat the merged') ? eventResponse(answer()) : instant(url, init);
}

/** A stream of `tokens` tokens, `perRead` of them to a read. */
export function tokenStream(tokens: number, perRead: number): () => ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  const [read, last] = [encoder.encode(tokenEvent(' word').repeat(perRead)), encoder.encode(LAST_EVENTS)];
  return () => {
    let sent = 0;
    return new ReadableStream({
      pull(controller) {
        controller.enqueue((sent < tokens ? read : last).slice());
        if (sent >= tokens) controller.close();
        sent += perRead;
      },
    });
  };
}

/** The pipeline over any function from a prompt to its reply. */
export const pipeline = (ask: (prompt: string) => Promise<string>) => async (question: string, n: number) => {
  const draft = await ask(prompts.draft(question, n));
  const votes = await Promise.all(Array.from({ length: n }, (_, i) => ask(prompts.evaluate(draft, i + 1, n))));
  const synthesis = await ask(
    prompts.synthesize(
      draft,
      votes.filter((vote) => vote === '1'),
    ),
  );
  return ask(prompts.answer(synthesis));
};
