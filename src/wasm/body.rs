//! Reads a body from its stream, and stops at a limit.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStream, ReadableStreamDefaultReader, ReadableStreamReadResult};

/// Resolves to the chunks, of which the last may go past `most_bytes`; the rest is left unread. They stay in
/// JavaScript's memory until all have come, so a slow or abandoned upload holds none of the module's.
#[wasm_bindgen(js_name = readBody)]
pub async fn read_body(stream: ReadableStream, most_bytes: f64) -> Result<Vec<Uint8Array>, JsValue> {
    let reader = ReadableStreamDefaultReader::new(&stream)?;
    let (chunks, mut bytes) = (Array::new(), 0.0);
    while bytes <= most_bytes {
        let read: ReadableStreamReadResult = JsFuture::from(reader.read()).await?.unchecked_into();
        if read.get_done() == Some(true) {
            break;
        }
        let chunk: Uint8Array = read.get_value().unchecked_into();
        bytes += f64::from(chunk.length());
        chunks.push(&chunk);
    }
    Ok(chunks.iter().map(JsCast::unchecked_into).collect())
}
