//! From a name to its definition and its uses.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::analysis::{Analysis, analyse, byte_offset};
use crate::check::{Mention, Symbol};
use crate::config::tree::Node;

/// `source.slice(from, to)`
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS), ts(rename = "TextRange"))]
pub struct Range {
    pub from: u32,
    pub to: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum SymbolKind {
    Step,
    Knob,
    Field,
}

/// The name of a step, knob or field, where it stands under the cursor.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct NameAt {
    pub kind: SymbolKind,
    pub name: String,
    pub from: u32,
    pub to: u32,
}

impl From<Symbol> for SymbolKind {
    fn from(symbol: Symbol) -> Self {
        match symbol {
            Symbol::Step(_) => Self::Step,
            Symbol::Knob(_) => Self::Knob,
            Symbol::Field(..) => Self::Field,
        }
    }
}

pub fn name_at(source: &str, offset: u32) -> Option<NameAt> {
    analyse(source, |analysis| {
        let mention = analysis.mention_at(byte_offset(source, offset))?;
        let Range { from, to } = analysis.range(analysis.name_span(mention));
        Some(NameAt { kind: mention.symbol.into(), name: analysis.name_of(mention.symbol).into(), from, to })
    })
}

/// Where the step, knob or field under the cursor is named, or the value that an alias repeats.
pub fn definition(source: &str, offset: u32) -> Option<Range> {
    let offset = byte_offset(source, offset);
    analyse(source, |analysis| {
        let span = match analysis.mention_at(offset) {
            Some(mention) => analysis.name_span(analysis.definition_of(mention.symbol)?),
            None => alias_at(analysis.root, offset)?.span,
        };
        Some(analysis.range(span))
    })
}

fn alias_at<'a>(node: &'a Node<'a>, offset: usize) -> Option<&'a Node<'a>> {
    match node.alias {
        Some(alias) => alias.holds(offset).then_some(node),
        None if node.is_list() => node.one_or_many().iter().find_map(|item| alias_at(item, offset)),
        None => node.entries().iter().find_map(|entry| alias_at(&entry.value, offset)),
    }
}

/// Every place that has the name under the cursor, its definition included, in the order of the text.
pub fn references(source: &str, offset: u32) -> Vec<Range> {
    let ranges = analyse(source, |analysis| {
        let (_, mentions) = analysis.namesakes(analysis.mention_at(byte_offset(source, offset))?.symbol);
        Some(mentions.iter().map(|mention| analysis.range(analysis.name_span(mention))).collect())
    });
    ranges.unwrap_or_default()
}

impl<'a> Analysis<'a> {
    /// The symbols that aliases tie to `symbol`, such as a field that two steps share, and each place that names one.
    pub fn namesakes(&self, symbol: Symbol) -> (BTreeSet<Symbol>, Vec<&Mention<'a>>) {
        let mut symbols = BTreeSet::from([symbol]);
        let mut places = BTreeMap::new();
        loop {
            let known = (symbols.len(), places.len());
            for mention in &self.checker.mentions {
                let at = self.name_span(mention).from;
                let is_located = mention.part != Some(mention.node.span);
                if symbols.contains(&mention.symbol) || (is_located && places.contains_key(&at)) {
                    symbols.insert(mention.symbol);
                    places.insert(at, mention);
                }
            }
            if known == (symbols.len(), places.len()) {
                return (symbols, places.into_values().collect());
            }
        }
    }
}
