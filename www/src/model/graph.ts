// Lays the steps out from top to bottom. What joins neighbours goes straight down, what skips steps goes round the
// left, and what goes back (to a later loop, or into a recursion) goes round the right.

import type { CountInfo, StepInfo, StiltInfo } from 'stilt';

export type Structure = Pick<StiltInfo, 'steps' | 'edges' | 'exit' | 'loops'>;

export const WIDTH = 280;
export const CARD = { x: 46, width: 188, height: 54 };
const GAP = 34;
const INPUT_BOTTOM = 24;
const LOOP_MARGIN = 22;
const LANES = 4;
const LANE_WIDTH = 7;
const MAX_STRANDS = 9;
const MIDDLE = WIDTH / 2;

export interface Card {
  step: StepInfo;
  y: number;
  /** Such as `×7`; empty for a single node. */
  width: string;
  tags: string[];
  isExit: boolean;
}

export interface Link {
  path: string;
  kind: 'flow' | 'skip' | 'back';
  ends: string[];
}

export interface Graph {
  cards: Card[];
  links: Link[];
  loop?: { y: number; height: number; label: string };
  height: number;
}

type Knobs = Record<string, number>;

const amountOf = (count: CountInfo, knobs: Knobs): number => (typeof count === 'number' ? count : (knobs[count] ?? 1));

function tagsOf(step: StepInfo, knobs: Knobs, isConditional: boolean): string[] {
  const counted = (label: string, count?: CountInfo) => count !== undefined && `${label} ${amountOf(count, knobs)}`;
  return [
    step.type !== 'normal' && step.type,
    isConditional && 'conditional',
    counted('split ≤', step.splitMax),
    step.gate && 'gate',
    counted('top', step.keepTop),
    step.votes && 'vote',
    step.stops && 'may stop',
    counted('recurses ≤', step.maxDepth),
  ].filter((tag) => tag !== false);
}

/** How wide to draw each step: as it starts, once split, and after `keep`. The figures are for pictures alone. */
export function breadths({ steps, edges }: Pick<Structure, 'steps' | 'edges'>, knobs: Knobs) {
  const found = new Map<string, { into: number; made: number; out: number }>();
  for (const step of steps) {
    const parent = edges.find(({ kind, from, to }) => kind === 'nodes' && to === step.id && found.has(from));
    const into = Math.round(amountOf(step.nodes, knobs)) * (found.get(parent?.from ?? '')?.out ?? 1);
    const made = into * amountOf(step.splitMax ?? 1, knobs);
    found.set(step.id, { into, made, out: step.votes ? 1 : Math.min(made, amountOf(step.keepTop ?? made, knobs)) });
  }
  return found;
}

/** Strands that spread out to, or gather from, as many nodes as each side has. */
function fan(top: number, bottom: number, above: number, below: number): string {
  const strands = Math.min(Math.max(above, below, 1), MAX_STRANDS);
  const bend = (top + bottom) / 2;
  return Array.from({ length: strands }, (_, index) => {
    const spread = MIDDLE + (index - (strands - 1) / 2) * 18;
    const [from, to] = [above > 1 ? spread : MIDDLE, below > 1 ? spread : MIDDLE];
    return `M${from} ${top}C${from} ${bend} ${to} ${bend} ${to} ${bottom}`;
  }).join('');
}

/** Out of one side, along a lane, and back in with an arrowhead. */
function detour(side: 1 | -1, lane: number, fromY: number, toY: number, toX?: number): string {
  const edge = MIDDLE + (side * CARD.width) / 2;
  const x = edge + side * (14 + lane * LANE_WIDTH);
  const [across, along] = [side * 7, Math.sign(toY - fromY) * 7];
  const end = (toX ?? edge) + side;
  const line = `M${edge} ${fromY}H${x - across}Q${x} ${fromY} ${x} ${fromY + along}V${toY - along}Q${x} ${toY} ${x - across} ${toY}H${end}`;
  return `${line}M${end + side * 4} ${toY - 3}L${end} ${toY}L${end + side * 4} ${toY + 3}`;
}

/** Hands out the first lane that is free between two heights; the same owner keeps its lane. */
function lanes(): (owner: string, from: number, to: number) => number {
  const taken = Array.from({ length: LANES }, (): { owner: string; top: number; bottom: number }[] => []);
  return (owner, from, to) => {
    const [top, bottom] = [Math.min(from, to), Math.max(from, to)];
    const free = taken.findIndex((uses) => uses.every((u) => u.owner === owner || u.bottom < top || u.top > bottom));
    taken[free]?.push({ owner, top, bottom });
    return free < 0 ? LANES - 1 : free;
  };
}

export function layOut({ steps, edges, exit, loops }: Structure, knobs: Knobs): Graph {
  const targets = (kind: string) => new Set(edges.filter((edge) => edge.kind === kind).map(({ to }) => to));
  const [perParent, conditional] = [targets('nodes'), targets('when')];
  const inLoop = (step?: StepInfo): boolean => loops !== undefined && step?.phase === 'loop';

  let bottom = INPUT_BOTTOM;
  const cards = steps.map((step, index): Card => {
    const y = bottom + GAP + (inLoop(step) === inLoop(steps[index - 1]) ? 0 : LOOP_MARGIN / 2);
    bottom = y + CARD.height;
    const nodes = amountOf(step.nodes, knobs);
    const width = perParent.has(step.id) ? `${nodes} each` : nodes > 1 ? `×${nodes}` : '';
    return { step, y, width, tags: tagsOf(step, knobs, conditional.has(step.id)), isExit: step.id === exit };
  });

  const strands = breadths({ steps, edges }, knobs);
  const links: Link[] = [];
  const [first] = cards;
  if (first)
    links.push({ kind: 'flow', ends: [], path: fan(INPUT_BOTTOM, first.y, 1, strands.get(first.step.id)?.into ?? 1) });

  const places = new Map(cards.map((card, index) => [card.step.id, { index, y: card.y }]));
  const [left, right] = [lanes(), lanes()];
  const drawn = new Set<string>();
  for (const { from, to, acrossLoops } of edges) {
    const [source, target] = [places.get(from), places.get(to)];
    const key = JSON.stringify([from, to, acrossLoops]);
    if (!source || !target || drawn.has(key)) continue;
    drawn.add(key);
    const ends = [from, to];
    const [out, into] = [source.y + CARD.height - 16, target.y + 16];
    if (acrossLoops || target.index <= source.index) {
      links.push({ kind: 'back', ends, path: detour(1, right(from, out, into), out, into) });
    } else if (target.index > source.index + 1) {
      links.push({ kind: 'skip', ends, path: detour(-1, left(from, out, into), out, into) });
    } else {
      const [above, below] = [strands.get(from)?.out ?? 1, strands.get(to)?.into ?? 1];
      links.push({ kind: 'flow', ends, path: fan(source.y + CARD.height, target.y, above, below) });
    }
  }
  for (const { step, y } of cards.filter(({ step }) => step.maxDepth !== undefined)) {
    const [out, into] = [y + CARD.height / 2, INPUT_BOTTOM / 2];
    links.push({ kind: 'back', ends: [step.id], path: detour(1, right('', out, into), out, into, MIDDLE + 36) });
  }

  const looped = cards.filter(({ step }) => inLoop(step));
  const [top, last] = [looped[0], looped.at(-1)];
  const loop = top &&
    last && {
      y: top.y - LOOP_MARGIN,
      height: last.y + CARD.height - top.y + LOOP_MARGIN + 14,
      label: `Loop ×${amountOf(loops ?? 1, knobs)}`,
    };
  return { cards, links, loop, height: bottom + 20 };
}
