// Addresses are `#/{view}/{key}`, so that any static host can serve them. A key is `{kind}/{name}`.

import { signal } from '@preact/signals';

export type View = 'studio' | 'foundry';

function current(): { view: View; key: string } {
  const [, view, ...rest] = location.hash.split('/');
  return { view: view === 'foundry' ? view : 'studio', key: rest.join('/') };
}

export const keyOf = (kind: 'library' | 'saved' | 'file' | 'draft' | 'share', name: string): string =>
  `${kind}/${encodeURIComponent(name)}`;

export const href = (view: View, key = ''): string => `#/${view}${key && `/${key}`}`;

export const route = signal(current());

addEventListener('hashchange', () => {
  route.value = current();
});

export function go(view: View, key: string): void {
  location.hash = href(view, key);
}

/** Changes the address of what Studio already shows, with no entry in the browser's history. */
export function readdress(key: string): void {
  if (route.peek().view !== 'studio' || route.peek().key === key) return;
  history.replaceState(null, '', href('studio', key));
  route.value = current();
}
