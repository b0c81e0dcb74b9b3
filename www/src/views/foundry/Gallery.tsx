import { useSignal } from '@preact/signals';
import { SearchX } from 'lucide-preact';
import { attempt } from '../../model/attempt.ts';
import { count } from '../../model/format.ts';
import { addressOf, type Entry, search } from '../../state/catalog.ts';
import { href } from '../../state/route.ts';
import { Empty } from '../common/Empty.tsx';
import { SearchField } from '../common/Field.tsx';
import { Sketch } from './Sketch.tsx';

const firstSentence = (text: string): string => text.split(/(?<=[.!?])\s+(?=[A-Z])/, 1).join();

function Tile({ entry }: { entry: Entry }) {
  const { stilt } = entry;
  const estimate = attempt(() => stilt?.estimate()).value;
  return (
    <a class="tile" href={href('foundry', entry.key)}>
      <div class="tile-sketch">{stilt && <Sketch stilt={stilt} />}</div>
      <strong>{entry.name}</strong>
      <code>{addressOf(entry)}</code>
      <p>{firstSentence(stilt?.info.description ?? '')}</p>
      <span class="tile-tags">
        {!stilt && <span class="tag failed">Has errors</span>}
        {estimate && <span class="tag done">{count(estimate.plannedCalls, 'call')}</span>}
        {stilt?.info.knobs.map(({ id, name }) => (
          <span key={id} class="tag">
            {name}
          </span>
        ))}
      </span>
    </a>
  );
}

export function Gallery() {
  const query = useSignal('');
  const shelves = search(query.value);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>Pick a way to think</h1>
          <p>Try a strategy on your question, weigh it against a direct call, and take the request with you.</p>
        </div>
        <SearchField query={query} />
      </div>
      {shelves.map(([title, entries]) => (
        <section key={title} class="tiles" aria-label={title}>
          <h2>{title}</h2>
          {entries.map((entry) => (
            <Tile key={entry.key} entry={entry} />
          ))}
        </section>
      ))}
      {shelves.length === 0 && (
        <Empty icon={SearchX} title="No stilt matches">
          Try fewer words, or <a href={href('studio')}>write one in Studio</a>.
        </Empty>
      )}
    </>
  );
}
