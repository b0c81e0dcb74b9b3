import { Play, Square } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { type Form, inputTexts, question } from '../../state/form.ts';
import { Button } from './Button.tsx';
import { Message } from './Callout.tsx';

export function Question({ form }: { form: Form }) {
  return (
    <>
      <label>
        <span>Question</span>
        <textarea
          rows={2}
          placeholder="Ask anything"
          value={question.value}
          onInput={(event) => {
            question.value = event.currentTarget.value;
          }}
        />
      </label>
      {form.fields.value.map(({ name, optional }) => (
        <label key={name}>
          <span>
            {name} {optional && <small>optional</small>}
          </span>
          <textarea
            rows={1}
            value={inputTexts.value.get(name) ?? ''}
            onInput={(event) => {
              inputTexts.value = new Map(inputTexts.value).set(name, event.currentTarget.value);
            }}
          />
        </label>
      ))}
    </>
  );
}

interface Props {
  form: Form;
  verb: string;
  isRunning: boolean;
  obstacle: string | undefined;
  onRun: () => void;
  onCancel: () => void;
  /** Other ways to run. */
  children?: ComponentChildren;
}

export function Composer({ form, verb, isRunning, obstacle, onRun, onCancel, children }: Props) {
  const runOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!obstacle && !isRunning) onRun();
  };
  return (
    <form class="composer" onKeyDown={runOnEnter}>
      <Question form={form} />
      <div class="composer-actions">
        <p>{obstacle ? <Message text={obstacle} /> : <kbd>Ctrl/⌘ + Enter</kbd>}</p>
        {children}
        <Button
          icon={isRunning ? Square : Play}
          variant={isRunning ? undefined : 'primary'}
          disabled={!isRunning && obstacle !== undefined}
          onClick={isRunning ? onCancel : onRun}
        >
          {isRunning ? 'Cancel' : verb}
        </Button>
      </div>
    </form>
  );
}
