import { moment } from '../../model/format.ts';
import { normalise } from '../../model/text.ts';
import { entryAt } from '../../state/catalog.ts';
import type { Document } from '../../state/document.ts';
import { go } from '../../state/route.ts';
import { exportStilt } from '../../state/transfer.ts';
import { otherDraft } from '../../state/workspace.ts';
import { Button } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';

export function Banners({ document }: { document: Document }) {
  const entry = entryAt(document.origin.value);
  const isOvertaken = entry && entry.kind !== 'library' && entry.source !== document.base.value;
  const other = otherDraft(document);
  const where = entry?.kind === 'file' ? 'on disk' : 'in another tab';
  return (
    <div class="banners">
      {document.isAtRisk.value && (
        <Callout
          tone="error"
          text="This browser’s storage is full or blocked, so your latest edits exist only on this page."
        >
          <Button onClick={() => exportStilt(document)}>Download them</Button>
        </Callout>
      )}
      {isOvertaken && (
        <Callout tone="warning" text={`This stilt has been saved ${where} since you opened it.`}>
          {!document.isEdited.value && (
            <Button onClick={() => document.rebase(entry.key, entry.source, normalise(entry.source))}>
              Load the new version
            </Button>
          )}
        </Callout>
      )}
      {other && (
        <Callout tone="info" text={`This stilt has other unsaved edits, from ${moment(other.editedAt)}.`}>
          <Button onClick={() => go('studio', other.key)}>Open them</Button>
        </Callout>
      )}
      {document.key.value.startsWith('share/') && (
        <Callout tone="info" text="Opened from a link. Nothing runs until you say so: read the prompts first." />
      )}
    </div>
  );
}
