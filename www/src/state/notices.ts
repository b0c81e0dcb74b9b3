import { signal } from '@preact/signals';
import { messageOf } from '../model/format.ts';

export interface Notice {
  text: string;
  isError?: boolean;
  action?: { label: string; run: () => void };
}

const SHOWN_MS = 4000;

export const notices = signal<Notice[]>([]);

export function dismiss(notice: Notice): void {
  notices.value = notices.value.filter((shown) => shown !== notice);
}

/** An error or an offer stays until it is dismissed. */
export function notify(notice: Notice): void {
  notices.value = [...notices.value.filter(({ text }) => text !== notice.text).slice(-2), notice];
  if (!notice.isError && !notice.action) setTimeout(() => dismiss(notice), SHOWN_MS);
}

/** Does what the user asked for, or tells them why not: `failure` starts that sentence. */
export async function reporting(failure: string, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    notify({ text: `${failure}: ${messageOf(error)}`, isError: true });
  }
}
