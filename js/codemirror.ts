// `stilt/codemirror`: the services of `stilt/editor` as one CodeMirror 6 extension.

import {
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  pickedCompletion,
} from '@codemirror/autocomplete';
import { yaml } from '@codemirror/lang-yaml';
import { defaultHighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Action, type Diagnostic as LintDiagnostic, linter, lintKeymap } from '@codemirror/lint';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, hoverTooltip, keymap, showDialog, type Tooltip } from '@codemirror/view';
import {
  type CompletionKind,
  complete,
  type Diagnostic,
  definition,
  hover,
  nameAt,
  rename,
  StiltError,
  validate,
} from './editor.ts';
import type { CompileOptions } from './source.ts';

export interface StiltExtensionOptions extends CompileOptions {
  /** Milliseconds from the last change to the next check. Default: 150. */
  delay?: number;
  /** In place of `validate`, for a page that has checked the text already. */
  diagnose?: (source: string) => Diagnostic[];
  /** Hears the result of each check. */
  onDiagnostics?: (diagnostics: Diagnostic[]) => void;
}

/**
 * YAML highlighting, diagnostics with fixes (Mod-. applies the one at the cursor), completion, hover, go to definition
 * (F12 or Mod-click) and rename (F2).
 */
export function stilt({ delay = 150, diagnose, onDiagnostics, ...options }: StiltExtensionOptions = {}): Extension {
  const check = ({ doc }: EditorState): Diagnostic[] => diagnose?.(doc.toString()) ?? validate(doc.toString(), options);
  const lint = ({ state }: EditorView): LintDiagnostic[] => {
    const diagnostics = check(state);
    onDiagnostics?.(diagnostics);
    return diagnostics.map((diagnostic) => toLint(diagnostic, check));
  };
  const fixAtCursor = (view: EditorView): boolean => {
    const { head } = view.state.selection.main;
    return applyFix(
      view,
      check(view.state).find(({ from, to, fix }) => fix && from <= head && head <= to),
    );
  };
  return [
    yaml(),
    syntaxHighlighting(defaultHighlightStyle, { fallback: true }),
    linter(lint, { delay }),
    autocompletion(),
    EditorState.languageData.of(() => LANGUAGE_DATA),
    hoverTooltip(tooltip, { hideOnChange: true }),
    keymap.of([
      { key: 'F12', run: goToDefinition },
      { key: 'F2', run: renameAtCursor },
      { key: 'Mod-.', run: fixAtCursor },
      ...lintKeymap,
    ]),
    EditorView.domEventHandlers({ mousedown: followClick }),
    theme,
  ];
}

function toLint(diagnostic: Diagnostic, check: (state: EditorState) => Diagnostic[]): LintDiagnostic {
  const { from, to, severity, code, message, help, fix } = diagnostic;
  // The text may have changed since the check, so the fix is worked out afresh.
  const apply: Action['apply'] = (view, now) =>
    applyFix(
      view,
      check(view.state).find((found) => found.code === code && found.from === now),
    );
  return {
    from,
    to,
    severity,
    source: code,
    message: help ? `${message}\n${help}` : message,
    renderMessage: () => element('span', 'cm-stilt-message', ...withCode(message), ...(help ? [prose(help)] : [])),
    actions: fix ? [{ name: fix.title.replaceAll('`', ''), apply }] : [],
  };
}

function applyFix(view: EditorView, diagnostic: Diagnostic | undefined): boolean {
  if (!diagnostic?.fix || view.state.readOnly) return false;
  view.dispatch({ changes: diagnostic.fix.edits, userEvent: 'input.fix' });
  return true;
}

const ICONS: Record<CompletionKind, string> = {
  key: 'property',
  value: 'enum',
  step: 'function',
  knob: 'constant',
  field: 'variable',
};

function completions(context: CompletionContext): CompletionResult | null {
  // Unasked, the list would open on every new line, and Enter would pick from it.
  if (!context.explicit && !context.matchBefore(/[^\s,\]}]$|: $|\{[^{}]*$/)) return null;
  const found = complete(context.state.doc.toString(), context.pos);
  if (!found) return null;
  const tail = found.to - context.pos;
  return {
    from: found.from,
    options: found.items.map(({ label, kind, insert, cursor = insert.length, detail, doc }, place) => ({
      label,
      type: ICONS[kind],
      detail,
      info: doc ? () => prose(doc) : undefined,
      boost: -Math.min(place, 99),
      apply: (view, completion, from, to) =>
        view.dispatch({
          changes: { from, to: to + tail, insert },
          selection: { anchor: from + cursor },
          annotations: pickedCompletion.of(completion),
          userEvent: 'input.complete',
          scrollIntoView: true,
        }),
    })),
  };
}

const LANGUAGE_DATA = [{ autocomplete: completions }];

function tooltip({ state }: EditorView, offset: number): Tooltip | null {
  const found = hover(state.doc.toString(), offset);
  if (!found) return null;
  const { from, to, title, detail, doc } = found;
  const dom = element('div', 'cm-stilt-hover', element('strong', '', title));
  if (detail) dom.append(element('div', 'cm-stilt-prose', detail));
  if (doc) dom.append(prose(doc));
  return { pos: from, end: to, above: true, create: () => ({ dom }) };
}

/** A command: selects the name of the step, knob or field that the cursor refers to. */
export function goToDefinition(view: EditorView): boolean {
  return jump(view, view.state.selection.main.head);
}

function followClick(event: MouseEvent, view: EditorView): boolean {
  const offset = event.button === 0 && (event.ctrlKey || event.metaKey) ? view.posAtCoords(event) : null;
  return offset !== null && jump(view, offset);
}

function jump(view: EditorView, offset: number): boolean {
  const target = definition(view.state.doc.toString(), offset);
  if (!target) return false;
  view.dispatch({ selection: { anchor: target.from, head: target.to }, scrollIntoView: true });
  view.focus();
  return true;
}

/** A command: asks for a new name for the step, knob or field at the cursor. */
export function renameAtCursor(view: EditorView): boolean {
  const found = nameAt(view.state.doc.toString(), view.state.selection.main.head);
  if (!found || view.state.readOnly) return false;
  void askForName(view, found.from, `Rename the ${found.kind} to`, found.name);
  return true;
}

async function askForName(view: EditorView, offset: number, label: string, value: string): Promise<void> {
  const { doc } = view.state;
  const input = { name: 'name', type: 'text', value };
  const { result, close } = showDialog(view, { label, input, submitLabel: 'Rename', focus: true, top: true });
  const form = await result;
  view.dispatch({ effects: close });
  view.focus();
  if (!form || view.state.doc !== doc) return;
  const name = String(new FormData(form).get('name')).trim();
  try {
    view.dispatch({ changes: rename(doc.toString(), offset, name), userEvent: 'input.rename' });
  } catch (error) {
    if (!(error instanceof StiltError)) throw error;
    await askForName(view, offset, `${error.message} New name`, name);
  }
}

/** Children are appended as nodes and text, never parsed, so a stilt's words cannot become markup. */
function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function withCode(text: string): (Node | string)[] {
  return text.split('`').map((part, index) => (index % 2 ? element('code', '', part) : part));
}

function prose(text: string): HTMLElement {
  return element('div', 'cm-stilt-prose', ...withCode(text));
}

const theme = EditorView.baseTheme({
  '.cm-stilt-hover': { padding: '4px 8px' },
  '.cm-stilt-prose': { maxWidth: '36em', whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' },
  '.cm-stilt-message .cm-stilt-prose': { opacity: '0.8' },
});
