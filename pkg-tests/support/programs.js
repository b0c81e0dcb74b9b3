import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';

export const testsDir = join(import.meta.dirname, '..');

/** The path of a program from the npm packages of pkg-tests/. */
export const tool = (name) => join(testsDir, 'node_modules/.bin', name);

/** Keeps the tools off the network. */
export const OFFLINE = {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_WRITE_LOGS: 'false',
  NEXT_TELEMETRY_DISABLED: '1',
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
};

/** A developer's own key and provider must never reach a program under test. */
function environment(env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OPENAI_|npm_|NODE_TEST_|NODE_ENV$)/.test(name));
  return { ...Object.fromEntries(inherited), ...OFFLINE, NO_COLOR: '1', ...env };
}

/** Runs a program to its end and gives its standard output. A failure rejects with all that it printed. */
export async function execute(command, args, { cwd, env } = {}) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env: environment(env), maxBuffer: 2 ** 26 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Starts a program and waits until it prints the port that it listens on. Declare it with `await using`. */
export async function startServer(command, args, { cwd, env } = {}) {
  // In a group of its own, since npm's launchers do not pass a signal on to the real program.
  const child = spawn(command, args, { cwd, env: environment(env), stdio: ['ignore', 'pipe', 'pipe'], detached: true });
  const ended = once(child, 'close');
  const stop = () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid);
  process.once('exit', stop);

  let output = '';
  const listening = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (data) => {
        output += data;
        const port = /http:\/\/(?:127\.0\.0\.1|localhost):(\d+)\D/.exec(stripVTControlCharacters(output))?.[1];
        if (port) resolve(port);
      });
    }
  });
  const port = await Promise.race([listening, ended.then(() => undefined)]);
  if (!port) throw new Error(`${command} ended before it listened:\n${output}`);

  const close = async () => {
    stop();
    await ended;
  };
  return { url: `http://127.0.0.1:${port}`, output: () => output, close, [Symbol.asyncDispose]: close };
}
