// The stilts in a folder, kept up to date. It polls: watchers miss changes on mounted volumes, behind links and in
// folders that were only just made, and a folder of stilts is small.

import { join } from 'node:path';
import type { Limits, Stilt } from 'stilt';
import { CliError, fileError, reportError, warn } from '../errors.ts';
import { readText } from '../files.ts';
import { candidateFiles, looksLikeStilt, STILT_EXTENSION, statOf } from '../find.ts';
import { compileSource } from '../load.ts';
import { log } from './log.ts';

const POLL_MS = 250;
/** Some editors save by moving the old file away first. */
const GONE_AFTER_MS = 200;
/** A file this large among others is data, and is not read to see if it is a stilt. */
const MOST_BYTES_GUESSED = 16 * 2 ** 20;
/** The author of a file that is not in an author's folder. */
const LOCAL_AUTHOR = 'local';

export interface StiltFile {
  /** From the folder, with `/`. */
  path: string;
  author: string;
  slug: string;
  /** What is on the disk, valid or not. */
  source: string;
}

interface Entry {
  /** Differs after any change to the file. */
  stamp?: string;
  missingSince?: number;
  file?: StiltFile;
  lastGood?: Stilt;
}

export interface FolderOptions {
  limits: Limits;
  /** Stilts may lie at the top too, and among other files. Otherwise every `author/slug.yaml` is one, and no other. */
  isMixed: boolean;
}

export class StiltFolder {
  readonly path: string;
  /** The last good version of each, by `author/slug`. */
  stilts: Record<string, Stilt> = {};
  readonly #options: FolderOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #warned = new Set<string>();
  #scanning: Promise<void> = Promise.resolve();
  #isWatching = false;

  static async watch(path: string, options: FolderOptions): Promise<StiltFolder> {
    if (!statOf(path)?.isDirectory()) throw new CliError(`there is no folder ${path}`);
    const folder = new StiltFolder(path, options);
    await folder.#poll();
    folder.#isWatching = true;
    return folder;
  }

  private constructor(path: string, options: FolderOptions) {
    this.path = path;
    this.#options = options;
  }

  /** As they are on the disk now. */
  async files(): Promise<StiltFile[]> {
    await this.refresh();
    const present = [...this.#entries.values()].flatMap(({ file, missingSince }) =>
      file && !missingSince ? file : [],
    );
    return present.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  refresh(): Promise<void> {
    this.#scanning = this.#scanning.then(() => this.#scan());
    return this.#scanning;
  }

  async #poll(): Promise<void> {
    const startedAt = performance.now();
    await this.refresh();
    // However large the folder, looking at it takes a small share of the time. The first look also compiles.
    const rest = this.#isWatching ? 10 * (performance.now() - startedAt) : 0;
    setTimeout(() => this.#poll(), Math.max(POLL_MS, rest)).unref();
  }

  async #scan(): Promise<void> {
    const onError = (path: string, thrown: unknown): void => this.#warnOnce(fileError('read', path, thrown).message);
    const paths = new Set(candidateFiles(this.path, 1, onError));
    for (const path of paths) {
      if (this.#options.isMixed || path.includes('/')) await this.#update(path);
      else this.#warnOnce(`${join(this.path, path)} is not served; move it to ${join(this.path, 'AUTHOR', path)}`);
    }
    for (const [path, entry] of this.#entries) {
      entry.missingSince = paths.has(path) ? undefined : (entry.missingSince ?? Date.now());
      if (!entry.missingSince || Date.now() - entry.missingSince < GONE_AFTER_MS) continue;
      this.#entries.delete(path);
      if (entry.lastGood) log(`removed ${path}`);
    }

    const stilts: Record<string, Stilt> = {};
    for (const [path, { file, lastGood, missingSince }] of [...this.#entries].sort(([a], [b]) => (a < b ? -1 : 1))) {
      if (!file || !lastGood) continue;
      const name = `${file.author}/${file.slug}`;
      if (stilts[name] && !missingSince) this.#warnOnce(`${path} is not served, since another file is also ${name}`);
      stilts[name] ??= lastGood;
    }
    this.stilts = stilts;
  }

  async #update(path: string): Promise<void> {
    const fullPath = join(this.path, path);
    const stats = statOf(fullPath);
    const entry = this.#entries.get(path) ?? {};
    const stamp = stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (!stats || stamp === entry.stamp) return;
    entry.stamp = stamp;
    this.#entries.set(path, entry);

    const isGuess = this.#options.isMixed && !entry.file;
    if (isGuess && stats.size > MOST_BYTES_GUESSED) return;
    try {
      const source = readText(fullPath);
      if (source === entry.file?.source || (isGuess && !looksLikeStilt(source))) return;
      const [slug = '', author = LOCAL_AUTHOR] = path.replace(STILT_EXTENSION, '').split('/').reverse();
      entry.file = { path, author, slug, source };
      entry.lastGood = await compileSource({ name: fullPath, text: source }, this.#options.limits);
      if (this.#isWatching) log(`loaded ${path}`);
    } catch (thrown) {
      reportError(thrown);
      if (entry.lastGood) log(`still serving the last good version of ${path}`);
    }
  }

  #warnOnce(message: string): void {
    if (!this.#warned.has(message)) warn(message);
    this.#warned.add(message);
  }
}
