/** Draws that depend on nothing but the key and their label, and so not on the order in which they are made. */
export class Dice {
  readonly #state: number;

  constructor(key: string | number, state = 0x811c9dc5) {
    const text = `${key}\0`;
    let hash = state;
    for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
    // FNV-1a, with a last mix so that keys which differ in one digit land far apart.
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
    this.#state = (hash ^ (hash >>> 16)) >>> 0;
  }

  for(label: string | number): Dice {
    return new Dice(label, this.#state);
  }

  between(low: number, high: number): number {
    return low + ((high - low) * this.#state) / 2 ** 32;
  }

  /** A whole number from 0. */
  below(limit: number): number {
    return Math.floor(this.between(0, limit));
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  /** With different values of `offset`, different items. */
  pick<T>(items: readonly T[], offset = 0): T {
    return items[(this.below(items.length) + offset) % items.length] as T;
  }
}
