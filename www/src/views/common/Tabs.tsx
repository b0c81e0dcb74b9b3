import type { Signal } from '@preact/signals';

interface Props<T extends string> {
  label: string;
  /** The title of each tab. */
  tabs: Partial<Record<T, string>>;
  selected: Signal<T>;
  variant?: 'underlined' | 'segmented';
}

export function Tabs<T extends string>({ label, tabs, selected, variant = 'underlined' }: Props<T>) {
  const names = Object.keys(tabs) as T[];
  const move = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (names.indexOf(selected.value) + step + names.length) % names.length;
    const tab = (event.currentTarget as HTMLElement).children[index] as HTMLElement;
    tab.focus();
    tab.click();
  };
  return (
    <div class={`tabs ${variant}`} role="tablist" aria-label={label} onKeyDown={move}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === selected.value}
          tabIndex={name === selected.value ? 0 : -1}
          onClick={() => {
            selected.value = name;
          }}
        >
          {tabs[name]}
        </button>
      ))}
    </div>
  );
}
