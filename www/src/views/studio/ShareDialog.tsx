import { useSignal } from '@preact/signals';
import { Copy } from 'lucide-preact';
import { useEffect } from 'preact/hooks';
import { encodeShare } from '../../model/share.ts';
import type { Document } from '../../state/document.ts';
import { isLocal } from '../../state/local.ts';
import { href, keyOf } from '../../state/route.ts';
import { copy } from '../../state/transfer.ts';
import { Button } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';
import { Dialog } from '../common/Dialog.tsx';
import { TextField } from '../common/Field.tsx';

export function ShareDialog({ document, onClose }: { document: Document; onClose: () => void }) {
  const link = useSignal('');
  useEffect(() => {
    void encodeShare(document.source.value).then((payload) => {
      link.value = location.origin + location.pathname + href('studio', keyOf('share', payload));
    });
  }, [document, link]);
  return (
    <Dialog
      title="Share by link"
      onClose={onClose}
      onSubmit={() => copy(link.value).then(onClose)}
      actions={
        <Button type="submit" icon={Copy} variant="primary" disabled={!link.value}>
          Copy link
        </Button>
      }
    >
      <p>The link holds the stilt’s text and nothing else: no key, provider, question or run. Nothing is uploaded.</p>
      <TextField label="Link" value={link.value} />
      {isLocal && (
        <Callout
          tone="info"
          text="It points at this computer. It opens for anyone who runs `stilt studio` on the same port."
        />
      )}
    </Dialog>
  );
}
