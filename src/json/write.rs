//! Values to JSON text, through one instance of `serde_json`'s writer.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::number;

/// Prints numbers as JavaScript does: `3`, not `3.0`.
struct JsNumbers;

impl Formatter for JsNumbers {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        writer.write_all(number::print(value).as_bytes())
    }
}

pub fn write(value: &(impl Serialize + ?Sized)) -> String {
    write_sized(value, 128)
}

fn write_sized(value: &(impl Serialize + ?Sized), capacity: usize) -> String {
    let mut bytes = Vec::with_capacity(capacity);
    // Our types have string keys only, and a `Vec` takes any write, so this cannot fail.
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, JsNumbers)).ok();
    // SAFETY: serde_json writes only UTF-8, and `number::print` only ASCII.
    unsafe { String::from_utf8_unchecked(bytes) }
}

pub fn quoted(text: &str) -> String {
    write_sized(text, text.len() + text.len() / 8 + 8)
}

/// Appends `text` as it stands between the quotes of a JSON string.
pub fn push_escaped(out: &mut String, text: &str) {
    let quoted = quoted(text);
    out.push_str(&quoted[1..quoted.len() - 1]);
}

/// Pairs that are written as an object.
#[derive(Debug, Clone)]
pub struct Members<T>(pub Vec<(String, T)>);

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
