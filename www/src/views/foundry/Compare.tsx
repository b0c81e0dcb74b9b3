import { MessageSquare } from 'lucide-preact';
import { duration } from '../../model/format.ts';
import type { Progress } from '../../state/run.ts';
import type { Trial } from '../../state/trial.ts';
import { Composer } from '../common/Composer.tsx';
import { Empty } from '../common/Empty.tsx';
import { Estimate } from '../common/Estimate.tsx';
import { Knobs } from '../common/Knobs.tsx';
import { RunView } from '../run/RunView.tsx';

type Sides = readonly [Trial, Trial];

const LETTERS = ['A', 'B'];

const MEASURES: [string, (progress: Progress) => number, (figure: number) => string][] = [
  ['Calls', ({ calls }) => calls, String],
  ['Tokens', ({ tokens }) => tokens, (tokens) => tokens.toLocaleString('en')],
  ['Time', ({ elapsedMs }) => elapsedMs, duration],
];

function Setup({ trial, letter }: { trial: Trial; letter?: string }) {
  const isDirect = trial.isDirect.value;
  return (
    <div class="card side">
      <div class="card-head">
        <b class="letter">{letter}</b>
        <select
          aria-label={`Side ${letter}`}
          value={isDirect ? 'direct' : 'stilt'}
          onChange={(event) => {
            trial.isDirect.value = event.currentTarget.value === 'direct';
          }}
        >
          <option value="stilt">This stilt</option>
          <option value="direct">A direct call</option>
        </select>
      </div>
      <div class="tuning">
        {isDirect ? (
          <Empty icon={MessageSquare} title="One plain call">
            The question goes to the same model with no stilt. This is the baseline to beat.
          </Empty>
        ) : (
          <>
            <Knobs form={trial.form} />
            <Estimate form={trial.form} />
          </>
        )}
      </div>
    </div>
  );
}

function Scores({ sides }: { sides: Sides }) {
  const progresses = sides.flatMap(({ run }) => run.value?.progress.value ?? []);
  if (progresses.length < 2) return null;
  return (
    <table class="card scores" aria-label="Comparison">
      <tr>
        <td />
        {sides.map(({ caption }, side) => (
          <th key={side} scope="col">
            <b class="letter">{LETTERS[side]}</b> {caption.value}
            {progresses[side]?.status !== 'done' && <small> ({progresses[side]?.status})</small>}
          </th>
        ))}
      </tr>
      {MEASURES.map(([name, measure, format]) => {
        const figures = progresses.map(measure);
        const [least, most] = [Math.min(...figures), Math.max(...figures, 1)];
        return (
          <tr key={name}>
            <th scope="row">{name}</th>
            {figures.map((figure, side) => (
              <td key={side}>
                <b>{format(figure)}</b>{' '}
                {least > 0 && figure / least >= 1.05 && <small>{(figure / least).toFixed(1)}×</small>}
                <i style={{ width: `${(100 * figure) / most}%` }} />
              </td>
            ))}
          </tr>
        );
      })}
    </table>
  );
}

export function Compare({ sides }: { sides: Sides }) {
  const [{ form }] = sides;
  const both = (action: 'start' | 'cancel') => (): void => {
    for (const side of sides) side[action]();
  };
  return (
    <div class="stack">
      <div class="sides">
        {sides.map((trial, side) => (
          <Setup key={side} trial={trial} letter={LETTERS[side]} />
        ))}
      </div>
      <Composer
        form={form}
        verb="Run both"
        isRunning={sides.some(({ isRunning }) => isRunning.value)}
        obstacle={form.obstacle.value}
        onRun={both('start')}
        onCancel={both('cancel')}
      />
      <Scores sides={sides} />
      <div class="sides">
        {sides.map(
          ({ run: { value: run }, caption }, side) =>
            run && (
              <section key={run} class="stack" aria-label={`Run ${LETTERS[side]}`}>
                <h3>
                  <b class="letter">{LETTERS[side]}</b> {caption.value}
                </h3>
                <RunView run={run} answerFirst />
              </section>
            ),
        )}
      </div>
    </div>
  );
}
