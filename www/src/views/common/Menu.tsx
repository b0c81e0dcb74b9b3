import { Ellipsis } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

/** Buttons in a popover, which closes when one is used. */
export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const id = useId();
  return (
    <>
      <button type="button" class="button quiet icon" aria-label={label} title={label} popovertarget={id}>
        <Ellipsis />
      </button>
      <div id={id} class="menu" popover="auto" onClickCapture={(event) => event.currentTarget.hidePopover()}>
        {children}
      </div>
    </>
  );
}
