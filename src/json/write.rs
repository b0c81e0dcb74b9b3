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

/// Most writes are a byte or a short key, for which a call of `memory.copy` costs more than the copy.
struct Output(Vec<u8>);

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match bytes {
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn write(value: &(impl Serialize + ?Sized)) -> String {
    let mut output = Output(Vec::with_capacity(512));
    // Our types have string keys only, and the output takes any write, so this cannot fail.
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut output, JsNumbers)).ok();
    String::from_utf8(output.0).unwrap_or_default()
}

pub fn quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 16);
    quoted.push('"');
    super::push_escaped(&mut quoted, text);
    quoted + "\""
}

/// Pairs that are written as an object.
#[derive(Debug, Clone)]
pub struct Members<T>(pub Vec<(String, T)>);

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
