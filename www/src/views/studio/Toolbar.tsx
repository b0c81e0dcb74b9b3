import { useComputed, useSignal } from '@preact/signals';
import {
  Braces,
  ChevronsUpDown,
  Download,
  FilePlus,
  FileUp,
  History,
  Link,
  Save,
  Store,
  Undo2,
  Upload,
} from 'lucide-preact';
import { toYaml } from 'stilt/editor';
import { STARTER } from '../../model/starter.ts';
import { entryAt } from '../../state/catalog.ts';
import type { Document } from '../../state/document.ts';
import { readDraft } from '../../state/drafts.ts';
import { reporting } from '../../state/notices.ts';
import { showRun } from '../../state/panes.ts';
import { go } from '../../state/route.ts';
import { canSave, save } from '../../state/saving.ts';
import { exportStilt, importStilt, importTrace } from '../../state/transfer.ts';
import { discard, openText } from '../../state/workspace.ts';
import { Button } from '../common/Button.tsx';
import { Menu } from '../common/Menu.tsx';
import { HistoryDialog } from './HistoryDialog.tsx';
import { OpenDialog } from './OpenDialog.tsx';
import { ShareDialog } from './ShareDialog.tsx';

const DIALOGS = { open: OpenDialog, history: HistoryDialog, share: ShareDialog };

function Standing({ document }: { document: Document }) {
  const entry = entryAt(document.origin.value);
  if (document.isAtRisk.value) return <span class="tag failed">Not stored</span>;
  if (document.isEdited.value || !entry) return <span class="tag unsaved">Unsaved</span>;
  if (entry.kind === 'library') return <span class="tag">Library</span>;
  const version = entry.stilt?.info.version;
  return (
    <span class="tag done">{version && entry.source === document.base.value ? `Version ${version}` : 'Saved'}</span>
  );
}

function Title({ document }: { document: Document }) {
  const entry = entryAt(document.origin.value);
  const info = document.stilt.value?.info;
  return (
    <>
      <strong>{(info ?? entry)?.name ?? 'Untitled'}</strong>{' '}
      <small>{entry && (entry.path ?? `${entry.author}/${entry.slug}`)}</small>
    </>
  );
}

function More({ document }: { document: Document }) {
  const { key, origin, source } = document;
  const entry = entryAt(origin.value);
  const isJson = useComputed(() => source.value.trimStart().startsWith('{')).value;
  const discardEdits = (): void => {
    const draft = readDraft(key.value);
    if (draft) discard(draft);
  };
  return (
    <Menu label="More actions">
      <Button icon={FilePlus} onClick={() => openText(STARTER)}>
        New stilt
      </Button>
      <Button icon={Upload} onClick={importStilt}>
        Import stilt…
      </Button>
      <Button icon={Download} onClick={() => exportStilt(document)}>
        Export stilt
      </Button>
      <Button icon={FileUp} onClick={() => importTrace(document, showRun)}>
        Import trace…
      </Button>
      {isJson && (
        <Button icon={Braces} onClick={() => reporting('Not converted', () => document.edit(toYaml(source.value)))}>
          Convert to YAML
        </Button>
      )}
      <Button icon={Store} disabled={!entry} onClick={() => entry && go('foundry', entry.key)}>
        View in Foundry
      </Button>
      <Button icon={Undo2} disabled={!key.value.startsWith('draft/')} onClick={discardEdits}>
        Discard edits
      </Button>
    </Menu>
  );
}

export function Toolbar({ document }: { document: Document }) {
  const dialog = useSignal<keyof typeof DIALOGS | undefined>(undefined);
  const show = (name?: keyof typeof DIALOGS) => (): void => {
    dialog.value = name;
  };
  const Shown = dialog.value && DIALOGS[dialog.value];
  return (
    <div class="toolbar">
      <button type="button" class="document-title" title="Open another stilt" onClick={show('open')}>
        <Title document={document} />
        <ChevronsUpDown />
      </button>
      <Standing document={document} />
      <div class="toolbar-actions">
        <Button icon={History} variant="quiet" onClick={show('history')}>
          History
        </Button>
        <Button icon={Link} variant="quiet" onClick={show('share')}>
          Share
        </Button>
        <Button icon={Save} title="Ctrl/⌘ + S" disabled={!canSave(document)} onClick={() => save(document)}>
          Save
        </Button>
        <More document={document} />
      </div>
      {Shown && <Shown document={document} onClose={show()} />}
    </div>
  );
}
