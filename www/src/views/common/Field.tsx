import { Search } from 'lucide-preact';

interface Props {
  label: string;
  value: string;
  onText?: (text: string) => void;
  type?: 'url' | 'password';
  required?: boolean;
  pattern?: string;
  title?: string;
  placeholder?: string;
  list?: string;
}

export function TextField({ label, onText, type, ...rest }: Props) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        {...rest}
        // Preact's types tie each `type` to its own set of roles, and take no union.
        type={type as 'url'}
        autocomplete="off"
        spellcheck={false}
        readOnly={!onText}
        onInput={(event) => onText?.(event.currentTarget.value)}
      />
    </label>
  );
}

export function SearchField({ query }: { query: { value: string } }) {
  return (
    <label class="search">
      <Search />
      <input
        type="search"
        aria-label="Search stilts"
        placeholder="Search by name or author/slug"
        value={query.value}
        onInput={(event) => {
          query.value = event.currentTarget.value;
        }}
      />
    </label>
  );
}
