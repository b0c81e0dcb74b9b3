// Every saved version of every stilt, in IndexedDB. A save only ever adds a record.

import { signal } from '@preact/signals';
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';

export interface Version {
  /** The catalog's key for the stilt. */
  key: string;
  /** Missing for a file's text as it was found on disk. */
  number?: number;
  source: string;
  savedAt: number;
}

interface Schema extends DBSchema {
  versions: { key: number; value: Version; indexes: { key: string } };
  latest: { key: string; value: Version };
}

let connection: Promise<IDBPDatabase<Schema>> | undefined;

function database(): Promise<IDBPDatabase<Schema>> {
  connection ??= openDB<Schema>('stilt', 1, {
    upgrade(created) {
      created.createObjectStore('versions', { autoIncrement: true }).createIndex('key', 'key');
      created.createObjectStore('latest', { keyPath: 'key' });
    },
  });
  return connection;
}

/** The newest version of each stilt. */
export const latest = signal<Version[]>([]);

export async function loadLatest(): Promise<void> {
  latest.value = await (await database()).getAll('latest');
}

const otherTabs = new BroadcastChannel('stilt.versions');
otherTabs.onmessage = loadLatest;

/** Oldest first. */
export const versionsOf = async (key: string): Promise<Version[]> =>
  (await database()).getAllFromIndex('versions', 'key', key);

/** `make` sees the newest version inside the transaction, so two tabs cannot take the same number. */
export async function addVersion(key: string, make: (newest?: Version) => Pick<Version, 'number' | 'source'>) {
  const transaction = (await database()).transaction(['versions', 'latest'], 'readwrite', { durability: 'strict' });
  const [versions, newest] = [transaction.objectStore('versions'), transaction.objectStore('latest')];
  const add = async (): Promise<Version> => {
    const version = { ...make(await newest.get(key)), key, savedAt: Date.now() };
    await Promise.all([versions.add(version), newest.put(version)]);
    return version;
  };
  const [version] = await Promise.all([add(), transaction.done]);
  otherTabs.postMessage(key);
  return version;
}

export async function deleteVersions(key: string): Promise<void> {
  const transaction = (await database()).transaction(['versions', 'latest'], 'readwrite');
  const versions = transaction.objectStore('versions');
  const deletions = (await versions.index('key').getAllKeys(key)).map((id) => versions.delete(id));
  await Promise.all([...deletions, transaction.objectStore('latest').delete(key), transaction.done]);
  otherTabs.postMessage(key);
  await loadLatest();
}
