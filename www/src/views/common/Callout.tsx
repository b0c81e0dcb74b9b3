import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, error: CircleAlert };

/** A message in which `backticks` mark code. */
export function Message({ text }: { text: string }) {
  return <>{text.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Callout(props: { tone: keyof typeof ICONS; text: string; children?: ComponentChildren }) {
  const Icon = ICONS[props.tone];
  return (
    <div class={`callout ${props.tone}`} role={props.tone === 'error' ? 'alert' : 'status'}>
      <Icon />
      <p>
        <Message text={props.text} />
      </p>
      {props.children}
    </div>
  );
}
