import { provideModule } from '../core.ts';
import { describeThrown, StiltError } from '../error.ts';

export * from '../index.ts';

/** `stilt/stilt.wasm`: compiled, as bytes, as a response, or as a URL to fetch. */
export type WasmSource = WebAssembly.Module | BufferSource | Response | URL | string;

/**
 * Gives `stilt/slim`, `stilt/slim/editor` and `stilt/slim/codemirror` their wasm. Await it before any other call; a
 * compiled module takes effect at once.
 */
export async function init(wasm: WasmSource | PromiseLike<WasmSource>): Promise<void> {
  try {
    const compiled = wasm instanceof WebAssembly.Module ? wasm : await compileWasm(await wasm);
    provideModule(() => compiled);
  } catch (cause) {
    const message = `\`init\` could not load stilt/stilt.wasm: ${describeThrown(cause)}`;
    throw new StiltError({ code: 'wasm_unavailable', message, cause });
  }
}

async function compileWasm(source: WasmSource): Promise<WebAssembly.Module> {
  if (typeof source === 'string' || source instanceof URL) return compileWasm(await fetch(source));
  if (source instanceof Response) {
    if (!source.ok) throw new Error(`the server answered ${source.status}`);
    return WebAssembly.compile(await source.arrayBuffer());
  }
  return source instanceof WebAssembly.Module ? source : WebAssembly.compile(source as BufferSource);
}
