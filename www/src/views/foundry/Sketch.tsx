import type { Stilt } from 'stilt';
import { breadths } from '../../model/graph.ts';

const [COLUMN, ROW, MOST_STEPS, MOST_DOTS] = [40, 15, 7, 5];
const HEIGHT = 100;

/** A stilt's shape at a glance: a column of dots for each step, from left to right. */
export function Sketch({ stilt }: { stilt: Stilt }) {
  const { exit, loops } = stilt.info;
  const steps = stilt.info.steps.slice(0, MOST_STEPS);
  const sizes = breadths(stilt.info, stilt.resolveKnobs());
  const columns = steps.map((step, index) => {
    const { made = 1, out = 1 } = sizes.get(step.id) ?? {};
    const dots = Math.min(made, MOST_DOTS);
    const kept = out < made ? Math.min(out, dots - 1) : Math.ceil(step.gate ? dots * 0.6 : dots);
    const firstKept = Math.floor((dots - kept) / 2);
    return Array.from({ length: dots }, (_, dot) => ({
      x: (index + 0.5) * COLUMN,
      y: HEIGHT / 2 + (dot - (dots - 1) / 2) * ROW,
      look: dot < firstKept || dot >= firstKept + kept ? 'pruned' : step.id === exit ? 'answer' : 'done',
    }));
  });
  const strands = columns.flatMap((column, index) => {
    const before = columns[index - 1] ?? [];
    const pairs = before.length === column.length && column.length > 1;
    return column.flatMap((to, place) =>
      before
        .filter((from, other) => from.look !== 'pruned' && (!pairs || other === place))
        .map(
          (from) =>
            `M${from.x} ${from.y}C${from.x + COLUMN / 2} ${from.y} ${to.x - COLUMN / 2} ${to.y} ${to.x} ${to.y}`,
        ),
    );
  });
  const repeated = steps.flatMap(({ phase, maxDepth }, index) =>
    (loops !== undefined && phase === 'loop') || maxDepth !== undefined ? index : [],
  );
  const [from = 0, to = 0] = [loops === undefined ? 0 : repeated[0], repeated.at(-1)];
  return (
    <svg width={steps.length * COLUMN} height={HEIGHT} aria-hidden="true">
      {repeated.length > 0 && (
        <rect x={from * COLUMN + 4} y={8} width={(to - from + 1) * COLUMN - 8} height={HEIGHT - 16} rx={12} />
      )}
      <path d={strands.join('')} />
      {columns.flat().map(({ x, y, look }) => (
        <circle key={`${x} ${y}`} cx={x} cy={y} r={look === 'answer' ? 6 : 4.5} class={look} />
      ))}
    </svg>
  );
}
