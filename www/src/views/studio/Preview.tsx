import { useSignal } from '@preact/signals';
import { ChevronLeft, ChevronRight, Copy, MessageSquareOff } from 'lucide-preact';
import type { PreviewEntry, StepInfo } from 'stilt';
import { attempt } from '../../model/attempt.ts';
import type { Document } from '../../state/document.ts';
import { question } from '../../state/form.ts';
import { limits } from '../../state/local.ts';
import { copy } from '../../state/transfer.ts';
import { IconButton } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';
import { Empty } from '../common/Empty.tsx';

const ORIGINS = { field: 'field', knob: 'knob', stand_in: 'known only in a run' };

function Prompt({ entry }: { entry: PreviewEntry }) {
  return (
    <>
      <pre class="prompt">
        {entry.parts.map(({ text, origin, name }, index) => (
          <span key={index} class={`from-${origin}`} title={name}>
            {text}
          </span>
        ))}
      </pre>
      <p class="legend">
        {Object.entries(ORIGINS).map(([origin, meaning]) => (
          <span key={origin} class={`from-${origin}`}>
            {meaning}
          </span>
        ))}
        <span class="legend-hint">{entry.prompt.length.toLocaleString('en')} characters</span>
      </p>
    </>
  );
}

function StepPrompts({ document, step }: { document: Document; step: StepInfo }) {
  const wanted = useSignal(0);
  const { stilt, values, inputs } = document.form;
  const request = {
    input: question.value || undefined,
    knobs: values.value,
    inputs: inputs.value,
    limits: limits.value,
  };
  const { value: entries = [], error } = attempt(() => stilt.value?.preview({ ...request, only: { stepId: step.id } }));
  const index = Math.min(wanted.value, entries.length - 1);
  const entry = entries[index];
  const go = (to: number): void => {
    wanted.value = Math.max(0, to || 0);
  };
  if (error) return <Callout tone="warning" text={error.message} />;
  if (!entry)
    return (
      <Empty icon={MessageSquareOff} title="This step sends no prompt">
        {step.type === 'template' || step.type === 'function'
          ? `A ${step.type} step makes no call to a model.`
          : 'With these knobs, it does not run.'}
      </Empty>
    );
  return (
    <>
      <div class="pager">
        <span>
          Node {entry.node} · loop {entry.loop}
          {entry.depth > 0 && ` · depth ${entry.depth}`}
        </span>
        {entries.length > 1 && (
          <>
            <IconButton icon={ChevronLeft} label="Previous call" disabled={index === 0} onClick={() => go(index - 1)} />
            <input
              type="number"
              aria-label="Call"
              min={1}
              max={entries.length}
              value={index + 1}
              onChange={(event) => go(event.currentTarget.valueAsNumber - 1)}
            />
            <small>of {entries.length}</small>
            <IconButton
              icon={ChevronRight}
              label="Next call"
              disabled={index === entries.length - 1}
              onClick={() => go(index + 1)}
            />
          </>
        )}
        <IconButton icon={Copy} label="Copy prompt" onClick={() => copy(entry.prompt)} />
      </div>
      <Prompt entry={entry} />
    </>
  );
}

export function Preview({ document }: { document: Document }) {
  const steps = document.form.structure.value?.steps ?? [];
  const step = steps.find(({ id }) => id === document.selectedStep.value) ?? steps[0];
  if (!step)
    return (
      <Empty icon={MessageSquareOff} title="No prompt yet">
        Each call’s exact prompt appears here once the source has no errors.
      </Empty>
    );
  return (
    <section class="card preview" aria-label="Prompt preview" data-stale={document.isStale}>
      <select
        aria-label="Step"
        value={step.id}
        onChange={(event) => {
          document.selectedStep.value = event.currentTarget.value;
        }}
      >
        {steps.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
      <StepPrompts key={step.id} document={document} step={step} />
    </section>
  );
}
