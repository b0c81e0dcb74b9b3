import { SearchX } from 'lucide-preact';
import { addressOf, catalog, entryAt } from '../../state/catalog.ts';
import { href } from '../../state/route.ts';
import { Empty } from '../common/Empty.tsx';
import { Gallery } from './Gallery.tsx';
import { StiltPage } from './StiltPage.tsx';

export function Foundry({ entryKey }: { entryKey: string }) {
  const entry = entryAt(entryKey) ?? catalog.value.find((found) => addressOf(found) === entryKey);
  return (
    <main class="foundry" key={entryKey}>
      {entry ? (
        <StiltPage entry={entry} />
      ) : entryKey ? (
        <Empty icon={SearchX} title="That stilt is not in this browser">
          <a href={href('foundry')}>Browse the ones that are</a>
        </Empty>
      ) : (
        <Gallery />
      )}
    </main>
  );
}
