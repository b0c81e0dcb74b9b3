// Real clients against the examples and `stilt serve`, each on its real runtime.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, streamText } from 'ai';
import OpenAI from 'openai';
import { execute, startServer, testsDir, tool } from '../support/programs.js';
import { createProject } from '../support/project.js';
import { startProvider, USAGE } from '../support/provider.js';
import { assertAnswer, CASES, QUESTION, quotingModel } from '../support/scenario.js';
import { assertSchema, eventsOf, streamedText } from '../support/wire.js';
import { startWorker } from '../support/workerd.js';

const KEY = 'key-of-the-client';
const PROVIDER_KEY = 'key-of-the-owner';
const request = { model: 'gpt-4o', messages: [{ role: 'user', content: QUESTION }] };

const example = (name) => createProject(join(testsDir, '../examples', name));
const secrets = ({ baseURL }) => ({ OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: PROVIDER_KEY, STILT_API_KEY: KEY });

/** Calls the stilt at `baseURL` in every way. `expected` is one of `CASES`. */
async function callEveryWay(t, baseURL, expected) {
  const openai = new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 });
  const body = { ...request, knobs: expected.knobs };
  const totalTokens = expected.calls * USAGE.total_tokens;

  await t.test(`${expected.slug}: openai`, async () => {
    const reply = await openai.chat.completions.create(body);
    assertSchema('CreateChatCompletionResponse', reply);
    assertAnswer(expected, reply.choices[0].message.content);
    assert.equal(reply.usage.total_tokens, totalTokens);
    assertSchema('ListModelsResponse', await (await openai.models.list().asResponse()).json());
  });

  await t.test(`${expected.slug}: openai, streamed`, async () => {
    const stream = await openai.chat.completions.create({
      ...body,
      stream: true,
      stream_options: { include_usage: true },
    });
    const chunks = await Array.fromAsync(stream);
    for (const chunk of chunks) assertSchema('CreateChatCompletionStreamResponse', chunk);
    assertAnswer(expected, streamedText(chunks));
    assert.equal(chunks.at(-1).usage.total_tokens, totalTokens);

    const { message, finish_reason } = (await openai.chat.completions.stream(body).finalChatCompletion()).choices[0];
    assertAnswer(expected, message.content);
    assert.equal(finish_reason, 'stop');
  });

  await t.test(`${expected.slug}: the AI SDK`, async () => {
    const model = createOpenAICompatible({ name: 'stilt', baseURL, apiKey: KEY })(request.model);
    const options = { model, prompt: QUESTION, providerOptions: { stilt: { knobs: expected.knobs } }, maxRetries: 0 };
    assertAnswer(expected, (await generateText(options)).text);
    assertAnswer(expected, (await Array.fromAsync(streamText(options).textStream)).join(''));
  });

  await t.test(`${expected.slug}: curl`, async () => {
    const headers = ['-H', `Authorization: Bearer ${KEY}`, '-H', 'Content-Type: application/json'];
    const curl = (data) =>
      execute('curl', [
        '-sS',
        '--noproxy',
        '*',
        `${baseURL}/chat/completions`,
        ...headers,
        '-d',
        JSON.stringify(data, null, 2),
      ]);
    assertAnswer(expected, JSON.parse(await curl(body)).choices[0].message.content);

    const events = eventsOf(await curl({ ...body, stream: true }));
    assertAnswer(expected, streamedText(events));
    assert.equal(events.at(-1), '[DONE]');

    const refusal = JSON.parse(await curl({ ...body, n: 3 }));
    assertSchema('ErrorResponse', refusal);
    assert.equal(refusal.error.param, 'n');
  });
}

async function assertKeysKeptApart(provider, baseURL) {
  const calls = provider.calls.length;
  const stranger = new OpenAI({ baseURL, apiKey: 'another-key' });
  await assert.rejects(stranger.chat.completions.create(request), OpenAI.AuthenticationError);
  assert.equal(provider.calls.length, calls);
  assert.deepEqual(
    new Set(provider.calls.map(({ headers }) => headers.authorization)),
    new Set([`Bearer ${PROVIDER_KEY}`]),
  );
}

