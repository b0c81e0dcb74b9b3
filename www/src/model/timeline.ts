// A run's flat list of nodes as a tree: sections (loops) hold rows (steps), whose nodes may each hold a recursion.

import type { NodeStatus, Phase, StepInfo, TraceNode } from 'stilt';

export type LiveStatus = NodeStatus | 'queued' | 'running';
export type LiveNode = Omit<TraceNode, 'status'> & { status: LiveStatus };

export const MARKS = ['done', 'agreed', 'running', 'queued', 'pruned', 'failed', 'cancelled', 'skipped'] as const;

/** How a node is drawn. One that voted with the majority is pruned too, but must not look like a loser. */
export const markOf = ({ status, reason }: LiveNode): (typeof MARKS)[number] =>
  reason?.kind === 'agreed' ? 'agreed' : status;

export interface Row {
  stepId: string;
  step?: StepInfo;
  /** Empty for a step that the run has not reached. */
  nodes: LiveNode[];
  recursions: { from: LiveNode; sections: Section[] }[];
}

export interface Section {
  key: string;
  /** There when the steps ran in more than one loop. */
  loop?: number;
  rows: Row[];
}

const PHASES: Phase[] = ['before', 'loop', 'after'];

function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** `steps` may be empty, as for an imported trace: rows then keep the order of the nodes. */
export function buildTimeline(nodes: Iterable<LiveNode>, steps: readonly StepInfo[], showAhead: boolean): Section[] {
  const frames = groupBy(nodes, ({ path }) => path);
  const known = new Map(steps.map((step, place) => [step.id, { step, place }]));
  const placeOf = ({ stepId }: Row): number => known.get(stepId)?.place ?? 0;

  function rowOf(stepId: string, own: LiveNode[], depth: number): Row {
    own.sort((a, b) => a.node - b.node);
    const recursions = own.flatMap((from) => {
      const sections = frames.has(`${from.id}/`) ? sectionsOf(`${from.id}/`, depth + 1) : [];
      return sections.length > 0 ? [{ from, sections }] : [];
    });
    return { stepId, step: known.get(stepId)?.step, nodes: own, recursions };
  }

  function sectionsOf(path: string, depth: number): Section[] {
    const own = (frames.get(path) ?? []).filter((node) => node.depth === depth);
    frames.delete(path);
    const byPhase = groupBy(own, ({ stepId }) => known.get(stepId)?.step.phase ?? 'loop');
    return PHASES.flatMap((phase) => {
      const loops = [...groupBy(byPhase.get(phase) ?? [], ({ loop }) => loop)].sort(([a], [b]) => a - b);
      if (loops.length === 0) loops.push([0, []]);
      return loops.map(([loop, inLoop], index): Section => {
        const byStep = groupBy(inLoop, ({ stepId }) => stepId);
        if (showAhead && depth === 0 && index === loops.length - 1)
          for (const step of steps) if (step.phase === phase && !byStep.has(step.id)) byStep.set(step.id, []);
        const rows = Array.from(byStep, ([stepId, inStep]) => rowOf(stepId, inStep, depth));
        rows.sort((a, b) => placeOf(a) - placeOf(b));
        return { key: `${phase}${phase === 'loop' ? loop : ''}`, loop: loops.length > 1 ? loop : undefined, rows };
      });
    }).filter(({ rows }) => rows.length > 0);
  }

  return sectionsOf('', 0);
}

/** Every node in reading order, each recursion after the node that began it. */
export function flatten(sections: Section[]): LiveNode[] {
  return sections.flatMap(({ rows }) =>
    rows.flatMap(({ nodes, recursions }) => {
      const inner = new Map(recursions.map((recursion) => [recursion.from, recursion.sections]));
      return nodes.flatMap((node) => [node, ...flatten(inner.get(node) ?? [])]);
    }),
  );
}

/** From the first node's start to the last one's end, once all have ended. */
export function spanMs(nodes: LiveNode[]): number | undefined {
  let [start, end] = [Infinity, -Infinity];
  for (const { startMs, endMs } of nodes) {
    if (startMs === undefined) continue;
    if (endMs === undefined) return undefined;
    [start, end] = [Math.min(start, startMs), Math.max(end, endMs)];
  }
  return end >= start ? end - start : undefined;
}

/** Such as `4 kept · 3 pruned`. */
export function tally(nodes: LiveNode[]): string {
  const groups = groupBy(nodes, markOf);
  const word = (status: string): string => (status === 'done' && groups.has('pruned') ? 'kept' : status);
  const parts = MARKS.flatMap((status) => {
    const amount = groups.get(status)?.length;
    if (!amount) return [];
    return nodes.length > 1 ? `${amount.toLocaleString('en')}\u00a0${word(status)}` : status === 'done' ? [] : status;
  });
  const reused = nodes.filter((node) => node.reused).length;
  if (reused > 0) parts.push(nodes.length > 1 ? `${reused} reused` : 'reused');
  return parts.join(' · ');
}
