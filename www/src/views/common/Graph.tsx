import { type ReadonlySignal, useComputed } from '@preact/signals';
import { Flag } from 'lucide-preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { CARD, type Card, layOut, WIDTH } from '../../model/graph.ts';
import type { Form } from '../../state/form.ts';

interface Props {
  form: Form;
  selected?: ReadonlySignal<string | undefined>;
  onPick?: (stepId: string) => void;
}

function StepCard({ card, selected, onPick }: { card: Card } & Omit<Props, 'form'>) {
  const { step, y, width, tags, isExit } = card;
  const isSelected = useComputed(() => selected?.value === step.id).value;
  const style = { top: `${y}px`, left: `${CARD.x}px`, width: `${CARD.width}px`, height: `${CARD.height}px` };
  const content = (
    <>
      <span class="step-title">
        <strong>{step.name}</strong> {width && <b>{width}</b>}
      </span>{' '}
      <span class="step-tags">
        {isExit && (
          <span class="tag answer">
            <Flag /> exit
          </span>
        )}
        {tags.map((tag) => (
          <span key={tag} class="tag">
            {tag}
          </span>
        ))}
        {tags.length === 0 && <span>{width ? 'parallel calls' : 'one call'}</span>}
      </span>
    </>
  );
  const look = { class: width ? 'step stacked' : 'step', style, title: [step.name, ...tags].join(' · ') };
  if (!onPick) return <div {...look}>{content}</div>;
  return (
    <button type="button" {...look} aria-current={isSelected} onClick={() => onPick(step.id)}>
      {content}
    </button>
  );
}

export function Graph({ form, selected, onPick }: Props) {
  const [structure, knobs, chosen] = [form.structure.value, form.values.value, selected?.value];
  const graph = useMemo(() => structure && layOut(structure, knobs), [structure, knobs]);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (chosen) root.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }, [chosen]);
  if (!graph) return null;
  const { cards, links, loop, height } = graph;
  const touches = ({ ends }: { ends: string[] }): number => Number(ends.includes(chosen ?? ''));
  return (
    <div ref={root} class="graph" style={{ width: `${WIDTH}px`, height: `${height}px` }}>
      {loop && (
        <div class="graph-loop" style={{ top: `${loop.y}px`, height: `${loop.height}px` }}>
          <span>{loop.label}</span>
        </div>
      )}
      <svg width={WIDTH} height={height} aria-hidden="true">
        {links
          .toSorted((a, b) => touches(a) - touches(b))
          .map((link, index) => (
            <path key={index} d={link.path} class={touches(link) ? `${link.kind} lit` : link.kind} />
          ))}
      </svg>
      <span class="graph-input">input</span>
      {cards.map((card) => (
        <StepCard key={card.step.id} {...{ card, selected, onPick }} />
      ))}
    </div>
  );
}