test('the Worker example', async (t) => {
  using provider = await startProvider(quotingModel);
  using project = example('cloudflare-worker');
  await using worker = await startWorker(project.dir, { vars: secrets(provider) });
  const baseURL = `${worker.url}/v1/acme/second-look`;
  await callEveryWay(t, baseURL, { slug: 'second-look', calls: 2, holds: 'Draft: 答え «Question: ' });
  await assertKeysKeptApart(provider, baseURL);
});

test('the Worker example refuses everyone until its key is set', async () => {
  using provider = await startProvider(quotingModel);
  using project = example('cloudflare-worker');
  const { STILT_API_KEY: _, ...vars } = secrets(provider);
  await using worker = await startWorker(project.dir, { vars });
  for (const headers of [{}, { authorization: 'Bearer ' }, { authorization: 'Bearer undefined' }]) {
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(request),
    };
    assert.equal((await fetch(`${worker.url}/v1/acme/second-look/chat/completions`, init)).ok, false);
  }
  assert.equal(provider.calls.length, 0);
});

test('the Workers KV example', async (t) => {
  using provider = await startProvider(quotingModel);
  using project = example('cloudflare-worker');
  await using worker = await startWorker(project.dir, { config: 'wrangler.kv.toml', vars: secrets(provider) });
  const stilts = await worker.miniflare.getKVNamespace('STILTS');
  for (const each of CASES) {
    await stilts.put(`acme/${each.slug}`, each.source);
    await callEveryWay(t, `${worker.url}/v1/acme/${each.slug}`, each);
  }
  const absent = new OpenAI({ baseURL: `${worker.url}/v1/acme/absent`, apiKey: KEY });
  await assert.rejects(absent.chat.completions.create(request), OpenAI.NotFoundError);
  await assertKeysKeptApart(provider, `${worker.url}/v1/acme/shortlist`);
});

const denoServe = (dir, file, env) =>
  startServer(tool('deno'), ['serve', '--allow-net=127.0.0.1', '--allow-env', '--host=127.0.0.1', '--port=0', file], {
    cwd: dir,
    env,
  });

test('the Deno example', async (t) => {
  using provider = await startProvider(quotingModel);
  using project = example('deno');
  await execute(tool('deno'), ['check', 'main.ts'], { cwd: project.dir });
  await using server = await denoServe(project.dir, 'main.ts', secrets(provider));
  const baseURL = `${server.url}/v1/library/draft-and-improve`;
  await callEveryWay(t, baseURL, { slug: 'draft-and-improve', calls: 2, holds: ': 答え «' });
  await assertKeysKeptApart(provider, baseURL);
});

test('the gated cases on Deno', async (t) => {
  using provider = await startProvider(quotingModel);
  using project = example('deno');
  const stilts = Object.fromEntries(CASES.map(({ slug, source }) => [`acme/${slug}`, source]));
  const options = { stilts, baseURL: provider.baseURL, auth: { keys: [KEY] } };
  writeFileSync(
    join(project.dir, 'cases.js'),
    `import { createHandler } from 'stilt'; export default createHandler(${JSON.stringify(options)});`,
  );
  await using server = await denoServe(project.dir, 'cases.js');
  for (const each of CASES) await callEveryWay(t, `${server.url}/v1/acme/${each.slug}`, each);
});

test('stilt serve', async (t) => {
  using provider = await startProvider(quotingModel);
  using project = createProject(join(testsDir, 'fixtures/app'));
  mkdirSync(join(project.dir, 'stilts/acme'), { recursive: true });
  for (const { slug, source } of CASES) writeFileSync(join(project.dir, `stilts/acme/${slug}.yaml`), source);
  const args = ['node_modules/stilt/dist/cli.js', 'serve', 'stilts', '--port', '0'];
  await using server = await startServer(process.execPath, args, { cwd: project.dir, env: secrets(provider) });
  for (const each of CASES) await callEveryWay(t, `${server.url}/v1/acme/${each.slug}`, each);
});
