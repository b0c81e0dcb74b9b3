// Workers can end a request without running its timers or promises again. Here Node stands in, with a clock of our own.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failureOf, request, twoSteps } from './stilts.js';

Object.defineProperty(globalThis, 'navigator', { value: { userAgent: 'Cloudflare-Workers' } });
const { compile } = await import('stilt');

test('a run whose timer has stopped is freed by a later run, and a slow one is not', async (t) => {
  let now = 0;
  t.mock.method(performance, 'now', () => now);
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const controller = new AbortController();
  const start = () =>
    failureOf(compile(twoSteps).run({ ...request, fetch: () => new Promise(() => {}), signal: controller.signal }));

  const slow = start();
  for (let pulse = 0; pulse < 20; pulse++) {
    now += 5000;
    t.mock.timers.tick(5000);
  }
  const dropped = start();
  assert.equal(await Promise.race([slow, new Promise((resolve) => setImmediate(resolve))]), undefined);

  now += 60_000;
  const later = start();
  assert.match((await dropped).message, /runtime ended the request/);
  controller.abort();
  assert.match((await later).message, /cancelled/);
});
