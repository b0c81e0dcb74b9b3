//! The knobs, steps and fields of a stilt, with where each is written.

use serde::Serialize;

use super::analysis::{Analysis, analyse};
use super::hover::summary;
use super::{Range, SymbolKind};
use crate::check::{Mention, Symbol};
use crate::config::text::Span;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct OutlineItem {
    pub kind: SymbolKind,
    /// A step's id, a knob's key or a field's name.
    pub name: String,
    /// One line of plain text about it.
    pub detail: String,
    /// The whole definition, or the alias that stands for it.
    pub from: u32,
    pub to: u32,
    /// The name alone, within `from` and `to`.
    pub name_range: Range,
    /// A step's fields.
    pub children: Vec<OutlineItem>,
}

/// Knobs and steps, in the order of the text.
pub fn outline(source: &str) -> Vec<OutlineItem> {
    analyse(source, |analysis| {
        let checker = &analysis.checker;
        let knobs = checker.top.as_ref()?.get("knobs").map_or(&[][..], |knobs| knobs.entries());
        let definitions = || checker.mentions.iter().filter(|mention| mention.defines);
        let mut fields = vec![Vec::new(); checker.steps.len()];
        for mention in definitions() {
            if let Symbol::Field(step, field) = mention.symbol {
                let (own, whole) =
                    (checker.steps[step].fields[field].node.written(), checker.steps[step].object.node.written());
                fields[step].push(item(analysis, mention, within(own, whole), Vec::new()));
            }
        }
        let mut items = Vec::new();
        for mention in definitions() {
            items.push(match mention.symbol {
                Symbol::Knob(knob) => item(analysis, mention, knobs[knob].span(), Vec::new()),
                Symbol::Step(step) => item(
                    analysis,
                    mention,
                    checker.steps[step].object.node.written(),
                    std::mem::take(&mut fields[step]),
                ),
                Symbol::Field(..) => continue,
            });
        }
        items.sort_by_key(|item| item.from);
        Some(items)
    })
    .unwrap_or_default()
}

fn item(analysis: &Analysis, definition: &Mention, span: Span, children: Vec<OutlineItem>) -> OutlineItem {
    let symbol = definition.symbol;
    let Range { from, to } = analysis.range(span);
    let name_range = analysis.range(within(analysis.name_span(definition), span));
    OutlineItem {
        kind: symbol.into(),
        name: analysis.name_of(symbol).into(),
        detail: summary(analysis, symbol),
        from,
        to,
        name_range,
        children,
    }
}

/// Editors want ranges that nest, and what comes through an alias is written elsewhere.
fn within(inner: Span, outer: Span) -> Span {
    if outer.holds(inner.from) && outer.holds(inner.to) { inner } else { outer }
}
