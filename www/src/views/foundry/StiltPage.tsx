import { useSignal } from '@preact/signals';
import { ArrowLeft, MessageSquare, PencilLine } from 'lucide-preact';
import { useEffect } from 'preact/hooks';
import { addressOf, type Entry } from '../../state/catalog.ts';
import { href } from '../../state/route.ts';
import { type Trial, trialsOf } from '../../state/trial.ts';
import { Callout } from '../common/Callout.tsx';
import { Composer } from '../common/Composer.tsx';
import { Empty } from '../common/Empty.tsx';
import { Estimate } from '../common/Estimate.tsx';
import { Graph } from '../common/Graph.tsx';
import { Knobs } from '../common/Knobs.tsx';
import { Tabs } from '../common/Tabs.tsx';
import { RunView } from '../run/RunView.tsx';
import { Compare } from './Compare.tsx';
import { Snippets } from './Snippets.tsx';

function Ask({ trial }: { trial: Trial }) {
  const run = trial.run.value;
  return (
    <div class="stack">
      <Composer
        form={trial.form}
        verb="Ask"
        isRunning={trial.isRunning.value}
        obstacle={trial.form.obstacle.value}
        onRun={() => trial.start()}
        onCancel={() => trial.cancel()}
      />
      {run ? (
        <RunView key={run} run={run} answerFirst />
      ) : (
        <Empty icon={MessageSquare} title="The answer will stream in here">
          Under it, a timeline shows each call that led to it.
        </Empty>
      )}
    </div>
  );
}

function Workbench({ entry }: { entry: Entry }) {
  const tab = useSignal<'ask' | 'compare' | 'api'>('ask');
  const trials = trialsOf(entry.key);
  useEffect(
    () => () => {
      for (const trial of trials) trial.cancel();
    },
    [trials],
  );
  const [asking, ...sides] = trials;
  return (
    <>
      <Tabs label="Ways to use it" tabs={{ ask: 'Ask', compare: 'Compare', api: 'Use the API' }} selected={tab} />
      {tab.value === 'compare' ? (
        <Compare sides={sides} />
      ) : (
        <div class="with-aside">
          <div class="card tuning">
            <Knobs form={asking.form} />
            <Estimate form={asking.form} />
          </div>
          {tab.value === 'ask' ? <Ask trial={asking} /> : <Snippets entry={entry} form={asking.form} />}
          <div class="card graph-canvas">
            <Graph form={asking.form} />
          </div>
        </div>
      )}
    </>
  );
}

export function StiltPage({ entry }: { entry: Entry }) {
  return (
    <>
      <a class="back" href={href('foundry')}>
        <ArrowLeft /> All stilts
      </a>
      <div class="page-head">
        <div>
          <h1>
            {entry.name} <code>{addressOf(entry)}</code>
          </h1>
          <p>{entry.stilt?.info.description}</p>
        </div>
        <a class="button" href={href('studio', entry.key)}>
          <PencilLine /> Open in Studio
        </a>
      </div>
      <h2 class="visually-hidden">Use it</h2>
      {entry.stilt ? (
        <Workbench entry={entry} />
      ) : (
        <Callout tone="error" text="This stilt has errors, so it cannot be called. Open it in Studio to fix them." />
      )}
    </>
  );
}
