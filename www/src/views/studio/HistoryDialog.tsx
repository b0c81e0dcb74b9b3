import { useSignal } from '@preact/signals';
import { History, RotateCcw, Trash2 } from 'lucide-preact';
import { useEffect } from 'preact/hooks';
import { count, moment } from '../../model/format.ts';
import type { Document } from '../../state/document.ts';
import { reporting } from '../../state/notices.ts';
import { deleteSaved, restore } from '../../state/saving.ts';
import { type Version, versionsOf } from '../../state/versions.ts';
import { Button } from '../common/Button.tsx';
import { Dialog } from '../common/Dialog.tsx';
import { Empty } from '../common/Empty.tsx';
import { Tabs } from '../common/Tabs.tsx';
import { Diff } from './Diff.tsx';

const nameOf = ({ number }: Version): string => (number ? `Version ${number}` : 'As found on disk');

/** The button that deletes appears beside the one that asks, where a double click does not reach it. */
function Deletion({ versions, onDelete }: { versions: number; onDelete: () => void }) {
  const isAsking = useSignal(false);
  const toggle = (): void => {
    isAsking.value = !isAsking.value;
  };
  return (
    <>
      {isAsking.value && (
        <Button variant="danger" onClick={onDelete}>
          Delete {count(versions, 'version')} for good
        </Button>
      )}
      <Button icon={isAsking.value ? undefined : Trash2} variant="quiet" onClick={toggle}>
        {isAsking.value ? 'No, keep this stilt' : 'Delete stilt…'}
      </Button>
    </>
  );
}

export function HistoryDialog({ document, onClose }: { document: Document; onClose: () => void }) {
  const versions = useSignal<Version[] | undefined>(undefined);
  const place = useSignal(0);
  const against = useSignal<'previous' | 'editor'>('previous');
  const origin = document.origin.value ?? '';
  useEffect(() => {
    void reporting('Could not read the history', async () => {
      versions.value = (await versionsOf(origin)).reverse();
    });
  }, [origin, versions]);

  if (!versions.value) return null;
  const [chosen, previous] = versions.value.slice(place.value);
  if (!chosen)
    return (
      <Dialog title="History" onClose={onClose}>
        <Empty icon={History} title="No saved versions yet">
          Each save adds a version here, which you can compare and restore.
        </Empty>
      </Dialog>
    );
  return (
    <Dialog
      title="History"
      wide
      onClose={onClose}
      onSubmit={() => {
        restore(document, chosen);
        onClose();
      }}
      actions={
        <>
          {origin.startsWith('saved/') && (
            <Deletion versions={versions.value.length} onDelete={() => deleteSaved(document).then(onClose)} />
          )}
          <Button type="submit" icon={RotateCcw} variant="primary">
            Restore {nameOf(chosen).toLowerCase()}
          </Button>
        </>
      }
    >
      <div class="history">
        <fieldset class="choices">
          <legend class="visually-hidden">Versions</legend>
          {versions.value.map((version, index) => (
            <label key={index}>
              <input
                type="radio"
                name="version"
                checked={version === chosen}
                onChange={() => {
                  place.value = index;
                }}
              />
              <strong>{nameOf(version)}</strong> <span>{moment(version.savedAt)}</span>
            </label>
          ))}
        </fieldset>
        <div>
          <Tabs
            label="Compare"
            variant="segmented"
            tabs={{ previous: 'What it changed', editor: 'What restoring changes' }}
            selected={against}
          />
          <Diff
            before={against.value === 'editor' ? document.source.value : (previous?.source ?? '')}
            after={chosen.source}
          />
        </div>
      </div>
    </Dialog>
  );
}
