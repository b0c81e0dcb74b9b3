//! One line of text, taken apart without a parser, for when the parser has given up.

use super::grammar;
use super::text::{Span, Text};

/// `indentation`, any dashes, then `word: value`.
#[derive(Clone, Copy)]
pub struct Line<'s> {
    pub indentation: Span,
    /// What follows the dashes of list items, without trailing white space.
    pub body: Span,
    /// The word at the start of the body, which may be empty.
    pub word: &'s str,
    /// There if the word is a key.
    pub value: Option<Span>,
    pub end: usize,
}

impl<'s> Line<'s> {
    pub fn at(text: Text<'s>, offset: usize) -> Self {
        let (start, end) = (text.line_start(offset), text.line_end(offset));
        let whole = text.slice(Span::new(start, end));
        let mut rest = whole.trim_start_matches([' ', '\t', '\u{a0}']);
        let indentation = Span::new(start, end - rest.len());
        while let Some(item) = rest.strip_prefix("- ") {
            rest = item.trim_ascii_start();
        }
        let body = text.trim_end(Span::new(end - rest.len(), end));
        let (word, after) = rest.split_at(rest.bytes().take_while(is_word_byte).count());
        let value = after
            .strip_prefix(':')
            .filter(|value| !word.is_empty() && value.bytes().next().is_none_or(|byte| byte <= b' '));
        let value = value.map(|value| Span::new(end - value.trim_ascii_start().len(), body.to));
        Self { indentation, body, word, value, end }
    }

    pub fn indent(&self) -> usize {
        self.indentation.to - self.indentation.from
    }

    pub fn column(&self) -> usize {
        self.body.from - self.indentation.from
    }

    pub fn is_item(&self) -> bool {
        self.body.from > self.indentation.to
    }

    /// From the first character to the last that is not white space.
    pub fn content(&self) -> Span {
        Span::new(self.indentation.to, self.body.to)
    }

    /// The nearest line above that is neither blank nor a comment.
    pub fn above(mut self, text: Text<'s>) -> Option<Self> {
        while self.indentation.from > text.start {
            self = Self::at(text, self.indentation.from - 1);
            if !matches!(text.slice(self.body).as_bytes(), [] | [b'#', ..]) {
                return Some(self);
            }
        }
        None
    }

    /// The nearest line below that is not blank.
    pub fn below(&self, text: Text<'s>) -> Option<Self> {
        let rest = text.after(self.end).trim_ascii_start();
        (!rest.is_empty()).then(|| Self::at(text, text.source.len() - rest.len()))
    }

    /// The lines that follow and are indented beyond `column`.
    pub fn block(self, text: Text<'s>, column: usize) -> impl Iterator<Item = Self> {
        std::iter::successors(self.below(text), move |line| line.below(text))
            .take_while(move |line| line.indent() > column)
    }
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$') || *byte > 0x7f
}

pub fn is_key(word: &str) -> bool {
    grammar::KEYED.iter().any(|table| table.names.contains(&word))
}

/// What would close the quotes and brackets that `code` leaves open, and where it belongs: ahead of a last comment.
pub fn closers(code: &str) -> (String, usize) {
    let mut open = Vec::new();
    let (mut previous, mut end) = (b' ', 0);
    let mut bytes = code.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (open.last().copied(), byte) {
            (Some(b'"'), b'\\') => drop(bytes.next()),
            (Some(closer), _) if closer == byte => drop(open.pop()),
            (Some(b'"' | b'\''), _) => {}
            (_, b'#') if previous <= b' ' => {
                bytes.find(|(_, byte)| *byte == b'\n');
                continue;
            }
            (_, b'"' | b'\'') if !is_word_byte(&previous) => open.push(byte),
            (_, b'{' | b'[') => open.push(byte + 2),
            _ => {}
        }
        previous = byte;
        if byte > b' ' {
            end = at + 1;
        }
    }
    (open.iter().rev().map(|closer| char::from(*closer)).collect(), end)
}
