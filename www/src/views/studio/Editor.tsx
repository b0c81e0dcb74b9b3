import { effect } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { editBetween } from '../../model/text.ts';
import type { Document } from '../../state/document.ts';
import { revealed } from '../../state/panes.ts';
import { createEditor, select, textOf } from './codemirror.ts';

export function Editor({ document }: { document: Document }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its style sheets, and needs no inline style sheet from the CSP.
    const view = createEditor(document, (host.current as HTMLElement).attachShadow({ mode: 'open' }));
    const stopSyncing = effect(() => {
      const [shown, source] = [textOf(view.state), document.source.value];
      if (shown !== source) view.dispatch({ changes: editBetween(shown, source), userEvent: 'studio' });
    });
    const stopRevealing = effect(() => {
      const range = revealed.value;
      // By the next frame the pane is in front.
      if (range) requestAnimationFrame(() => select(view, range));
    });
    return () => {
      stopSyncing();
      stopRevealing();
      revealed.value = undefined;
      view.destroy();
    };
  }, [document]);
  return <div ref={host} class="editor" />;
}
