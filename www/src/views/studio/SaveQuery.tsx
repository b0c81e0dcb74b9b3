import { useSignal } from '@preact/signals';
import type { Document } from '../../state/document.ts';
import { author, query, save } from '../../state/saving.ts';
import { Button } from '../common/Button.tsx';
import { Dialog } from '../common/Dialog.tsx';
import { TextField } from '../common/Field.tsx';
import { Diff } from './Diff.tsx';

function close(): void {
  query.value = undefined;
}

export function SaveQuery({ document }: { document: Document }) {
  const name = useSignal('');
  const asked = query.value;
  if (!asked) return null;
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
