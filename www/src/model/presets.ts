export interface Preset {
  name: string;
  baseURL: string;
  headers?: Record<string, string>;
  /** How to let a page call it, for a server that the user runs. */
  corsHelp?: string;
}

export const PRESETS: Preset[] = [
  { name: 'OpenAI', baseURL: 'https://api.openai.com/v1' },
  {
    name: 'Anthropic',
    baseURL: 'https://api.anthropic.com/v1',
    headers: { 'anthropic-dangerous-direct-browser-access': 'true', 'anthropic-version': '2023-06-01' },
  },
  { name: 'Google Gemini', baseURL: 'https://generativelanguage.googleapis.com/v1beta/openai' },
  { name: 'OpenRouter', baseURL: 'https://openrouter.ai/api/v1' },
  { name: 'Groq', baseURL: 'https://api.groq.com/openai/v1' },
  {
    name: 'Ollama',
    baseURL: 'http://localhost:11434/v1',
    corsHelp: 'Start Ollama with `OLLAMA_ORIGINS` set to this page’s origin.',
  },
  {
    name: 'LM Studio',
    baseURL: 'http://localhost:1234/v1',
    corsHelp: 'Turn on CORS in LM Studio’s server settings.',
  },
  { name: 'llama.cpp', baseURL: 'http://localhost:8080/v1' },
];

export const presetAt = (baseURL: string): Preset | undefined => PRESETS.find((preset) => preset.baseURL === baseURL);

/** A browser does not tell a page why a request failed, so this names both likely causes. */
export function explainUnreachable(baseURL: string): string {
  return [
    `The browser could not reach \`${new URL(baseURL).host}\`.`,
    `Either nothing is listening there, or the server does not allow calls from \`${location.origin}\` (CORS).`,
    presetAt(baseURL)?.corsHelp,
    'CORS does not apply under `npx stilt studio`, which calls the provider for the page.',
  ]
    .filter(Boolean)
    .join(' ');
}
