import leven from 'leven';

/** "did you mean `x`?" for the one of `known` that is nearest to `name`, if any is near. */
export function didYouMean(
  name: string,
  known: readonly string[],
  show: (name: string) => string = String,
): string | undefined {
  const typed = name.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.min(Math.max(2, Math.floor(typed.length / 3)), typed.length - 1) + 1;
  for (const candidate of known) {
    const lower = candidate.toLowerCase();
    const distance = Math.min(leven(typed, lower), typed.length > 2 && lower.includes(typed) ? 2 : Infinity);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best && `did you mean \`${show(best)}\`?`;
}
