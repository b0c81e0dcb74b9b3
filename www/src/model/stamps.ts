import { compile, type Limits } from 'stilt';
import { attempt } from './attempt.ts';

/**
 * The `id` and `author` of the first of `texts` to have each, and the highest version among them. An undo or a restore
 * takes the stamp out of one text, and the others still have it.
 */
export function stampAmong(texts: string[], limits: Limits): { id?: string; author?: string; version: number } {
  const infos = texts.flatMap((text) => attempt(() => compile(text, { limits }).info).value ?? []);
  return {
    id: infos.find(({ id }) => id)?.id,
    author: infos.find(({ author }) => author)?.author,
    version: Math.max(0, ...infos.map(({ version }) => Math.floor(Number(version)) || 0)),
  };
}
