import { Copy, Flag } from 'lucide-preact';
import { areSettingsOpen } from '../../state/provider.ts';
import type { Run } from '../../state/run.ts';
import { copy } from '../../state/transfer.ts';
import { Button, IconButton } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';
import { Markdown } from '../common/Markdown.tsx';

export function Outcome({ run }: { run: Run }) {
  const { status, answer, failure, retrying } = run.progress.value;
  const openSettings = (): void => {
    areSettingsOpen.value = true;
  };
  return (
    <>
      {retrying && <Callout tone="warning" text={`A call failed, and is being tried again: ${retrying}`} />}
      {failure && (
        <Callout tone="error" text={[failure.message, failure.help].filter(Boolean).join('\n\n')}>
          {failure.isProviders && <Button onClick={openSettings}>Provider settings</Button>}
        </Callout>
      )}
      {!failure && (status === 'cancelled' || status === 'failed') && (
        <Callout tone="info" text="The run ended before it had an answer." />
      )}
      {(answer || status === 'running') && (
        <div class="card answer-card" aria-busy={status === 'running'}>
          <div class="card-head">
            <h3>
              <Flag /> {status === 'done' ? 'Answer' : 'Answer so far'}
            </h3>
            <span class={run.isSimulated ? 'tag simulated' : 'tag'}>
              {run.isSimulated ? 'Simulated: not a real answer' : run.label}
            </span>
            <IconButton icon={Copy} label="Copy answer" disabled={!answer} onClick={() => copy(answer)} />
          </div>
          {answer ? <Markdown text={answer} /> : <p class="waiting">Working through the steps…</p>}
        </div>
      )}
    </>
  );
}
