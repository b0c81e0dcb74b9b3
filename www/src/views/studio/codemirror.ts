import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { forceLinting } from '@codemirror/lint';
import { highlightSelectionMatches, search, searchKeymap } from '@codemirror/search';
import { EditorState, type Text } from '@codemirror/state';
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  type ViewUpdate,
} from '@codemirror/view';
import { stilt } from 'stilt/codemirror';
import { type Diagnostic, type TextRange, validate } from 'stilt/editor';
import type { Document } from '../../state/document.ts';
import { selectStepAt } from '../../state/panes.ts';
import { look } from './editor-look.ts';

/** How long the cursor rests before the graph and the preview move to its step. */
const FOLLOW_MS = 120;

const texts = new WeakMap<Text, string>();
/** So that a visit to Foundry does not cost the undo history. */
const states = new WeakMap<Document, EditorState>();

export function textOf({ doc }: EditorState): string {
  const text = texts.get(doc) ?? doc.toString();
  texts.set(doc, text);
  return text;
}

function createState(document: Document): EditorState {
  let following: ReturnType<typeof setTimeout> | undefined;
  const onUpdate = ({ view, state, docChanged, selectionSet }: ViewUpdate): void => {
    states.set(document, state);
    if (docChanged && textOf(state) !== document.source.peek()) document.edit(textOf(state));
    // Left to its timer, the check would come a frame after the key.
    if (docChanged) forceLinting(view);
    if (!selectionSet) return;
    clearTimeout(following);
    following = setTimeout(() => selectStepAt(document, state.selection.main.head), FOLLOW_MS);
  };
  const diagnose = (source: string): Diagnostic[] =>
    source === document.source.peek() ? document.diagnostics.peek() : validate(source);
  return EditorState.create({
    doc: document.source.peek(),
    extensions: [
      stilt({ delay: 0, diagnose }),
      look,
      lineNumbers(),
      history(),
      drawSelection(),
      highlightSpecialChars(),
      highlightActiveLine(),
      highlightActiveLineGutter(),
      highlightSelectionMatches(),
      bracketMatching(),
      closeBrackets(),
      search({ top: true }),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap, ...historyKeymap, indentWithTab]),
      EditorView.lineWrapping,
      // The list of problems must not open over the line that is being typed.
      EditorView.scrollMargins.of(() => ({ bottom: 72 })),
      EditorView.contentAttributes.of({ 'aria-label': 'Stilt source. Escape and then Tab leaves it.', tabindex: '0' }),
      EditorView.updateListener.of(onUpdate),
    ],
  });
}

export const createEditor = (document: Document, root: ShadowRoot): EditorView =>
  new EditorView({ state: states.get(document) ?? createState(document), parent: root, root });

export function select(view: EditorView, { from, to }: TextRange): void {
  if (to > view.state.doc.length) return;
  const effects = EditorView.scrollIntoView(from, { y: 'start', yMargin: 96 });
  view.dispatch({ selection: { anchor: from, head: to }, effects });
  view.focus();
}
