//! From what the caller asked for to the values that a run uses.

use serde::Serialize;

use crate::json::Members;
use crate::model::{Amount, Count, Knob, KnobInput};
use crate::text::excerpt;

/// Enough to show a caller their mistakes, and no echo of a request full of them.
const MOST_NOTES: usize = 100;

#[derive(Debug)]
pub struct KnobValues {
    /// One for each knob.
    pub values: Vec<f64>,
    pub notes: Vec<KnobNote>,
}

/// A value of the caller's that was not used as it was given.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct KnobNote {
    pub knob: String,
    pub kind: KnobNoteKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum KnobNoteKind {
    /// The stilt has no such knob.
    Unknown,
    /// No number, or none of a slider's: the default was used.
    Ignored,
    /// Outside the range: its nearer end was used.
    Clamped,
}

impl KnobValues {
    pub fn resolve(knobs: &[Knob], given: &[(String, Option<f64>)]) -> KnobValues {
        let mut values: Vec<f64> = knobs.iter().map(|knob| knob.default).collect();
        let mut notes = Vec::new();
        for (id, asked) in given {
            let note = match knobs.iter().position(|knob| knob.id == *id) {
                None => Some(KnobNoteKind::Unknown),
                Some(index) => {
                    let (value, note) = resolve_one(&knobs[index], *asked);
                    values[index] = value;
                    note
                }
            };
            if let Some(kind) = note.filter(|_| notes.len() < MOST_NOTES) {
                notes.push(KnobNote { knob: excerpt(id, 80), kind });
            }
        }
        KnobValues { values, notes }
    }

    pub fn rounded(&self, count: Count) -> u32 {
        match count {
            Count::Fixed(count) => count,
            Count::Knob(knob) => self.values[knob].round() as u32,
        }
    }

    pub fn count(&self, count: Count) -> u32 {
        self.rounded(count).max(1)
    }

    pub fn amount(&self, amount: Amount) -> f64 {
        match amount {
            Amount::Fixed(amount) => amount,
            Amount::Knob(knob) => self.values[knob],
        }
    }

    pub fn by_id(&self, knobs: &[Knob]) -> Members<f64> {
        Members(knobs.iter().map(|knob| knob.id.clone()).zip(self.values.iter().copied()).collect())
    }
}

fn resolve_one(knob: &Knob, asked: Option<f64>) -> (f64, Option<KnobNoteKind>) {
    match (&knob.input, asked) {
        (KnobInput::Slider { steps }, Some(asked)) if steps.iter().any(|step| step.value == asked) => (asked, None),
        (KnobInput::Numerical { min, max }, Some(asked)) => {
            let value = asked.max(*min).min(*max);
            (value, (value != asked).then_some(KnobNoteKind::Clamped))
        }
        _ => (knob.default, Some(KnobNoteKind::Ignored)),
    }
}
