// A stilt in a link's fragment, which no server is sent: `{format}.{deflated text, as base64url}`.

const FORMAT = '1';
export const MAX_SOURCE_BYTES = 2 ** 20;

export async function encodeShare(source: string): Promise<string> {
  const deflated = new Blob([source]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return `${FORMAT}.${base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}`;
}

export async function decodeShare(payload: string): Promise<string> {
  const [format, base64 = ''] = payload.split('.');
  if (format !== FORMAT) throw new Error('This link was not made by this version of Studio.');
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_SOURCE_BYTES) throw new RangeError();
      output.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(base64.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
    return await new Response(inflated.pipeThrough(limit)).text();
  } catch {
    throw new Error(
      size > MAX_SOURCE_BYTES
        ? 'The stilt in this link is larger than 1 MiB.'
        : 'This link is damaged. It may have been cut short when it was copied.',
    );
  }
}
