/** Runs everything once or twice, to show that it works. Its figures mean nothing. */
export const SMOKE = Boolean(process.env.BENCH_SMOKE);

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

export const median = (values: number[]) => quantile(values, 0.5);

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export const ms = (value: number) => `${digits.format(value)} ms`;
export const kb = (bytes: number) => `${digits.format(bytes / 1000)} KB`;
export const ratio = (value: number, base: number) => `${(value / base).toFixed(2)}x`;

/** Each value, and beside all but the first its ratio to the first. */
export const againstFirst = (values: number[], format: (value: number) => string) =>
  values.map((value, index) => (index === 0 ? format(value) : `${format(value)} (${ratio(value, values[0] ?? 0)})`));

/** Prints a Markdown table whose first row is the heading. */
export function printTable(title: string, rows: string[][]): void {
  const widths = rows[0]?.map((_, column) => Math.max(3, ...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const line = (row: string[]) => `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  const lines = rows.map(line).toSpliced(1, 0, line(widths.map((width) => '-'.repeat(width))));
  console.log(`\n## ${title}\n\n${lines.join('\n')}`);
}
