import { Play, Recycle } from 'lucide-preact';
import type { Document } from '../../state/document.ts';
import { benchTab, obstacleTo, runDocument, runReusing } from '../../state/panes.ts';
import { Button } from '../common/Button.tsx';
import { Composer } from '../common/Composer.tsx';
import { Empty } from '../common/Empty.tsx';
import { Tabs } from '../common/Tabs.tsx';
import { RunView } from '../run/RunView.tsx';
import { Preview } from './Preview.tsx';
import { Stale } from './Stale.tsx';

function Outdated({ document: { run, source } }: { document: Document }) {
  const ran = run.value?.source;
  return ran === undefined || ran === source.value ? null : <span class="tag">Edited since</span>;
}

export function Bench({ document }: { document: Document }) {
  const run = document.run.value;
  const obstacle = obstacleTo(document);
  const showsPrompt = benchTab.value === 'prompt';
  return (
    <section class="pane bench" aria-label="Try it">
      <h2 class="visually-hidden">Try it</h2>
      <Composer
        form={document.form}
        verb={run ? 'Run again' : 'Run'}
        isRunning={run?.isRunning.value ?? false}
        obstacle={obstacle}
        onRun={() => runDocument(document)}
        onCancel={() => run?.cancel()}
      >
        {run?.reusable.value && (
          <Button
            icon={Recycle}
            title="Make only the calls that changed, or did not finish, since the last run"
            disabled={obstacle !== undefined}
            onClick={() => runReusing(document)}
          >
            Reuse unchanged calls
          </Button>
        )}
      </Composer>
      <div class="pane-head">
        <Tabs label="Prompt or run" tabs={{ prompt: 'Prompt preview', run: 'Last run' }} selected={benchTab} />
        {showsPrompt ? <Stale document={document} /> : <Outdated document={document} />}
      </div>
      <div class="bench-body">
        {showsPrompt ? (
          <Preview document={document} />
        ) : run ? (
          <RunView key={run} run={run} />
        ) : (
          <Empty icon={Play} title="Nothing has run yet">
            Run the stilt to watch each call as it happens, and to see which nodes are pruned and why.
          </Empty>
        )}
      </div>
    </section>
  );
}
