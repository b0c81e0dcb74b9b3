//! JSON for the host in which a long text stands once, however many prompts hold it.
//!
//! A packet is `{"texts": [...], "value": ...}`. In the value, a [`Packed`] text is a string, or a list of strings and
//! indices to be joined. The indices count through the `texts` of all the packets of one table.

use std::collections::HashMap;

use serde::Serialize;

use crate::text::{Piece, Rope, Text};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Packed {
    Own(String),
    Shared(usize),
    Joined(Vec<Packed>),
}

#[derive(Default)]
pub struct TextTable {
    indices: HashMap<usize, usize>,
    /// Held, so that their identities are not given to others.
    texts: Vec<Text>,
    sent: usize,
}

impl TextTable {
    /// Indices count up from 0 as new texts are seen.
    pub fn index_of(&mut self, text: &Text) -> usize {
        *self.indices.entry(text.identity()).or_insert_with(|| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        })
    }

    pub fn pack(&mut self, rope: &Rope) -> Packed {
        if let Some(own) = rope.as_own() {
            return Packed::Own(own.into());
        }
        let mut pieces = Vec::new();
        rope.visit(&mut |piece| {
            pieces.push(match piece {
                Piece::Own(text) => Packed::Own(text.into()),
                Piece::Shared(text) => Packed::Shared(self.index_of(text)),
            });
        });
        Packed::Joined(pieces)
    }

    pub fn pack_text(&mut self, text: &Text) -> Packed {
        if text.is_long() { Packed::Shared(self.index_of(text)) } else { Packed::Own(text.to_string()) }
    }

    /// `value` is JSON, and its texts have been packed with this table.
    pub fn packet(&mut self, value: &str) -> String {
        let fresh = &self.texts[std::mem::replace(&mut self.sent, self.texts.len())..];
        let mut pieces = vec![r#"{"texts":["#];
        for (place, text) in fresh.iter().enumerate() {
            pieces.extend([if place == 0 { "\"" } else { ",\"" }, text.escaped(), "\""]);
        }
        pieces.extend([r#"],"value":"#, value, "}"]);
        pieces.concat()
    }
}
