import { CliError } from '../errors.ts';
import type { Tokens } from './journal.ts';

/** For a million tokens, by model; under '' for any other. */
export type Prices = Map<string, Tokens[string]>;

export function readPrices(given: readonly string[] = []): Prices {
  return new Map(
    given.map((text) => {
      const [, model = '', list = ''] = /^(?:(.*)=)?(.*)$/s.exec(text) ?? [];
      const figures = list.split('/').map((figure) => Number(figure.trim().replace(/^\p{Sc}/u, '') || Number.NaN));
      const [input, output, cached = input] = figures;
      if (
        input === undefined ||
        output === undefined ||
        cached === undefined ||
        figures.length > 3 ||
        !figures.every(isPrice)
      )
        throw new CliError(`--price takes [MODEL=]INPUT/OUTPUT[/CACHED], and was given \`${text}\``, {
          help: 'they are the prices of a million tokens, such as 2.50/10',
        });
      return [model, { input, output, cached }];
    }),
  );
}

const isPrice = (figure: number): boolean => Number.isFinite(figure) && figure >= 0;

export function unpricedModels(prices: Prices, tokens: Tokens): string[] {
  return Object.keys(tokens).filter((model) => !prices.has(model) && !prices.has(''));
}

/** Null if a model has no price, since a part of a cost would pass for the whole. */
export function costOf(prices: Prices, tokens: Tokens): number | null {
  let millionths = 0;
  for (const [model, { input, cached, output }] of Object.entries(tokens)) {
    const price = prices.get(model) ?? prices.get('');
    if (!price) return null;
    millionths += (input - cached) * price.input + cached * price.cached + output * price.output;
  }
  return prices.size > 0 ? millionths / 1e6 : null;
}
