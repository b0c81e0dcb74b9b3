//! Renames a step, knob or field everywhere, or not at all.

use super::analysis::{Analysis, analyse, byte_offset};
use crate::check::{Mention, Symbol};
use crate::config::Patched;
use crate::config::offsets::Offsets;
use crate::config::report::{fill, to_text_edits};
use crate::config::text::{Edit, quote};
use crate::config::tree::Style;
use crate::diagnostic::TextEdit;

/// The edits that give the name under the cursor a new one. The error says why that cannot be done.
pub fn rename(source: &str, offset: u32, name: &str) -> Result<Vec<TextEdit>, String> {
    let edits = analyse(source, |analysis| {
        let symbol = analysis.mention_at(byte_offset(source, offset))?.symbol;
        Some(edits(analysis, symbol, name))
    });
    let edits = edits.ok_or("only a step, a knob or a field can be renamed")??;
    Ok(to_text_edits(edits, &mut Offsets::new(source)))
}

fn edits(analysis: &Analysis, symbol: Symbol, name: &str) -> Result<Vec<Edit>, String> {
    let checker = &analysis.checker;
    if checker.report.has_gaps {
        return Err("part of the text cannot be read, so some uses might be missed: fix its syntax first".into());
    }
    if name.is_empty() || name.trim() != name || name.contains(|c: char| c.is_control() || c == '{' || c == '}') {
        return Err("a name cannot be blank, start or end with a space, or hold braces or line breaks".into());
    }
    let (symbols, mentions) = analysis.namesakes(symbol);
    for symbol in &symbols {
        let (taken, message) = match *symbol {
            Symbol::Step(_) => (&checker.step_ids, "there is already a step %"),
            Symbol::Knob(_) => (&checker.knob_ids, "there is already a knob %"),
            Symbol::Field(step, _) => (&checker.steps[step].field_names, "the step already has a field %"),
        };
        if taken.find(name).is_some() && analysis.name_of(*symbol) != name {
            return Err(fill(message, &[name]));
        }
    }
    if mentions.iter().any(|mention| mention.part == Some(mention.node.span)) {
        return Err("one use of the name is written with escapes: write it plainly first".into());
    }
    let edits: Vec<Edit> = mentions.iter().map(|mention| edit(analysis, mention, name)).collect();
    let is_same_stilt = analyse(&Patched::new(analysis.text.source, &edits).text, |renamed| {
        let wiring =
            |analysis: &Analysis| analysis.checker.mentions.iter().map(|mention| mention.symbol).collect::<Vec<_>>();
        let is_sound = checker.report.has_errors() || !renamed.checker.report.has_errors();
        Some(is_sound && wiring(renamed) == wiring(analysis) && renamed.name_of(symbol) == name)
    });
    match is_same_stilt {
        Some(true) => Ok(edits),
        _ => Err(fill("the name % would change the meaning of other text in the stilt", &[name])),
    }
}

fn edit(analysis: &Analysis, mention: &Mention, name: &str) -> Edit {
    let node = mention.node;
    let span = analysis.name_span(mention);
    match analysis.text.slice(node.span).chars().next().filter(|_| node.style == Style::Quoted) {
        Some('"') => {
            let quoted = quote(name);
            Edit::replace(span, &quoted[1..quoted.len() - 1])
        }
        Some('\'') => Edit::replace(span, &name.replace('\'', "''")),
        _ if mention.part.is_some() => Edit::replace(span, name),
        _ => analysis.text.rewrite(node, name),
    }
}
