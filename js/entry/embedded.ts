// The default loader. The wasm travels inside the JavaScript, where no bundler can lose it.

import { provideModule } from '../core.ts';
import base64 from './stilt.wasm?base64';

function decode(text: string): Uint8Array<ArrayBuffer> {
  const { fromBase64 } = Uint8Array as { fromBase64?: typeof decode };
  if (fromBase64) return fromBase64(text);
  // Named through `globalThis`, or bundlers add a polyfill for it.
  if (globalThis.Buffer) return globalThis.Buffer.from(text, 'base64');
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

let compiled: WebAssembly.Module | undefined;

provideModule(() => {
  compiled ??= new WebAssembly.Module(decode(base64));
  return compiled;
});
