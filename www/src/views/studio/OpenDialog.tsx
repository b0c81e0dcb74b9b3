import { useSignal } from '@preact/signals';
import { FilePlus, SearchX, Trash2, Upload } from 'lucide-preact';
import { moment } from '../../model/format.ts';
import { STARTER } from '../../model/starter.ts';
import { addressOf, search } from '../../state/catalog.ts';
import { drafts } from '../../state/drafts.ts';
import { isOfAnotherFolder } from '../../state/local.ts';
import { go, href } from '../../state/route.ts';
import { importStilt } from '../../state/transfer.ts';
import { discard, openText } from '../../state/workspace.ts';
import { Button, IconButton } from '../common/Button.tsx';
import { Dialog } from '../common/Dialog.tsx';
import { Empty } from '../common/Empty.tsx';
import { SearchField } from '../common/Field.tsx';

interface Item {
  key: string;
  name: string;
  detail: string;
  onDiscard?: () => void;
}

function shelvesFor(query: string): [string, Item[]][] {
  const unsaved = drafts.value
    .filter(({ name, origin }) => !isOfAnotherFolder(origin) && name.toLowerCase().includes(query.toLowerCase()))
    .map((draft) => ({ ...draft, detail: moment(draft.editedAt), onDiscard: () => discard(draft) }));
  const stored = search(query).map(([title, entries]): [string, Item[]] => [
    title,
    entries.map((entry) => ({ ...entry, detail: entry.path ?? addressOf(entry) })),
  ]);
  return unsaved.length > 0 ? [['Unsaved edits', unsaved], ...stored] : stored;
}

export function OpenDialog({ onClose }: { onClose: () => void }) {
  const query = useSignal('');
  const shelves = shelvesFor(query.value);
  const first = shelves[0]?.[1][0];
  const closing = (action: () => unknown) => (): void => {
    onClose();
    action();
  };
  return (
    <Dialog
      title="Open a stilt"
      onClose={onClose}
      onSubmit={first && closing(() => go('studio', first.key))}
      actions={
        <>
          <Button icon={Upload} onClick={closing(importStilt)}>
            Import…
          </Button>
          <Button icon={FilePlus} variant="primary" onClick={closing(() => openText(STARTER))}>
            New stilt
          </Button>
        </>
      }
    >
      <SearchField query={query} />
      {shelves.map(([title, items]) => (
        <div key={title} class="shelf">
          <h3>{title}</h3>
          <ul>
            {items.map(({ key, name, detail, onDiscard }) => (
              <li key={key}>
                <a href={href('studio', key)} onClick={onClose}>
                  <strong>{name}</strong> <small>{detail}</small>
                </a>
                {onDiscard && (
                  <IconButton icon={Trash2} label={`Discard edits to ${name}`} onClick={closing(onDiscard)} />
                )}
              </li>
            ))}
          </ul>
        </div>
      ))}
      {!first && (
        <Empty icon={SearchX} title="No stilt matches">
          Try fewer words, or start a new one.
        </Empty>
      )}
    </Dialog>
  );
}
