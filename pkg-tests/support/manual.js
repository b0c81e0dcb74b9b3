import { readFileSync } from 'node:fs';

/** The code blocks in `language` of a page under docs/. */
export function blocksOf(page, language) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8');
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);
}

/** Runs a block with `scope` as its variables, and gives the variable `wanted`. */
export function runBlock(code, scope, wanted) {
  const body = code.replace(/^import (?:\* as )?(.*) from (.*);$/gm, 'const $1 = await load($2);');
  const AsyncFunction = (async () => {}).constructor;
  const run = new AsyncFunction('load', ...Object.keys(scope), `${body}\nreturn ${wanted};`);
  return run((name) => import(name), ...Object.values(scope));
}
