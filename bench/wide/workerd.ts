// The handler on workerd. A Worker's clock stands still while it computes, so Linux is asked what the process used.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startWorker } from '../../pkg-tests/support/workerd.js';
import { CHAT_PATH, STREAMED_REQUEST } from '../lib/chat.ts';
import { SMOKE } from '../lib/report.ts';

const MS_PER_TICK = 10;
const TOKENS_PER_ROUND = 300_000;

function cpuMs(pid: string): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

/** The mean CPU time of a request at each size. With `alone`, the Worker returns the provider's stream as it is. */
export const workerd =
  (perRead: number, alone = false) =>
  async (sizes: number[]): Promise<number[]> => {
    await using worker = await startWorker(join(import.meta.dirname, 'worker'));
    const pid = String(execFileSync('pgrep', ['--newest', '--parent', `${process.pid}`, 'workerd'])).trim();

    async function round(tokens: number): Promise<number> {
      const url = `${worker.url}${CHAT_PATH}?tokens=${tokens}&perRead=${perRead}&alone=${alone}`;
      const [requests, before] = [SMOKE ? 1 : TOKENS_PER_ROUND / tokens, cpuMs(pid)];
      for (let sent = 0; sent < requests; sent++) {
        assert.ok((await (await fetch(url, STREAMED_REQUEST)).text()).endsWith('data: [DONE]\n\n'));
      }
      return (cpuMs(pid) - before) / requests;
    }

    const times = [];
    await round(sizes[0] ?? 1); // To warm up.
    for (const tokens of sizes) times.push(await round(tokens));
    return times;
  };
