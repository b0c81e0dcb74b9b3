// The editor's colours are the page's custom properties, so it follows the theme with no second definition.

import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { RangeSetBuilder } from '@codemirror/state';
import { Decoration, EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const highlighting = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--code-key)' },
  { tag: tags.string, color: 'var(--code-string)' },
  { tag: [tags.labelName, tags.typeName], color: 'var(--code-anchor)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
  { tag: [tags.punctuation, tags.meta], color: 'var(--muted)' },
]);

/** A wrapped line goes on under its own indentation, which in YAML carries the meaning. */
const hangingIndent = EditorView.decorations.of(({ state: { doc }, viewport }) => {
  const lines = new RangeSetBuilder<Decoration>();
  for (let at = viewport.from; at <= viewport.to; ) {
    const { from, to, text } = doc.lineAt(at);
    const indent = Math.min(text.search(/[^ -]|$/), 24);
    lines.add(from, from, Decoration.line({ attributes: { style: `--indent:${indent}ch` } }));
    at = to + 1;
  }
  return lines.finish();
});

const control = {
  font: 'inherit',
  color: 'var(--text)',
  background: 'var(--surface)',
  border: '1px solid var(--line-strong)',
  borderRadius: '6px',
};

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '12.5px', color: 'var(--text)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65', fontVariantLigatures: 'none' },
  '.cm-content': { padding: '12px 0 80px' },
  '.cm-line': { padding: '0 14px 0 calc(6px + var(--indent, 0ch))', textIndent: 'calc(-1 * var(--indent, 0ch))' },
  '.cm-cursor': { borderLeft: '2px solid var(--accent)' },
  '.cm-gutters': { background: 'var(--surface)', color: 'var(--muted)', border: 'none' },
  '.cm-lineNumbers .cm-gutterElement': { padding: '0 8px 0 14px' },
  '.cm-activeLine, .cm-activeLineGutter': { background: 'var(--hover)' },
  '.cm-activeLineGutter': { color: 'var(--text)' },
  '.cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground': {
    background: 'var(--selection)',
  },
  '.cm-selectionMatch, &.cm-focused .cm-matchingBracket': { background: 'var(--accent-soft)' },
  '.cm-searchMatch': { background: 'var(--gold-soft)', outline: '1px solid var(--gold)' },
  '.cm-panels': { background: 'var(--canvas)', color: 'var(--text)', borderColor: 'var(--line)', zIndex: '1' },
  '.cm-textfield, .cm-button': control,
  '.cm-tooltip': { ...control, borderRadius: '8px', boxShadow: 'var(--shadow-high)', fontFamily: 'var(--sans)' },
  '.cm-tooltip code': { fontFamily: 'var(--mono)', fontSize: '0.94em' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: 'var(--mono)', padding: '4px', maxHeight: '16em' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '3px 8px', borderRadius: '5px' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-soft)', color: 'var(--text)' },
  '.cm-completionIcon': { display: 'none' },
  '.cm-completionDetail': { fontFamily: 'var(--sans)', fontStyle: 'normal', color: 'var(--muted)' },
  '.cm-completionMatchedText': { textDecoration: 'none', fontWeight: '700' },
  '.cm-diagnostic': { padding: '8px 10px', maxWidth: '36em' },
  '.cm-diagnosticAction': { ...control, margin: '6px 0 2px', padding: '3px 8px' },
});

export const look = [theme, syntaxHighlighting(highlighting), hangingIndent];
