import { CircleAlert, CircleCheck, Lightbulb, TriangleAlert, Wrench } from 'lucide-preact';
import type { Diagnostic } from 'stilt';
import { applyEdits } from 'stilt/editor';
import { capitalise, count } from '../../model/format.ts';
import type { Document } from '../../state/document.ts';
import { reveal } from '../../state/panes.ts';
import { Button } from '../common/Button.tsx';
import { Message } from '../common/Callout.tsx';

const ICONS = { error: CircleAlert, warning: TriangleAlert, hint: Lightbulb };
const LISTED = 50;

function Problem({ document, diagnostic }: { document: Document; diagnostic: Diagnostic }) {
  const { severity, message, help, fix, line } = diagnostic;
  const Icon = ICONS[severity];
  return (
    <li class={severity}>
      <Icon aria-label={severity} role="img" />
      <button type="button" onClick={() => reveal(diagnostic)}>
        <Message text={capitalise(message)} /> <small>line {line}</small>
        {help && (
          <span class="help">
            <Message text={capitalise(help)} />
          </span>
        )}
      </button>
      {fix && (
        <Button icon={Wrench} onClick={() => document.edit(applyEdits(document.source.value, fix.edits))}>
          {capitalise(fix.title.replaceAll('`', ''))}
        </Button>
      )}
    </li>
  );
}

export function Problems({ document }: { document: Document }) {
  const groups = Object.keys(ICONS)
    .map((severity) => ({ severity, found: document.diagnostics.value.filter((one) => one.severity === severity) }))
    .filter(({ found }) => found.length > 0);
  return (
    <section class="problems" aria-label="Problems">
      <p role="status">
        {groups.length === 0 && <CircleCheck />}
        {groups.map(({ severity, found }) => count(found.length, severity)).join(', ') || 'No problems'}
      </p>
      <ul>
        {groups
          .flatMap(({ found }) => found)
          .slice(0, LISTED)
          .map((diagnostic, index) => (
            <Problem key={index} {...{ document, diagnostic }} />
          ))}
      </ul>
    </section>
  );
}
