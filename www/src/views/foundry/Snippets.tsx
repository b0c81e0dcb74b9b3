import { signal, useSignal } from '@preact/signals';
import { Copy } from 'lucide-preact';
import { SNIPPETS } from '../../model/snippets.ts';
import type { Entry } from '../../state/catalog.ts';
import { type Form, question } from '../../state/form.ts';
import { connection } from '../../state/provider.ts';
import { copy } from '../../state/transfer.ts';
import { Button } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';
import { Question } from '../common/Composer.tsx';
import { TextField } from '../common/Field.tsx';
import { Tabs } from '../common/Tabs.tsx';

type Language = keyof typeof SNIPPETS;

const TABS = Object.fromEntries(Object.keys(SNIPPETS).map((name) => [name, name])) as Record<Language, string>;

/** Where `wrangler dev` serves the Worker. */
const origin = signal('http://localhost:8787');

export function Snippets({ entry, form }: { entry: Entry; form: Form }) {
  const language = useSignal<Language>('curl');
  const { model, isSimulated } = connection.value;
  const code = SNIPPETS[language.value]({
    ...entry,
    origin: origin.value,
    model: isSimulated || !model ? 'gpt-4o-mini' : model,
    input: question.value,
    knobs: form.values.value,
    inputs: form.inputs.value,
  });
  const functions = new Set(form.structure.value?.steps.flatMap((step) => step.function ?? []));
  return (
    <div class="stack">
      <div class="composer">
        <Question form={form} />
      </div>
      <div class="card">
        <div class="card-head">
          <Tabs label="Language" variant="segmented" tabs={TABS} selected={language} />
          <Button icon={Copy} onClick={() => copy(code)}>
            Copy
          </Button>
        </div>
        <pre class="snippet">{code}</pre>
      </div>
      {language.value !== 'Worker' ? (
        <TextField
          label="Where you serve it: the Worker, or stilt serve"
          value={origin.value}
          onText={(text) => {
            origin.value = text;
          }}
        />
      ) : (
        functions.size > 0 && (
          <Callout tone="warning" text={`Add \`functions\` to the options, with \`${[...functions].join('`, `')}\`.`} />
        )
      )}
    </div>
  );
}
