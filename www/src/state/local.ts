// The server behind `stilt studio`: its provider and its folder. On a static host there is none.

import { signal } from '@preact/signals';

export interface LocalSession {
  provider: { baseURL: string; model?: string; label: string } | null;
  stilts: { path: string; author: string; slug: string; source: string }[];
}

export const isLocal = document.querySelector('meta[name="stilt-local"]') !== null;

export const session = signal<LocalSession>({ provider: null, stilts: [] });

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

/** Writes nothing if the file is no longer `previous`, and returns what it holds instead. */
export async function writeFile(path: string, source: string, previous: string): Promise<string | undefined> {
  const response = await fetch(`./local/stilts/${path.split('/').map(encodeURIComponent).join('/')}`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ source, previous }),
  });
  if (response.status === 409) return (await response.json()).source;
  if (!response.ok) throw await refusal(response);
  const stilts = session.value.stilts.map((file) => (file.path === path ? { ...file, source } : file));
  session.value = { ...session.value, stilts };
}
