import { Component } from 'preact';
import { flatten, type LiveNode, MARKS, markOf, type Section } from '../../model/timeline.ts';
import type { Run } from '../../state/run.ts';

/** A row with more nodes than this has small dots without numbers. */
const NUMBERED = 48;

interface DotProps {
  node: LiveNode;
  stepName: string;
  isSelected: boolean;
  isAnswer: boolean;
  isTabStop: boolean;
}

/** Of a thousand dots few change in a frame, and the rest are not rendered again. */
class Dot extends Component<DotProps> {
  override shouldComponentUpdate(next: DotProps): boolean {
    return (Object.keys(next) as (keyof DotProps)[]).some((key) => next[key] !== this.props[key]);
  }

  override render({ node, stepName, isSelected, isAnswer, isTabStop }: DotProps) {
    const label = `${stepName}, node ${node.node}: ${markOf(node)}${node.reused ? ', reused' : ''}`;
    return (
      <button
        type="button"
        class={`dot ${markOf(node)}${node.reused ? ' reused' : ''}${isAnswer ? ' answer' : ''}`}
        value={node.id}
        aria-label={label}
        title={label}
        aria-pressed={isSelected}
        tabIndex={isTabStop ? 0 : -1}
      >
        {node.node}
      </button>
    );
  }
}

/** One stop for Tab; the arrow keys, Home and End move along it. */
export function Dots({ nodes, run, answerId }: { nodes: LiveNode[]; run: Run; answerId: string | undefined }) {
  const selectedId = run.selectedId.value;
  const stepName = run.nameOf(nodes[0]?.stepId ?? '');
  const tabStop = nodes.find(({ id }) => id === selectedId) ?? nodes[0];
  const select = ({ target }: Event): void => {
    if (target instanceof HTMLButtonElement) run.selectedId.value = target.value;
  };
  const move = (event: KeyboardEvent): void => {
    const dot = event.target as HTMLElement;
    if (event.key === 'Escape') run.selectedId.value = undefined;
    const next = {
      ArrowLeft: dot.previousElementSibling,
      ArrowRight: dot.nextElementSibling,
      Home: dot.parentElement?.firstElementChild,
      End: dot.parentElement?.lastElementChild,
    }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  return (
    <div
      class={nodes.length > NUMBERED ? 'dots dense' : 'dots'}
      role="toolbar"
      aria-label={`Nodes of ${stepName}`}
      onClick={select}
      onKeyDown={move}
    >
      {nodes.map((node) => (
        <Dot
          key={node.id}
          node={node}
          stepName={stepName}
          isSelected={node.id === selectedId}
          isAnswer={node.id === answerId}
          isTabStop={node === tabStop}
        />
      ))}
    </div>
  );
}

export function Legend({ sections }: { sections: Section[] }) {
  const used = new Set<string>(
    flatten(sections).flatMap((node) => (node.reused ? [markOf(node), 'reused'] : markOf(node))),
  );
  return (
    <p class="legend dense" aria-hidden="true">
      {[...MARKS, 'reused']
        .filter((mark) => used.has(mark))
        .map((mark) => (
          <span key={mark}>
            <i class={`dot ${mark === 'reused' ? 'done reused' : mark}`} /> {mark}
          </span>
        ))}
      <span class="legend-hint">Select a node to inspect it</span>
    </p>
  );
}
