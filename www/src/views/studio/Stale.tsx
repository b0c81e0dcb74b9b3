import type { Document } from '../../state/document.ts';

export function Stale({ document }: { document: Document }) {
  if (!document.isStale.value || !document.stilt.value) return null;
  return (
    <span class="tag stale" title="The source has errors, so this shows the last text that had none">
      Stale
    </span>
  );
}
