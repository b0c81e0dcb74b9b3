import { useComputed, useSignal } from '@preact/signals';
import { duration } from '../../model/format.ts';
import { flatten, type LiveNode, markOf } from '../../model/timeline.ts';
import type { Run } from '../../state/run.ts';

const ROW_HEIGHT = 26;
/** Only the rows in view, and a few on either side, are in the page. */
const ROWS_IN_VIEW = 16;
const SPARE_ROWS = 6;

/** Three to six round times. */
function ticksUpTo(totalMs: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(totalMs / 5));
  const step = Math.max(1, ([1, 2, 5, 10].find((factor) => totalMs / (factor * unit) <= 5) ?? 10) * unit);
  return Array.from({ length: Math.ceil((totalMs * 0.95) / step) }, (_, index) => index * step);
}

const percent = (ms: number, totalMs: number): string => `${Math.min(100, (100 * ms) / totalMs)}%`;

interface BarProps {
  run: Run;
  node: LiveNode;
  /** The next row's. */
  next: LiveNode | undefined;
  index: number;
  nowMs: number;
}

function Bar({ run, node, next, index, nowMs }: BarProps) {
  const { startMs = 0, endMs = nowMs } = node;
  const sentMs = node.sentMs ?? (node.status === 'queued' || node.status === 'cancelled' ? endMs : startMs);
  const recursedMs = next?.path === `${node.id}/` ? next.startMs : undefined;
  const stretch = (from: number, to: number) => ({ left: percent(from, nowMs), width: percent(to - from, nowMs) });
  return (
    <button
      type="button"
      class={`bar ${markOf(node)}`}
      style={{ top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
      aria-pressed={node.id === run.selectedId.value}
      onClick={() => {
        run.selectedId.value = node.id;
      }}
    >
      <span class="bar-name" style={{ paddingLeft: `${Math.min(node.depth, 4) * 10}px` }}>
        <span>{run.nameOf(node.stepId)}</span>{' '}
        <small>{node.loop > 0 ? `${node.node} · loop ${node.loop}` : node.node}</small>
      </span>
      <span class="visually-hidden"> {markOf(node)} </span>
      <span class="bar-track">
        <i class="bar-wait" style={stretch(startMs, sentMs)} />
        {node.status !== 'queued' && <i class="bar-call" style={stretch(sentMs, recursedMs ?? endMs)} />}
        {recursedMs !== undefined && <i class="bar-wait bar-recursion" style={stretch(recursedMs, endMs)} />}
      </span>
      <span class="row-time">{node.reused ? 'reused' : duration(endMs - startMs)}</span>
    </button>
  );
}

export function Waterfall({ run }: { run: Run }) {
  const nodes = useComputed(() => flatten(run.sections.value).filter(({ startMs }) => startMs !== undefined)).value;
  const topRow = useSignal(0);
  const nowMs = Math.max(run.progress.value.elapsedMs, 1);
  const ticks = ticksUpTo(nowMs);
  const first = Math.max(0, topRow.value - SPARE_ROWS);
  return (
    <div class="waterfall">
      <div class="bar axis" aria-hidden="true">
        <span />
        <span class="bar-track">
          {ticks.map((ms) => (
            <small key={ms} style={{ left: percent(ms, nowMs) }}>
              {ms ? duration(ms) : 0}
            </small>
          ))}
        </span>
      </div>
      <div
        class="bars"
        style={{ maxHeight: `${ROWS_IN_VIEW * ROW_HEIGHT}px` }}
        onScroll={(event) => {
          topRow.value = Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT);
        }}
      >
        <div style={{ height: `${nodes.length * ROW_HEIGHT}px` }}>
          <div class="bar grid">
            <span />
            <span class="bar-track">
              {ticks.map((ms) => (
                <i key={ms} style={{ left: percent(ms, nowMs) }} />
              ))}
            </span>
          </div>
          {nodes.slice(first, first + ROWS_IN_VIEW + 2 * SPARE_ROWS).map((node, offset) => (
            <Bar key={node.id} index={first + offset} next={nodes[first + offset + 1]} {...{ run, node, nowMs }} />
          ))}
        </div>
      </div>
      <p class="legend" aria-hidden="true">
        <span>
          <i class="bar-call" /> call
        </span>
        <span class="pruned">
          <i class="bar-call" /> not kept
        </span>
        <span>
          <i class="bar-wait" /> waiting for a free slot
        </span>
        {nodes.some(({ depth }) => depth > 0) && (
          <span>
            <i class="bar-wait bar-recursion" /> recursing
          </span>
        )}
      </p>
    </div>
  );
}
