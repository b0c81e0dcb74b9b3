// The number that an answer ends with. A step's `extract` reads scores, where `3/4` is 3; as an answer it is 0.75.

import { readDecimal } from './decimals.ts';

const NUMBER = String.raw`(?:\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?:\.\d+)?|\d[\d,]*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?`;
const ENDING = new RegExp(
  String.raw`((?<![\w)])[-−–]\p{Sc}?)?(?:(\d+) (?=\d+/))?(${NUMBER})(?: ?/ ?(${NUMBER}))?$`,
  'iu',
);
/** After these, a number is only a part of the answer. */
const OPERATOR = /(\^|√|sqrt|\\times|\\cdot|[×/]|\}\{)[\s({]*$/;
const LONGEST = 200;

/** In JavaScript's spelling. Nothing if there is no number, or if it may be read in two ways, as `3,5` may. */
export function lastQuantity(answer: string): string | undefined {
  const text = answer
    .replace(/\{,\}|\\,/g, ',')
    .replace(/(?<=\d)(?=\\[dt]?frac)/g, ' ')
    .replace(/\\[dt]?frac\{([\d,.]+)\}\{([\d,.]+)\}/g, '$1/$2')
    .replace(/(?<=\b[ck]?m\}?|\b(?:ft|in)\}?)\^\{?[23]\}?/g, '');
  const tail = text.slice(0, text.search(/\d\D*$/) + 1).slice(-LONGEST);
  const found = ENDING.exec(tail);
  if (!found || OPERATOR.test(tail.slice(0, found.index))) return undefined;
  const [, minus, whole = '0', top = '', bottom] = found;
  const [dividend, divisor] = [readDecimal(top, '.'), readDecimal(bottom ?? '1', '.')];
  if (dividend === undefined || divisor === undefined) return undefined;
  return `${minus ? '-' : ''}${bottom ? Number(whole) + Number(dividend) / Number(divisor) : dividend}`;
}
