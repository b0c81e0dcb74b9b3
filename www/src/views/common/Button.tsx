import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

interface Props {
  icon?: LucideIcon;
  type?: 'button' | 'submit';
  variant?: 'primary' | 'quiet' | 'danger';
  title?: string;
  disabled?: boolean;
  onClick?: () => unknown;
  children: ComponentChildren;
}

export function Button({ icon: Icon, type = 'button', variant, onClick, children, ...rest }: Props) {
  return (
    <button {...rest} type={type} class={`button ${variant ?? ''}`} onClick={() => onClick?.()}>
      {Icon && <Icon />}
      <span>{children}</span>
    </button>
  );
}

type IconProps = Pick<Props, 'disabled' | 'onClick'> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, disabled, onClick }: IconProps) {
  return (
    <button
      type="button"
      class="button quiet icon"
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={() => onClick?.()}
    >
      <Icon />
    </button>
  );
}
