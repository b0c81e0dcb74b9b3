import { useSignal } from '@preact/signals';
import { addressOf, type Entry } from '../../state/catalog.ts';
import type { Document } from '../../state/document.ts';
import { isOfAnotherFolder, pathOf } from '../../state/local.ts';
import { author, query, save, saveApartFromFile, saveOnto } from '../../state/saving.ts';
import { exportStilt } from '../../state/transfer.ts';
import { Button } from '../common/Button.tsx';
import { Dialog } from '../common/Dialog.tsx';
import { TextField } from '../common/Field.tsx';
import { Diff } from './Diff.tsx';

function close(): void {
  query.value = undefined;
}

function MissingFile({ document }: { document: Document }) {
  const origin = document.origin.value;
  const path = <code>{pathOf(origin)}</code>;
  return (
    <Dialog
      title="The file is not there"
      onClose={close}
      actions={
        <>
          <Button onClick={() => exportStilt(document)}>Download</Button>
          <Button onClick={() => saveApartFromFile(document)}>Save in this browser</Button>
        </>
      }
    >
      {isOfAnotherFolder(origin) ? (
        <p>
          Nothing was written: another folder is served here now. Run <code>stilt studio</code> in the one that has{' '}
          {path}, and save again.
        </p>
      ) : (
        <p>
          Nothing was written: {path} has been renamed, moved or deleted. Put it back and save again, or download this
          text in place of the renamed file.
        </p>
      )}
    </Dialog>
  );
}

function TakenAddress({ document, holder }: { document: Document; holder: Entry }) {
  return (
    <Dialog
      title="That address is taken"
      onClose={close}
      actions={
        <>
          <Button onClick={close}>Keep editing</Button>
          {holder.kind === 'saved' && (
            <Button variant="primary" onClick={() => saveOnto(document, holder)}>
              Save as its next version
            </Button>
          )}
        </>
      }
    >
      <p>
        Another stilt is at <code>{addressOf(holder)}</code>. To save this one beside it, change its <code>name</code>.
      </p>
    </Dialog>
  );
}

export function SaveQuery({ document }: { document: Document }) {
  const name = useSignal('');
  const asked = query.value;
  if (!asked) return null;
  if (asked.kind === 'missing') return <MissingFile document={document} />;
  if (asked.kind === 'taken') return <TakenAddress document={document} holder={asked.by} />;
  if (asked.kind === 'conflict')
    return (
      <Dialog
        title="The file has changed on disk"
        wide
        onClose={close}
        actions={
          <>
            <Button onClick={close}>Keep editing</Button>
            <Button variant="danger" onClick={() => save(document, asked.onDisk)}>
              Overwrite the file
            </Button>
          </>
        }
      >
        <p>Nothing was written. Overwriting makes these changes, and keeps the file’s present text in History.</p>
        <Diff before={asked.onDisk} after={document.source.value} />
      </Dialog>
    );
  return (
    <Dialog
      title="Who is the author?"
      onClose={close}
      onSubmit={() => {
        author.value = name.value;
        void save(document);
      }}
      actions={
        <Button type="submit" variant="primary">
          Save
        </Button>
      }
    >
      <TextField
        label="Author"
        required
        pattern="[A-Za-z0-9][\w\-]*"
        title="Letters, digits, hyphens and underscores"
        placeholder="your-name"
        value={name.value}
        onText={(text) => {
          name.value = text.trim();
        }}
      />
      <p>
        Callers will find this stilt at{' '}
        <code>
          {name.value || 'your-name'}/{document.stilt.value?.info.slug}
        </code>
        . You are asked only once.
      </p>
    </Dialog>
  );
}
