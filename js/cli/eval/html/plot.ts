// Accuracy against cost, as SVG.

import { figure, percent, type Summary, tokensOf } from '../summary.ts';
import type { SettingSummary } from '../tally.ts';
import { html, type Markup } from './markup.ts';

const [WIDTH, HEIGHT] = [1040, 400];
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 24, 16, HEIGHT - 52];
const LABEL = { characterWidth: 7.2, height: 16, gap: 11 };

/** The best measure of cost that every setting has. */
export function costAxis({ settings }: Summary): { name: string; of(setting: SettingSummary): number } {
  if (settings.every(({ cost }) => cost !== null) && settings.some(({ cost }) => cost))
    return { name: 'cost', of: ({ cost }) => cost ?? 0 };
  return settings.some(tokensOf) ? { name: 'tokens', of: tokensOf } : { name: 'calls', of: ({ calls }) => calls };
}

/** Round values that cover the range. */
function ticks(low: number, high: number): number[] {
  const rough = (high - low || 1) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.max(2, Math.ceil(high / step - 1e-9) - first + 1);
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

function scale(marks: number[], from: number, to: number): (value: number) => number {
  const [low = 0, high = 1] = [marks[0], marks.at(-1)];
  return (value) => Math.round((from + ((value - low) / (high - low)) * (to - from)) * 10) / 10;
}

export function plot(summary: Summary): Markup {
  const { settings, caseCount } = summary;
  const axis = costAxis(summary);
  const spend = (setting: SettingSummary): number => axis.of(setting) / caseCount;
  const bounds = settings.flatMap(({ interval }) => interval);
  const xTicks = ticks(0, Math.max(...settings.map(spend)) * 1.1);
  const yTicks = ticks(Math.min(...bounds), Math.max(...bounds));
  const [x, y] = [scale(xTicks, LEFT, RIGHT), scale(yTicks, BOTTOM, TOP)];

  const byCost = settings.toSorted((a, b) => spend(a) - spend(b) || b.right - a.right);
  const frontier = byCost.filter((setting, index) =>
    byCost.slice(0, index).every(({ right }) => right < setting.right),
  );
  const taken: { from: number; to: number; y: number }[] = [];

  const point = (setting: SettingSummary): Markup => {
    const [cx, cy] = [x(spend(setting)), y(setting.accuracy)];
    const [low, high] = setting.interval.map(y);
    const width = setting.label.length * LABEL.characterWidth;
    const from = cx + LABEL.gap + width < WIDTH ? cx + LABEL.gap : cx - LABEL.gap - width;
    const isFree = (at: number): boolean =>
      at < BOTTOM &&
      at > TOP &&
      taken.every((box) => box.to < from || box.from > from + width || Math.abs(box.y - at) >= LABEL.height);
    // Where there is no room for a label, the point's tooltip still names it.
    const labelY = [0, -1, 1, 2, -2].map((rows) => cy + 16 + rows * LABEL.height * 1.5).find(isFree);
    if (labelY !== undefined) taken.push({ from, to: from + width, y: labelY });
    const kind = setting === settings[0] ? 'direct' : frontier.includes(setting) ? 'best' : 'other';
    return html`<g class="point ${kind}">
<title>${setting.label}: ${percent(setting.accuracy)}; ${axis.name} per case: ${figure(spend(setting))}</title>
<path d="M${cx} ${low ?? cy}V${high ?? cy}m-4 0h8M${cx - 4} ${low ?? cy}h8"/><circle cx="${cx}" cy="${cy}" r="6"/>
${labelY === undefined ? '' : html`<text x="${from}" y="${labelY}">${setting.label}</text>`}</g>`;
  };

  return html`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Accuracy against ${axis.name}; the table below has the figures">
${yTicks.map((tick) => html`<path class="grid" d="M${LEFT} ${y(tick)}H${RIGHT}"/><text class="tick y" x="${LEFT - 10}" y="${y(tick) + 4}">${figure(tick * 100)}%</text>`)}
${xTicks.map((tick) => html`<text class="tick" x="${x(tick)}" y="${BOTTOM + 22}">${figure(tick)}</text>`)}
<text class="tick" x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 6}">${axis.name} per case</text>
<polyline class="frontier" points="${frontier.map((setting) => `${x(spend(setting))},${y(setting.accuracy)} `)}"/>
${settings.map(point)}</svg>`;
}
