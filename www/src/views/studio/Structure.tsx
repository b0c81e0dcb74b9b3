import { Workflow } from 'lucide-preact';
import { useCallback } from 'preact/hooks';
import type { Document } from '../../state/document.ts';
import { revealStep } from '../../state/panes.ts';
import { Empty } from '../common/Empty.tsx';
import { Estimate } from '../common/Estimate.tsx';
import { Graph } from '../common/Graph.tsx';
import { Knobs } from '../common/Knobs.tsx';
import { Stale } from './Stale.tsx';

export function Structure({ document }: { document: Document }) {
  const { form, selectedStep, isStale } = document;
  const pick = useCallback((stepId: string) => revealStep(document, stepId), [document]);
  return (
    <section class="pane steps" aria-label="Steps" data-stale={isStale.value}>
      <div class="pane-head">
        <h2>Steps</h2>
        <Stale document={document} />
      </div>
      <div class="graph-canvas">
        {form.structure.value ? (
          <Graph form={form} selected={selectedStep} onPick={pick} />
        ) : (
          <Empty icon={Workflow} title="No steps yet">
            The graph appears once the source has no errors.
          </Empty>
        )}
      </div>
      <div class="tuning">
        <Knobs form={form} />
        <Estimate form={form} />
      </div>
    </section>
  );
}
