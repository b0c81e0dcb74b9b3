import { useComputed, useSignal } from '@preact/signals';
import { ChevronRight, Flag, Repeat } from 'lucide-preact';
import { duration } from '../../model/format.ts';
import { type Row, type Section, spanMs, tally } from '../../model/timeline.ts';
import type { Run } from '../../state/run.ts';
import { Dots, Legend } from './Dots.tsx';

interface Shared {
  run: Run;
  answerId: string | undefined;
}

/** More recursions than this in one row start folded. */
const OPEN_RECURSIONS = 3;

function Recursion({
  from,
  sections,
  startsOpen,
  ...shared
}: Row['recursions'][number] & Shared & { startsOpen: boolean }) {
  const isOpen = useSignal(startsOpen);
  const toggle = (): void => {
    isOpen.value = !isOpen.value;
  };
  return (
    <div class="recursion">
      <button type="button" class="group-title" aria-expanded={isOpen.value} onClick={toggle}>
        <ChevronRight /> Node {from.node} recurses <small>depth {from.depth + 1}</small>
      </button>
      {isOpen.value && <Sections sections={sections} {...shared} />}
    </div>
  );
}

function StepRow({ row, ...shared }: { row: Row } & Shared) {
  const { stepId, step, nodes, recursions } = row;
  const span = spanMs(nodes);
  const isAnswer = nodes.some(({ id }) => id === shared.answerId);
  const isActive = nodes.some(({ status }) => status === 'running' || status === 'queued');
  const state = isAnswer ? 'exit' : isActive ? 'active' : nodes.length === 0 ? 'ahead' : '';
  return (
    <li class={`row ${state}`}>
      <div class="row-line">
        <span class="row-name">
          <strong>{step?.name ?? stepId}</strong> <small>{tally(nodes)}</small>
        </span>
        <div class="row-nodes">
          {nodes.length > 0 ? <Dots nodes={nodes} {...shared} /> : <span class="dot ahead" />}
          {isAnswer && (
            <span class="tag answer">
              <Flag /> Final answer
            </span>
          )}
        </div>
        <span class="row-time">{span === undefined ? '' : duration(span)}</span>
      </div>
      {recursions.map((recursion) => (
        <Recursion
          key={recursion.from.id}
          startsOpen={recursion.from.depth === 0 && nodes.length <= OPEN_RECURSIONS}
          {...recursion}
          {...shared}
        />
      ))}
    </li>
  );
}

function Sections({ sections, ...shared }: { sections: Section[] } & Shared) {
  return (
    <>
      {sections.map(({ key, loop, rows }) => (
        <div key={key} class={loop === undefined ? undefined : 'loop'}>
          {loop !== undefined && (
            <span class="group-title">
              <Repeat /> Loop {loop}
            </span>
          )}
          <ol>
            {rows.map((row) => (
              <StepRow key={row.stepId} row={row} {...shared} />
            ))}
          </ol>
        </div>
      ))}
    </>
  );
}

export function Timeline({ run }: { run: Run }) {
  const answerId = useComputed(() => run.progress.value.trace?.answer).value;
  return (
    <div class="timeline">
      <Sections sections={run.sections.value} run={run} answerId={answerId} />
      <Legend sections={run.sections.value} />
    </div>
  );
}
