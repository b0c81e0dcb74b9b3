import { X } from 'lucide-preact';
import { dismiss, notices } from '../../state/notices.ts';
import { Button, IconButton } from './Button.tsx';
import { Message } from './Callout.tsx';

export function Notices() {
  return (
    <section class="notices" aria-label="Notices" aria-live="polite">
      {notices.value.map((notice) => (
        <div key={notice.text} class={notice.isError ? 'notice error' : 'notice'}>
          <p>
            <Message text={notice.text} />
          </p>
          {notice.action && (
            <Button
              onClick={() => {
                dismiss(notice);
                notice.action?.run();
              }}
            >
              {notice.action.label}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </section>
  );
}
