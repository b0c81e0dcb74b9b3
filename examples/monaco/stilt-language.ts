import { editor, languages, MarkerSeverity, Range } from 'monaco-editor/editor';
import * as stilt from 'stilt/editor';

const SEVERITIES = { error: MarkerSeverity.Error, warning: MarkerSeverity.Warning, hint: MarkerSeverity.Hint };
const { Property, EnumMember, Method, Constant, Variable } = languages.CompletionItemKind;
const ICONS = { key: Property, value: EnumMember, step: Method, knob: Constant, field: Variable };
const { SymbolKind } = languages;
const SYMBOLS = { step: SymbolKind.Method, knob: SymbolKind.Constant, field: SymbolKind.Field };

/** Treats every model of that language as a stilt. Call it before the first one is made. */
export function registerStilt(language: string): void {
  editor.onDidCreateModel((model) => {
    if (model.getLanguageId() !== language) return;
    const check = (): void => {
      const markers = stilt.validate(model.getValue()).map((found) => marker(model, found));
      editor.setModelMarkers(model, 'stilt', markers);
    };
    model.onDidChangeContent(check);
    check();
  });

  languages.registerCodeActionProvider(language, {
    provideCodeActions: (model, selection) => ({
      actions: stilt.validate(model.getValue()).flatMap((found) => {
        if (!found.fix || !Range.areIntersectingOrTouching(range(model, found), selection)) return [];
        const edit = workspaceEdit(model, found.fix.edits);
        return { title: found.fix.title, kind: 'quickfix', isPreferred: true, edit };
      }),
      dispose() {},
    }),
  });

  languages.registerCompletionItemProvider(language, {
    triggerCharacters: ['{', '.'],
    provideCompletionItems(model, position) {
      const offset = model.getOffsetAt(position);
      const found = stilt.complete(model.getValue(), offset);
      if (!found) return undefined;
      const replace = range(model, found);
      return {
        suggestions: found.items.map(({ label, kind, insert, cursor = insert.length, detail, doc }, place) => ({
          label,
          kind: ICONS[kind],
          insertText: `${snippetText(insert.slice(0, cursor))}$0${snippetText(insert.slice(cursor))}`,
          insertTextRules: languages.CompletionItemInsertTextRule.InsertAsSnippet,
          sortText: String(place).padStart(4, '0'),
          range: replace,
          detail,
          documentation: doc && { value: doc },
        })),
      };
    },
  });

  languages.registerHoverProvider(language, {
    provideHover(model, position) {
      const found = stilt.hover(model.getValue(), model.getOffsetAt(position));
      if (!found) return undefined;
      // Indented, the stilt's own words are a code block and cannot become links or images.
      const plain = [found.title, found.detail ?? ''].join('\n').trim().replace(/^/gm, '    ');
      return { range: range(model, found), contents: [{ value: `&nbsp;\n\n${plain}` }, { value: found.doc ?? '' }] };
    },
  });

  languages.registerDefinitionProvider(language, {
    provideDefinition(model, position) {
      const found = stilt.definition(model.getValue(), model.getOffsetAt(position));
      return found && { uri: model.uri, range: range(model, found) };
    },
  });

  languages.registerReferenceProvider(language, {
    provideReferences: (model, position) =>
      stilt
        .references(model.getValue(), model.getOffsetAt(position))
        .map((found) => ({ uri: model.uri, range: range(model, found) })),
  });

  languages.registerRenameProvider(language, {
    resolveRenameLocation(model, position) {
      const found = stilt.nameAt(model.getValue(), model.getOffsetAt(position));
      if (found) return { range: range(model, found), text: found.name };
      return { range: Range.fromPositions(position), text: '', rejectReason: 'This is no step, knob or field.' };
    },
    provideRenameEdits(model, position, name) {
      try {
        return workspaceEdit(model, stilt.rename(model.getValue(), model.getOffsetAt(position), name));
      } catch (error) {
        if (!(error instanceof stilt.StiltError)) throw error;
        return { edits: [], rejectReason: error.message };
      }
    },
  });

  languages.registerDocumentSymbolProvider(language, {
    provideDocumentSymbols: (model) => stilt.outline(model.getValue()).map((item) => symbol(model, item)),
  });
}

function range(model: editor.ITextModel, { from, to }: stilt.TextRange): Range {
  return Range.fromPositions(model.getPositionAt(from), model.getPositionAt(to));
}

function marker(model: editor.ITextModel, found: stilt.Diagnostic): editor.IMarkerData {
  const message = found.help ? `${found.message}\n${found.help}` : found.message;
  return { ...range(model, found), severity: SEVERITIES[found.severity], code: found.code, message };
}

function workspaceEdit(model: editor.ITextModel, edits: stilt.TextEdit[]): languages.WorkspaceEdit {
  const [resource, versionId] = [model.uri, model.getVersionId()];
  return {
    edits: edits.map((edit) => ({ resource, versionId, textEdit: { range: range(model, edit), text: edit.insert } })),
  };
}

function symbol(model: editor.ITextModel, item: stilt.OutlineItem): languages.DocumentSymbol {
  return {
    name: item.name,
    detail: item.detail,
    kind: SYMBOLS[item.kind],
    tags: [],
    range: range(model, item),
    selectionRange: range(model, item.nameRange),
    children: item.children.map((child) => symbol(model, child)),
  };
}

function snippetText(text: string): string {
  return text.replace(/[$}\\]/g, '\\$&');
}
