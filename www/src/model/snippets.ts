// The request that Foundry's form describes, as code to paste. Keys come from the environment, never from the page.

export interface SnippetRequest {
  author: string;
  slug: string;
  source: string;
  /** Where the handler is served. */
  origin: string;
  /** `stilt studio` asks for none. */
  needsKey: boolean;
  model: string;
  input: string;
  knobs: Record<string, number>;
  inputs: Record<string, string>;
}

const quote = (value: unknown): string => JSON.stringify(value);
const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

const baseURL = ({ origin, author, slug }: SnippetRequest): string =>
  `${origin.replace(/\/+$/, '')}/v1/${encodeURIComponent(author)}/${encodeURIComponent(slug)}`;

/** The keys that a stilt adds to OpenAI's request, where they hold anything. */
const extras = ({ knobs, inputs }: SnippetRequest): [string, object][] =>
  Object.entries({ knobs, inputs }).filter(([, values]) => Object.keys(values).length > 0);

/** Reads the same in JSON, JavaScript and Python. */
const literal = (values: object): string =>
  `{${Object.entries(values)
    .map(([key, value]) => `${quote(key)}: ${typeof value === 'object' ? literal(value) : quote(value)}`)
    .join(', ')}}`;

function curl(request: SnippetRequest): string {
  const members = [
    `"model": ${quote(request.model)}`,
    `"messages": [${literal({ role: 'user', content: request.input })}]`,
    ...extras(request).map(([key, values]) => `"${key}": ${literal(values)}`),
  ];
  const authorization = request.needsKey ? '  -H "Authorization: Bearer $STILT_API_KEY" \\\n' : '';
  return `curl ${shellQuote(`${baseURL(request)}/chat/completions`)} \\
${authorization}  -H 'Content-Type: application/json' \\
  -d ${shellQuote(`{\n    ${members.join(',\n    ')}\n  }`)}
`;
}

function javascript(request: SnippetRequest): string {
  const more = extras(request).map(([key, values]) => `  ${key}: ${literal(values)},\n`);
  return `import OpenAI from "openai";

const client = new OpenAI({
  baseURL: ${quote(baseURL(request))},
  apiKey: ${request.needsKey ? 'process.env.STILT_API_KEY ?? ""' : '"unused"'},
});

const completion = await client.chat.completions.create({
  model: ${quote(request.model)},
  messages: [{ role: "user", content: ${quote(request.input)} }],
${more.join('')}});
console.log(completion.choices[0].message.content);
`;
}

function python(request: SnippetRequest): string {
  const more = extras(request);
  return `${request.needsKey ? 'import os\n' : ''}from openai import OpenAI

client = OpenAI(
    base_url=${quote(baseURL(request))},
    api_key=${request.needsKey ? 'os.environ["STILT_API_KEY"]' : '"unused"'},
)

completion = client.chat.completions.create(
    model=${quote(request.model)},
    messages=[${literal({ role: 'user', content: request.input })}],
${more.length > 0 ? `    extra_body=${literal(Object.fromEntries(more))},\n` : ''})
print(completion.choices[0].message.content)
`;
}

function worker({ author, slug, source }: SnippetRequest): string {
  return `// npm install stilt
// npx wrangler secret put OPENAI_API_KEY   (your provider's key)
// npx wrangler secret put STILT_API_KEY    (the key that your callers send)
// npx wrangler deploy
import { createHandler } from "stilt";

const source = \`${source.replace(/[\\`]|\$\{/g, '\\$&')}\`;

export default createHandler((env) => ({
  stilts: { ${quote(`${author}/${slug}`)}: source },
  baseURL: env.OPENAI_BASE_URL,
  apiKey: env.OPENAI_API_KEY,
  auth: { keys: [env.STILT_API_KEY] },
}));
`;
}

export const SNIPPETS = { curl, JavaScript: javascript, Python: python, Worker: worker };
