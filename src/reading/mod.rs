//! What is read out of a node's text: reasoning, items, a value, and whether that passes a test. All pure functions.

mod choice;
mod extract;
mod numbers;
mod reasoning;
mod split;
mod test;

pub use choice::{CHOICE_KEY, constrained_choice};
pub use extract::{Extracted, extract, format_for_extract};
pub use numbers::{as_number, sole_number};
pub use reasoning::{AnswerStream, Separated, separate};
pub use split::{Items, format_for_split, split};
pub use test::{passes, vote};

use crate::json::Json;

/// Each whole JSON object or array in `text`, fenced or not, leaving out those inside another.
fn json_values(text: &str) -> impl Iterator<Item = Json<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(['{', '['])?..];
            match Json::parse_prefix(rest) {
                Ok(value) => {
                    rest = &rest[value.raw().len()..];
                    return Some(value);
                }
                // Going on from the fault keeps this linear, and takes no piece of a cut value for a whole one.
                Err(fault) => {
                    let fault = fault.at.max(1);
                    rest = &rest[(fault..=rest.len()).find(|at| rest.is_char_boundary(*at))?..];
                }
            }
        }
    })
}

/// Whether `text` is one whole JSON object or array, and so was not cut short.
pub fn is_json(text: &str) -> bool {
    Json::parse(text).is_ok_and(|json| json.raw().starts_with(['{', '[']))
}
