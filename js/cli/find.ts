// Finding stilts in a folder, among its other YAML and JSON files.

import { readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';

export const STILT_EXTENSION = /\.(ya?ml|json)$/i;

/** Nothing for a path that is gone, out of reach or a broken link. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/**
 * The YAML and JSON files in `folder` and in `levels` of its subfolders, as paths from it with `/`. Hidden names and
 * node_modules are left out.
 */
export function candidateFiles(
  folder: string,
  levels: number,
  onError: (path: string, thrown: unknown) => void,
): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        const kind = entry.isSymbolicLink() ? statOf(path) : entry;
        if (kind?.isFile()) return STILT_EXTENSION.test(entry.name) ? [entry.name] : [];
        // With no bound on the levels, a link could lead round in a circle.
        if (!kind?.isDirectory() || levels === 0 || (levels === Infinity && entry.isSymbolicLink())) return [];
        return candidateFiles(path, levels - 1, onError).map((file) => `${entry.name}/${file}`);
      })
      .sort();
  } catch (thrown) {
    onError(folder, thrown);
    return [];
  }
}

/** True for a broken stilt too, and not for a package.json, a compose file or a trace. */
export function looksLikeStilt(text: string): boolean {
  try {
    const { steps, exit } = JSON.parse(text.trim());
    return steps !== undefined || exit !== undefined;
  } catch {
    return /^\ufeff?steps *:|(^[ \ufeff]*|")exit"? *:|stilt\/schema\.json/m.test(text);
  }
}
