// What the scripts need before any package is installed.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');

/** Tools and compiled wasm, shared by every checkout on this machine. */
export const cacheDir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'stilt');

/** The path of a program from the checkout's npm packages. @param {string} name */
export const tool = (name) => join(root, 'node_modules/.bin', name);

/** @param {string} message */
export function announce(message) {
  console.error(`> ${message}`);
}

/** @param {string} message @returns {never} */
export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/**
 * Runs a program in the checkout, and ends the script if it fails.
 * @param {string} command @param {string[]} args @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (status !== 0) fail(`\`${[command, ...args].join(' ')}\` failed${error ? `: ${error.message}` : ''}`);
}

/**
 * What a program prints, or nothing if it is missing or fails.
 * @param {string} command @param {string[]} args
 */
export function probe(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * A hash of the names and contents of these files and folders of the checkout.
 * @param {string[]} paths
 */
export function hashFiles(paths) {
  const hash = createHash('sha256');
  /** @param {string} path */
  const add = (path) => {
    const file = join(root, path);
    if (!existsSync(file)) return;
    if (statSync(file).isFile()) hash.update(`${path}\0`).update(readFileSync(file));
    else for (const name of readdirSync(file).sort()) if (name !== 'node_modules') add(`${path}/${name}`);
  };
  paths.forEach(add);
  return hash.digest('hex').slice(0, 16);
}

/**
 * Does `work` unless `stamp` says that it was last finished for the same `key`.
 * @template T @param {string} stamp @param {string} key @param {() => T} work
 */
export function unlessFresh(stamp, key, work) {
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return;
  rmSync(stamp, { force: true });
  const result = work();
  const finish = () => writeFileSync(stamp, key);
  return result instanceof Promise ? result.then(finish) : finish();
}

/**
 * Installs what the lock file in `folder` names.
 * @param {string} folder
 */
export function installPackages(folder) {
  const cwd = join(root, folder);
  // At the top, scripts would start the build from inside itself. `npm pack --dry-run` hands its flag down.
  const flags = ['--no-save', '--include=dev', '--dry-run=false', `--ignore-scripts=${folder === '.'}`];
  unlessFresh(join(cwd, 'node_modules/.stamp'), hashFiles([`${folder}/package-lock.json`]), () => {
    announce(`Installing the npm packages of ${join(folder, 'package.json')}`);
    run('npm', ['install', '--prefer-offline', '--global=false', '--prefix', cwd, ...flags], { cwd, stdio: [0, 2, 2] });
  });
}
