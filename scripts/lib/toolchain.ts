// Each function uses what the machine has, else installs it, else says what to install.

import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import { announce, cacheDir, fail, probe, root, run } from './system.mjs';

export const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');

const CONDA_RUST = '1.96.0';

/** The `bin` folder of a conda-forge environment that holds `packages`. */
export function condaBin(name: string, packages: string[], otherwise: string): string {
  const prefix = join(cacheDir, name);
  const complete = join(prefix, '.complete');
  if (!existsSync(complete)) {
    if (!probe('micromamba', ['--version'])) fail(`${otherwise}, or put micromamba on PATH, and try again.`);
    announce(`Installing ${packages.join(', ')} into ${prefix}`);
    run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', ...packages]);
    mkdirSync(complete);
  }
  return join(prefix, 'bin');
}

function prependToPath(folder: string): void {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

/** Puts a Rust that compiles for `target` on PATH. */
export function ensureRust(target: string): void {
  const libraries = probe('rustc', ['--print', 'target-libdir', '--target', target]);
  if (libraries && existsSync(libraries)) return;
  const name = `rust-${CONDA_RUST}`;
  if (!existsSync(join(cacheDir, name)) && probe('rustup', ['target', 'add', target]) !== undefined) return;
  const packages = [`rust=${CONDA_RUST}`, `rust-std-${target}=${CONDA_RUST}`];
  prependToPath(condaBin(name, packages, `Install Rust (https://rustup.rs) with the ${target} target`));
}

/** The path of scripts/bindgen, compiled once for each version of wasm-bindgen. */
export function ensureBindgen(sourceHash: string): string {
  const lock = parse(readFileSync(join(root, 'Cargo.lock'), 'utf8')) as { package: Record<string, string>[] };
  const version = lock.package.find(({ name }) => name === 'wasm-bindgen')?.version;
  const program = join(cacheDir, `bindgen-${version}-${sourceHash}`);
  if (!existsSync(program)) {
    announce(`Compiling wasm-bindgen ${version}, once for this machine`);
    run('cargo', ['build', '--package', 'stilt-bindgen', '--profile', 'quick', '--target-dir', targetDir]);
    mkdirSync(cacheDir, { recursive: true });
    copyFileSync(join(targetDir, 'quick/stilt-bindgen'), `${program}.${process.pid}`);
    renameSync(`${program}.${process.pid}`, program);
  }
  return program;
}

/** The path of a Node of this major version. */
export function ensureNode(major: number): string {
  if (Number.parseInt(process.versions.node, 10) === major) return process.execPath;
  return join(condaBin(`node-${major}`, [`nodejs=${major}`], `Run this with Node ${major}`), 'node');
}

/** Puts a Node on PATH that is new enough for the test tools and for TypeScript files. */
export function ensureToolNode(): void {
  prependToPath(dirname(Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : ensureNode(24)));
}

/** The path of Chromium or Chrome. */
export function ensureChromium(): string {
  const find = () =>
    process.env.CHROMIUM_PATH ??
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => probe('which', [name])).find(Boolean);
  if (!find() && process.getuid?.() === 0 && probe('apt-get', ['--version'])) {
    announce('Installing Chromium');
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', 'chromium'], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  }
  return find() ?? fail('Install Chromium or Chrome, and put it on PATH or name it in CHROMIUM_PATH.');
}
