// Small records in localStorage, whose writes are done before a reload can interrupt them.

import { effect, type Signal, signal } from '@preact/signals';
import * as v from 'valibot';

const PREFIX = 'stilt.1.';

export function read<T>(key: string, shape: v.GenericSchema<unknown, T>): T | undefined {
  try {
    return v.parse(shape, JSON.parse(localStorage.getItem(PREFIX + key) ?? ''));
  } catch {
    return undefined;
  }
}

/** `undefined` removes the record. False if the disk is full or storage is blocked. */
export function write(key: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function keys(): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));
  } catch {
    return [];
  }
}

/** A signal that is remembered where there is room. */
export function preference<T>(key: string, shape: v.GenericSchema<unknown, T>, initial: T): Signal<T> {
  const value = signal(read(key, shape) ?? initial);
  effect(() => void write(key, value.value));
  return value;
}
