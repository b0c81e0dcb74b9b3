// The server behind `stilt studio`: its provider and its folder. On a static host there is none.

import { computed, signal } from '@preact/signals';
import type { Limits } from 'stilt';
import { keyOf } from './route.ts';

export interface LocalSession {
  /** The same for one folder at every start, and for no other. */
  folder: string;
  provider: { baseURL: string; model?: string; label: string } | null;
  limits: Limits;
  stilts: { path: string; author: string; slug: string; source: string }[];
}

export const isLocal = document.querySelector('meta[name="stilt-local"]') !== null;

export const session = signal<LocalSession>({ folder: '', provider: null, limits: {}, stilts: [] });

/** Those of `--limit`, which hold for all that the page checks and runs. */
export const limits = computed(() => session.value.limits);

const folder = computed(() => session.value.folder);

/** Drafts and versions are stored under it, so it names the folder too. */
export const fileKey = (path: string): string => keyOf('file', `${folder.value}/${path}`);

/** Undefined for a key that is not a file's. */
export const pathOf = (key = ''): string | undefined =>
  key.startsWith('file/') ? decodeURIComponent(key).split('/').slice(2).join('/') : undefined;

export const isOfAnotherFolder = (key = ''): boolean => key.startsWith('file/') && !key.startsWith(fileKey(''));

async function refusal(response: Response): Promise<Error> {
  const body = await response.json().catch(() => undefined);
  return new Error(body?.error?.message ?? `the server answered ${response.status}`);
}

export async function loadSession(): Promise<void> {
  if (!isLocal) return;
  const response = await fetch('./local/session');
  if (!response.ok) throw await refusal(response);
  session.value = await response.json();
}

/** Why a file was not written. */
export type Hindrance = { kind: 'conflict'; onDisk: string } | { kind: 'missing' };

/** Writes nothing if the file is no longer `previous`. */
export async function writeFile(path: string, source: string, previous: string): Promise<Hindrance | undefined> {
  const response = await fetch(`./local/stilts/${folder.value}/${path.split('/').map(encodeURIComponent).join('/')}`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ source, previous }),
  });
  if (response.status === 409) return { kind: 'conflict', onDisk: (await response.json()).source };
  if (response.status === 404) {
    await loadSession();
    return { kind: 'missing' };
  }
  if (!response.ok) throw await refusal(response);
  const stilts = session.value.stilts.map((file) => (file.path === path ? { ...file, source } : file));
  session.value = { ...session.value, stilts };
}
