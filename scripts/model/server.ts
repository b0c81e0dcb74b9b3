// A real model on loopback: llama.cpp with SmolLM2, set up once for each machine.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { announce, cacheDir, fail, hashFiles, run, unlessFresh } from '../lib/system.mjs';
import { condaBin } from '../lib/toolchain.ts';

const MODEL = 'SmolLM2-135M-Instruct';
const CONVERTER = 'scripts/model/convert.py';
const PYTHON_PACKAGES = ['gguf==0.19.0', 'huggingface_hub', 'ml_dtypes', 'safetensors'];
const SLOTS = 4;
const TOKENS_PER_SLOT = 2048;
const TOKENS_PER_REPLY = 200;

function ensureModel(bin: string): string {
  const file = join(cacheDir, `${MODEL}.gguf`);
  unlessFresh(`${file}.stamp`, hashFiles([CONVERTER]), () => {
    announce(`Downloading ${MODEL}, and converting it into ${file}`);
    const python = join(bin, 'python');
    run(python, ['-m', 'pip', 'install', '--quiet', '--root-user-action=ignore', ...PYTHON_PACKAGES]);
    run(python, [CONVERTER, `HuggingFaceTB/${MODEL}`, file]);
  });
  return file;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Returns the server's base URL. The server ends with this process. */
export async function startModelServer(): Promise<string> {
  const packages = ['llama.cpp=*=cpu*', 'python=3.12', 'pip'];
  const bin = condaBin('llama.cpp', packages, 'llama.cpp comes from conda-forge: install micromamba');
  const port = await freePort();
  const options = {
    model: ensureModel(bin),
    host: '127.0.0.1',
    port,
    parallel: SLOTS,
    'ctx-size': SLOTS * TOKENS_PER_SLOT,
    'n-predict': TOKENS_PER_REPLY,
  };
  const logFile = join(cacheDir, 'llama-server.log');
  const log = openSync(logFile, 'w');
  announce(`Starting llama.cpp with ${MODEL}; its log is ${logFile}`);
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const server = spawn(join(bin, 'llama-server'), flags, { stdio: ['ignore', log, log] });
  process.on('exit', () => server.kill());
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  server.on('exit', () => fail(`llama.cpp stopped; see ${logFile}`)).unref();

  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) await sleep(200);
  return `${origin}/v1`;
}
