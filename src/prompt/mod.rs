//! Fields and placeholders into text: the one assembler behind both a preview and a run.

use serde::Serialize;

use crate::model::{FieldKind, Segment, Step, Template};
use crate::number;
use crate::plan::{Plan, cycled};
use crate::text::{Rope, Text};

/// What one field shows to one node. A field with nothing to show has no entry.
pub type Entries = Vec<Entry>;

#[derive(Debug, Clone)]
pub struct Entry {
    /// The number in the label of a `multi_ingest` entry.
    pub number: Option<u64>,
    pub text: Text,
    /// In a preview, it stands for text that is not known yet.
    pub is_stand_in: bool,
}

/// Where a stretch of a prompt comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Labels, separators and `[System Instruction]`.
    Layout,
    /// The author's `systemPrompt` or `template`.
    Literal,
    Field,
    Knob,
    StandIn,
}

/// Receives a prompt stretch by stretch. `name` is that of the field, or the id of the knob.
pub trait Sink {
    fn write(&mut self, text: &str, origin: Origin, name: Option<&str>);
    fn share(&mut self, text: &Text, origin: Origin, name: Option<&str>);
}

impl Sink for Rope {
    fn write(&mut self, text: &str, _: Origin, _: Option<&str>) {
        self.push_str(text);
    }
    fn share(&mut self, text: &Text, _: Origin, _: Option<&str>) {
        self.push(text);
    }
}

pub struct Assembler<'a> {
    pub plan: &'a Plan,
    pub step: &'a Step,
    /// One for each of the step's fields.
    pub fields: &'a [Entries],
}

impl Assembler<'_> {
    pub fn prompt(&self, node_number: u64, sink: &mut dyn Sink) {
        let mut is_first = true;
        for (index, field) in self.step.fields.iter().enumerate() {
            if field.inline || self.fields[index].is_empty() {
                continue;
            }
            if !std::mem::take(&mut is_first) {
                let is_figure = matches!(field.kind, FieldKind::Knob(_) | FieldKind::Node(_));
                sink.write(if is_figure { "\n" } else { "\n\n" }, Origin::Layout, None);
            }
            self.field(index, true, sink);
        }
        if let Some(instruction) = cycled(&self.step.system_prompts, node_number) {
            sink.write(&"\n\n[System Instruction]\n"[if is_first { 2 } else { 0 }..], Origin::Layout, None);
            self.fill(instruction, None, sink);
        }
    }

    /// Replaces the placeholders in one pass, so that what they bring in is never read as a template.
    pub fn fill(&self, template: &Template, output: Option<&Text>, sink: &mut dyn Sink) {
        for segment in template {
            match segment {
                Segment::Literal(text) => sink.write(text, Origin::Literal, None),
                Segment::Field(index) => self.field(*index, false, sink),
                Segment::Knob(knob) => {
                    let value = number::print(self.plan.knobs.values[*knob]);
                    sink.write(&value, Origin::Knob, Some(&self.plan.stilt.knobs[*knob].id));
                }
                Segment::Output => output.into_iter().for_each(|output| sink.share(output, Origin::Field, None)),
            }
        }
    }

    /// A `multi_ingest` field keeps its numbered labels in a placeholder too, since a judge picks by them.
    fn field(&self, index: usize, with_label: bool, sink: &mut dyn Sink) {
        let field = &self.step.fields[index];
        for (place, entry) in self.fields[index].iter().enumerate() {
            if place > 0 {
                sink.write("\n\n", Origin::Layout, None);
            }
            if with_label || entry.number.is_some() {
                sink.write(&field.name, Origin::Layout, None);
                if let Some(number) = entry.number {
                    sink.write(&format!(" {number}"), Origin::Layout, None);
                }
                sink.write(": ", Origin::Layout, None);
            }
            let origin = match field.kind {
                _ if entry.is_stand_in => Origin::StandIn,
                FieldKind::Knob(_) => Origin::Knob,
                _ => Origin::Field,
            };
            sink.share(&entry.text, origin, Some(&field.name));
        }
    }
}

/// Counts what a [`Rope`] would hold and stand for, so that a limit is met before anything is allocated.
#[derive(Default)]
pub struct Measure {
    pub held: u64,
    pub total: u64,
}

impl Sink for Measure {
    fn write(&mut self, text: &str, _: Origin, _: Option<&str>) {
        self.held += text.len() as u64;
        self.total += text.len() as u64;
    }
    fn share(&mut self, text: &Text, _: Origin, _: Option<&str>) {
        self.held += Rope::cost_of(text) as u64;
        self.total += text.len() as u64;
    }
}
