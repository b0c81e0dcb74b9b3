// Whom to call: the provider in the environment, or the simulated model.

import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { HostOptions, StepFunction } from 'stilt';
import type { Flags, FlagValues } from './command.ts';
import { CliError } from './errors.ts';

export const PROVIDER_FLAGS = {
  model: { short: 'm', value: 'NAME', help: 'The model to call' },
  simulate: { help: 'Use the simulated model, which costs nothing and makes its replies up' },
  functions: { value: 'MODULE', help: 'A JavaScript module that exports what `function` steps call' },
} as const satisfies Flags;

export const PROVIDER_ENVIRONMENT = {
  OPENAI_API_KEY: 'The provider’s key',
  OPENAI_BASE_URL: 'Any OpenAI-compatible API, such as http://localhost:11434/v1; default: OpenAI’s',
  OPENAI_MODEL: 'The default for --model',
};

export const SIMULATED_NOTICE = 'The model is simulated: its replies are made up, and no provider is called.';

/** A pace for the simulated model at which a person can follow a run. */
export const WATCHABLE = { latencyMs: 400, tokenDelayMs: 5 };

export interface Provider {
  /** For `run` or `createHandler`. */
  host: HostOptions;
  model: string | undefined;
  /** Safe to show: it holds no key and no query. */
  label: string;
  isSimulated: boolean;
}

const fromEnvironment = (name: string): string | undefined => process.env[name]?.trim() || undefined;

export function hasProvider(): boolean {
  return Boolean(fromEnvironment('OPENAI_API_KEY') ?? fromEnvironment('OPENAI_BASE_URL'));
}

export async function resolveProvider(
  flags: FlagValues<typeof PROVIDER_FLAGS>,
  pace: { latencyMs?: number; tokenDelayMs?: number } = {},
): Promise<Provider> {
  const functions = flags.functions === undefined ? undefined : await loadFunctions(flags.functions);
  if (flags.simulate) {
    const { simulatedProvider } = await import('stilt/testing');
    const host = { fetch: simulatedProvider(pace), functions };
    return { host, model: flags.model ?? 'simulated', label: 'the simulated model', isSimulated: true };
  }
  if (!hasProvider()) {
    throw new CliError('no provider is configured', {
      help: 'set OPENAI_API_KEY, or OPENAI_BASE_URL for another OpenAI-compatible server; or try it with --simulate',
    });
  }
  const baseURL = fromEnvironment('OPENAI_BASE_URL') ?? 'https://api.openai.com/v1';
  if (!/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
    throw new CliError('OPENAI_BASE_URL is not an http or https URL', {
      help: 'it has the form http://localhost:11434/v1',
    });
  }
  const host = { baseURL, apiKey: fromEnvironment('OPENAI_API_KEY'), functions };
  return {
    host,
    model: flags.model ?? fromEnvironment('OPENAI_MODEL'),
    label: new URL(baseURL).host,
    isSimulated: false,
  };
}

/** Named exports, and the members of a default export. */
async function loadFunctions(path: string): Promise<Record<string, StepFunction>> {
  if (!existsSync(path)) throw new CliError(`--functions: there is no file ${path}`);
  const exported = await import(pathToFileURL(path).href).catch((thrown: unknown) => {
    throw new CliError(`--functions: cannot load ${path}: ${thrown}`);
  });
  const functions = Object.entries<StepFunction>({ ...exported.default, ...exported }).filter(
    ([name, value]) => name !== 'default' && typeof value === 'function',
  );
  if (functions.length === 0) throw new CliError(`--functions: ${path} exports no named function`);
  return Object.fromEntries(functions);
}
