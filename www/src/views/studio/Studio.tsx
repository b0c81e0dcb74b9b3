import { useEffect } from 'preact/hooks';
import type { Document } from '../../state/document.ts';
import { hasOnePane, pane, runDocument } from '../../state/panes.ts';
import { save } from '../../state/saving.ts';
import { Tabs } from '../common/Tabs.tsx';
import { Banners } from './Banners.tsx';
import { Bench } from './Bench.tsx';
import { Editor } from './Editor.tsx';
import { Problems } from './Problems.tsx';
import { SaveQuery } from './SaveQuery.tsx';
import { Structure } from './Structure.tsx';
import { Toolbar } from './Toolbar.tsx';

const SIDES = { steps: 'Steps', bench: 'Try it' };

export function Studio({ document }: { document: Document }) {
  useEffect(() => {
    const shortcut = (event: KeyboardEvent): void => {
      if (!(event.ctrlKey || event.metaKey) || (event.target as Element).closest('dialog')) return;
      if (event.key === 's') void save(document);
      else if (event.key === 'Enter') runDocument(document);
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener('keydown', shortcut, true);
    return () => removeEventListener('keydown', shortcut, true);
  }, [document]);
  return (
    <main class="studio" data-pane={pane.value}>
      <h1 class="visually-hidden">Studio</h1>
      <Toolbar document={document} />
      <Banners document={document} />
      <Tabs label="Panes" tabs={hasOnePane.value ? { source: 'Source', ...SIDES } : SIDES} selected={pane} />
      <div class="panes" key={document}>
        <section class="pane source" aria-label="Source">
          <Editor document={document} />
          <Problems document={document} />
        </section>
        <Structure document={document} />
        <Bench document={document} />
      </div>
      <SaveQuery document={document} />
    </main>
  );
}
