//! Runs the checker for what it learns about names and places.

use std::cell::RefCell;

use super::Range;
use crate::check::{self, Checker, Mention, Symbol};
use crate::config::ConfigLimits;
use crate::config::offsets::Offsets;
use crate::config::text::{Span, Text};
use crate::config::tree::{Node, Style};
use crate::model::Stilt;

pub struct Analysis<'a> {
    pub root: &'a Node<'a>,
    pub text: Text<'a>,
    pub checker: Checker<'a>,
    /// With stand-ins wherever the text has an error. `None` if it is not even a mapping.
    pub stilt: Option<Stilt>,
    offsets: RefCell<Offsets<'a>>,
}

/// Gives `None` if the text cannot be read at all.
pub fn analyse<T>(source: &str, question: impl FnOnce(&Analysis) -> Option<T>) -> Option<T> {
    let limits = ConfigLimits::default();
    let (root, report) = check::read(source, &limits);
    let root = &root?;
    let mut checker = Checker::new(report);
    let stilt = checker.stilt(root, &limits);
    question(&Analysis { root, text: checker.text, checker, stilt, offsets: Offsets::new(source).into() })
}

/// An offset past the end gives the end, and one inside a surrogate pair the end of the pair.
pub fn byte_offset(source: &str, utf16: u32) -> usize {
    let mut units = 0;
    for (byte, c) in source.char_indices() {
        if units >= utf16 {
            return byte;
        }
        units += c.len_utf16() as u32;
    }
    source.len()
}

impl<'a> Analysis<'a> {
    pub fn range(&self, span: Span) -> Range {
        let mut offsets = self.offsets.borrow_mut();
        Range { from: offsets.utf16(span.from), to: offsets.utf16(span.to) }
    }

    /// A scalar's span without its quotes.
    pub fn inside(&self, node: &Node) -> Span {
        let written = self.text.slice(node.span);
        match written.chars().next() {
            Some(quote @ ('"' | '\'')) if node.style == Style::Quoted => {
                Span::new(node.span.from + 1, node.span.to - usize::from(written[1..].ends_with(quote)))
            }
            _ => node.span,
        }
    }

    pub fn name_span(&self, mention: &Mention) -> Span {
        mention.part.unwrap_or_else(|| self.inside(mention.node))
    }

    /// The name under the cursor, or in whose braces or quotes the cursor is.
    pub fn mention_at(&self, offset: usize) -> Option<&Mention<'a>> {
        self.checker.mentions.iter().find(|mention| match (mention.part, mention.symbol) {
            (None, _) => mention.node.span.holds(offset),
            (Some(part), _) if part == mention.node.span => false,
            (Some(part), Symbol::Knob(_)) => {
                Span::new(part.from.saturating_sub("{knobs.".len()), part.to + 1).holds(offset)
            }
            (Some(part), _) => part.holds(offset),
        })
    }

    pub fn definition_of(&self, symbol: Symbol) -> Option<&Mention<'a>> {
        self.checker.mentions.iter().find(|mention| mention.defines && mention.symbol == symbol)
    }

    pub fn name_of(&self, symbol: Symbol) -> &'a str {
        match symbol {
            Symbol::Step(step) => self.checker.step_id(step),
            Symbol::Knob(knob) => self.checker.knob_ids.all()[knob],
            Symbol::Field(step, field) => self.checker.steps[step].field_names.all()[field],
        }
    }
}
