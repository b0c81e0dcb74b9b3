//! Walks JSON that `serde_json` has found valid. Its own reader would check each level again, and would bring a
//! float parser and printer, with 25 KB of tables, into the module.

use std::borrow::Cow;

/// What is left of the inside of an array or an object. Keys come as values too.
pub struct Values<'a>(pub &'a str);

impl<'a> Values<'a> {
    pub fn next(&mut self) -> Option<&'a str> {
        let bytes = self.0.as_bytes();
        let start = bytes.iter().position(|byte| *byte > b' ' && !matches!(byte, b',' | b':'))?;
        let (mut end, mut depth) = (start, 0usize);
        while let Some(byte) = bytes.get(end) {
            match byte {
                b'"' => end = closing_quote(bytes, end + 1),
                b'[' | b'{' => depth += 1,
                b']' | b'}' | b',' | b':' | ..=b' ' if depth == 0 => break,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            end += 1;
        }
        let (value, rest) = self.0.split_at_checked(end)?;
        self.0 = rest;
        value.get(start..).filter(|value| !value.is_empty())
    }
}

fn closing_quote(bytes: &[u8], mut at: usize) -> usize {
    while let Some(byte) = bytes.get(at).filter(|byte| **byte != b'"') {
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    at
}

pub fn unescape(mut inner: &str) -> Cow<'_, str> {
    let mut text = String::new();
    while let Some(at) = inner.bytes().position(|byte| byte == b'\\') {
        text.reserve(inner.len());
        text.push_str(&inner[..at]);
        let (char, length) = escaped_char(&inner[at..]);
        text.push(char);
        inner = inner.get(at + length..).unwrap_or_default();
    }
    if text.is_empty() { inner.into() } else { (text + inner).into() }
}

/// The character that the escape at the start of `text` stands for, and the length of that escape.
fn escaped_char(text: &str) -> (char, usize) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let simple = match text.as_bytes().get(1) {
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'u') | None => {
            let decoded = char::decode_utf16([unit(0).unwrap_or(0), unit(6).unwrap_or(0)]).next();
            let char = decoded.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
            return (char, 6 * char.len_utf16());
        }
        Some(byte) => char::from(*byte),
    };
    (simple, 2)
}
