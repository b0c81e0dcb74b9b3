// Markdown reads the stars of `2*3*4` as emphasis and drops them, so its lexer is shown a stand-in for each.

/** A noncharacter, which Unicode sets aside for such use. */
const STAND_IN = '\uFDD0';

/** Not every letter: in scripts that have no spaces, all emphasis lies between letters. */
const SYMBOL = String.raw`\p{Script=Latin}\p{Script=Greek}\p{N}`;
const OPERAND_END = String.raw`[${SYMBOL})\]}%!°]`;
const OPERAND_START = String.raw`[${SYMBOL}\p{Sc}(\[{\\√]|[-−+.][\d(]|[-−]\p{L}\b`;
/** Its closing stars are no power, though a bracket or a letter follows, as in `**claim**[1]`. */
const BOLD = String.raw`(?<!${OPERAND_END}|\*)\*\*[^\s*][^*\n]*\*\*(?!\d)`;
const OPERATOR = String.raw`(?<=${OPERAND_END})\*\*?(?=${OPERAND_START})`;
const BOLD_OR_OPERATOR = new RegExp(`(${BOLD})|${OPERATOR}`, 'gu');

export const hideOperators = (markdown: string): string =>
  markdown.replace(BOLD_OR_OPERATOR, (stars, bold?: string) => bold ?? STAND_IN.repeat(stars.length));

export const showOperators = (text: string): string => text.replaceAll(STAND_IN, '*');
