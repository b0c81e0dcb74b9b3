// Stilts and traces into and out of the page.

import { MAX_SOURCE_BYTES } from '../model/share.ts';
import { MAX_TRACE_BYTES, parseTrace } from '../model/trace-file.ts';
import type { Document } from './document.ts';
import { notify, reporting } from './notices.ts';
import { Run } from './run.ts';
import { openText } from './workspace.ts';

function download(name: string, text: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function pick(accept: string, maxBytes: number, take: (text: string, name: string) => void): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', accept });
  input.onchange = () => {
    const file = input.files?.[0];
    if (!file) return;
    void reporting(`Could not import ${file.name}`, async () => {
      if (file.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
      take(await file.text(), file.name);
    });
  };
  input.click();
}

export const importStilt = (): void => pick('.yaml,.yml,.json', MAX_SOURCE_BYTES, openText);

export const importTrace = ({ run, stilt }: Document, onShown: () => void): void =>
  pick('.json', MAX_TRACE_BYTES, (text, name) => {
    const imported = Run.imported(parseTrace(text), name, stilt.value);
    run.value?.cancel();
    run.value = imported;
    onShown();
  });

export const exportStilt = ({ source, stilt }: Document): void =>
  download(`${stilt.value?.info.slug ?? 'untitled'}.yaml`, source.value);

export const exportTrace = ({ progress, isSimulated }: Run): void =>
  download('trace.json', JSON.stringify({ ...progress.value.trace, simulated: isSimulated || undefined }));

export const copy = (text: string): Promise<void> =>
  reporting('Could not copy', async () => {
    if (!navigator.clipboard) throw new Error('the browser allows that only over HTTPS. Select the text instead.');
    await navigator.clipboard.writeText(text);
    notify({ text: 'Copied.' });
  });
