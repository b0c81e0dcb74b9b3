// The stilts that can be opened or called: the served folder's, the saved ones and the library's.

import { computed } from '@preact/signals';
import { compile, type Stilt } from 'stilt';
import { library } from 'stilt/library';
import { attempt } from '../model/attempt.ts';
import { fileKey, limits, session } from './local.ts';
import { keyOf } from './route.ts';
import { latest } from './versions.ts';

export interface Entry {
  key: string;
  kind: 'file' | 'saved' | 'library';
  author: string;
  slug: string;
  name: string;
  source: string;
  /** Missing if the source has an error. */
  stilt?: Stilt;
  path?: string;
}

const SHELVES = { file: 'This folder', saved: 'Saved in this browser', library: 'Library' } as const;

function entry(kind: Entry['kind'], key: string, source: string, given: Partial<Entry>): Entry {
  const stilt = attempt(() => compile(source, kind === 'library' ? {} : { limits: limits.value })).value;
  const slug = given.slug ?? stilt?.info.slug ?? 'untitled';
  const author = given.author ?? stilt?.info.author ?? 'me';
  return { key, kind, source, stilt, slug, author, name: stilt?.info.name ?? slug, path: given.path };
}

const files = computed(() => session.value.stilts.map((file) => entry('file', fileKey(file.path), file.source, file)));

const saved = computed(() =>
  latest.value
    .filter(({ key }) => key.startsWith('saved/'))
    .sort((a, b) => b.savedAt - a.savedAt)
    .map(({ key, source }) => entry('saved', key, source, {})),
);

const builtIn = computed(() =>
  Object.entries(library).map(([slug, source]) =>
    entry('library', keyOf('library', slug), source, { author: 'stilt', slug }),
  ),
);

export const catalog = computed(() => [...files.value, ...saved.value, ...builtIn.value]);

export const entryAt = (key: string | undefined): Entry | undefined => catalog.value.find((found) => found.key === key);

export const addressOf = ({ author, slug }: Entry): string => `${author}/${slug}`;

/** The entries that have every word of `query`, under the titles of their shelves. */
export function search(query: string): [title: string, entries: Entry[]][] {
  const words = query.toLowerCase().split(/\s+/);
  const found = catalog.value.filter((candidate) => {
    const text = `${addressOf(candidate)} ${candidate.name} ${candidate.stilt?.info.description ?? ''}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  return Object.entries(SHELVES)
    .map(([kind, title]): [string, Entry[]] => [title, found.filter((candidate) => candidate.kind === kind)])
    .filter(([, entries]) => entries.length > 0);
}
