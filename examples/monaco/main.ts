/// <reference types="vite/client" />

import * as monaco from 'monaco-editor/editor';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
import 'monaco-editor/features/register.all';
import 'monaco-editor/languages/definitions/yaml/register';
import { registerStilt } from './stilt-language.ts';

const SOURCE = `exit: improve
steps:
  - id: draft
    fields: [{ name: Task, type: text, from: input.context }]
    systemPrompt: Do the task. 🙂
  - id: improve
    fields: [{ name: Draft, type: ingest, from: { stepId: darft } }]
    systemPrompt: Improve the draft.
`;

globalThis.MonacoEnvironment = { getWorker: () => new EditorWorker() };
registerStilt('yaml');

monaco.editor.create(document.getElementById('editor') as HTMLElement, {
  value: SOURCE,
  language: 'yaml',
  automaticLayout: true,
  tabSize: 2,
  // To Monaco, a YAML key is a string until its colon is typed.
  quickSuggestions: { other: true, strings: true },
  wordBasedSuggestions: 'off',
});
