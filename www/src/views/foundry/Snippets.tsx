import { signal, useSignal } from '@preact/signals';
import { Copy } from 'lucide-preact';
import { SNIPPETS } from '../../model/snippets.ts';
import { addressOf, type Entry } from '../../state/catalog.ts';
import { type Form, question } from '../../state/form.ts';
import { isLocal, session } from '../../state/local.ts';
import { settings } from '../../state/provider.ts';
import { copy } from '../../state/transfer.ts';
import { Button } from '../common/Button.tsx';
import { Callout } from '../common/Callout.tsx';
import { Question } from '../common/Composer.tsx';
import { TextField } from '../common/Field.tsx';
import { Tabs } from '../common/Tabs.tsx';

type Language = keyof typeof SNIPPETS;

const TABS = Object.fromEntries(Object.keys(SNIPPETS).map((name) => [name, name])) as Record<Language, string>;

/** Where `wrangler dev` serves the Worker. */
const WORKER_ORIGIN = 'http://localhost:8787';

const typedOrigin = signal<string | undefined>(undefined);

function Whereabouts({ entry, isServed }: { entry: Entry; isServed: boolean }) {
  const text = isServed
    ? 'The `stilt studio` command serves this stilt at this address, and asks for no key.'
    : `Start the Worker with \`wrangler dev\`, or export the stilt to \`DIR/${addressOf(entry)}.yaml\` and run \`stilt serve DIR\`.`;
  return <Callout tone="info" text={text} />;
}

export function Snippets({ entry, form }: { entry: Entry; form: Form }) {
  const language = useSignal<Language>('curl');
  const isInCommand = isLocal && entry.kind !== 'saved';
  const origin = typedOrigin.value ?? (isInCommand ? location.origin : WORKER_ORIGIN);
  const isServed = isInCommand && origin === location.origin;
  const { kind, model } = settings.value;
  // The command calls its own provider, whichever one the page calls.
  const knownModel = isServed && kind !== 'local' ? session.value.provider?.model : kind !== 'simulated' && model;
  const code = SNIPPETS[language.value]({
    ...entry,
    origin,
    needsKey: !isServed,
    model: knownModel || 'gpt-4o-mini',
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
        <>
          <TextField
            label="Where you serve it"
            value={origin}
            onText={(text) => {
              typedOrigin.value = text;
            }}
          />
          <Whereabouts entry={entry} isServed={isServed} />
        </>
      ) : (
        functions.size > 0 && (
          <Callout tone="warning" text={`Add \`functions\` to the options, with \`${[...functions].join('`, `')}\`.`} />
        )
      )}
    </div>
  );
}
