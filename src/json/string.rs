//! The inside of a JSON string, eight bytes at a time: prompts and replies are nearly all of what a run handles.

use std::borrow::Cow;

/// Where, from `at` on, the first quote, backslash or control character is; else the end.
pub fn plain_run(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(word) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*word);
        let (quotes, backslashes) = (word ^ (ONES * b'"' as u64), word ^ (ONES * b'\\' as u64));
        // Subtracting sets the top bit of the first byte that is below the subtrahend.
        let below = word.wrapping_sub(ONES * 0x20) | quotes.wrapping_sub(ONES) | backslashes.wrapping_sub(ONES);
        let found = below & !word & (ONES * 0x80);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while at < bytes.len() && !matches!(bytes[at], b'"' | b'\\' | ..b' ') {
        at += 1;
    }
    at
}

/// Appends `text` as it stands between the quotes of a JSON string.
pub fn push_escaped(out: &mut String, text: &str) {
    let mut from = 0;
    loop {
        let to = plain_run(text.as_bytes(), from);
        out.push_str(&text[from..to]);
        let Some(&byte) = text.as_bytes().get(to) else { return };
        out.push('\\');
        match SHORT_ESCAPES.iter().find(|(plain, _)| *plain == byte) {
            Some((_, letter)) => out.push(char::from(*letter)),
            None => out.push_str(&format!("u{byte:04x}")),
        }
        from = to + 1;
    }
}

const SHORT_ESCAPES: [(u8, u8); 7] =
    [(b'\n', b'n'), (b'"', b'"'), (b'\\', b'\\'), (b'\t', b't'), (b'\r', b'r'), (8, b'b'), (12, b'f')];

/// The text, and whether [`push_escaped`] is sure to give `inner` back. Half a surrogate pair becomes U+FFFD.
pub fn unescape(inner: &str) -> (Cow<'_, str>, bool) {
    let mut to = plain_run(inner.as_bytes(), 0);
    if to == inner.len() {
        return (inner.into(), true);
    }
    let (mut text, mut from, mut is_canonical) = (String::with_capacity(inner.len()), 0, true);
    while let Some(&letter) = inner.as_bytes().get(to + 1) {
        text.push_str(&inner[from..to]);
        let short = SHORT_ESCAPES.iter().find(|(_, known)| *known == letter).map(|(plain, _)| char::from(*plain));
        is_canonical &= short.is_some();
        let (char, length) = if letter == b'u' { unicode_escape(&inner[to..]) } else { (short.unwrap_or('/'), 2) };
        text.push(char);
        from = to + length;
        to = plain_run(inner.as_bytes(), from);
    }
    ((text + &inner[from..]).into(), is_canonical)
}

/// The character that `text` starts with, and the length of its escape.
fn unicode_escape(text: &str) -> (char, usize) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let first = unit(0).unwrap_or(0);
    let char = char::from_u32(first.into()).or_else(|| char::decode_utf16([first, unit(6)?]).next()?.ok());
    char.map_or((char::REPLACEMENT_CHARACTER, 6), |char| (char, 6 * char.len_utf16()))
}
