import { enter } from './core.ts';
import { encode, type HostOptions, hostFields } from './options.ts';

/** `text` without the keys, header values and queries in `options`. Errors, events and traces have had this done. */
export function redact(text: string, options: HostOptions): string {
  const encoded = encode(hostFields(options));
  return enter((core) => core.redact(text, encoded));
}
