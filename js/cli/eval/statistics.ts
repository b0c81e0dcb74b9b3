export type Interval = [low: number, high: number];

const Z_95 = 1.959964;

/** Wilson's 95% interval for a share. */
export function wilson(hits: number, count: number): Interval {
  const centre = (hits + Z_95 ** 2 / 2) / (count + Z_95 ** 2);
  const half = (Z_95 / (count + Z_95 ** 2)) * Math.sqrt((hits * (count - hits)) / count + Z_95 ** 2 / 4);
  return [hits === 0 ? 0 : centre - half, hits === count ? 1 : centre + half];
}

/** Agresti and Min's 95% interval for the difference of two shares of the same cases. */
export function pairedInterval(wins: number, losses: number, count: number): Interval {
  const [gap, total] = [wins - losses, count + 2];
  const half = (Z_95 * Math.sqrt(wins + losses + 1 - gap ** 2 / total)) / total;
  return [Math.max(-1, gap / total - half), Math.min(1, gap / total + half)];
}

/** McNemar's exact test: the chance of so uneven a split, either way, from a fair coin. */
export function mcnemar(wins: number, losses: number): number {
  const tosses = wins + losses;
  let logTerm = -tosses * Math.LN2;
  let tail = 0;
  for (let heads = 0; heads <= Math.min(wins, losses); heads++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((tosses - heads) / (heads + 1));
  }
  return Math.min(1, 2 * tail);
}

/** Holm's correction: among many comparisons, some would look real by luck. */
export function holm(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, [index, p]] of [...pValues.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    floor = Math.max(floor, Math.min(1, p * (pValues.length - rank)));
    adjusted[index] = floor;
  }
  return adjusted;
}
