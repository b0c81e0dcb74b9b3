use std::cell::OnceCell;

use regex_lite::Regex;
use serde::Serialize;

use super::{Amount, Count, Field, FieldIndex, KnobIndex, LoopRef, StepIndex};

#[derive(Debug)]
pub struct Step {
    pub id: String,
    pub name: String,
    pub kind: StepType,
    pub phase: Phase,
    pub nodes: Nodes,
    pub fields: Vec<Field>,
    /// Cycled over the nodes. Empty if the step has none.
    pub system_prompts: Vec<Template>,
    /// Always there on a `template` step.
    pub template: Option<Template>,
    /// There on a `function` step, and on no other.
    pub function: Option<String>,
    /// Cycled over the nodes. Empty for the request's model.
    pub models: Vec<ModelRef>,
    pub params: Vec<(String, Param)>,
    pub history: Option<bool>,
    pub when: Option<When>,
    pub on_error: OnError,
    pub split: Option<Split>,
    pub extract: Option<Extract>,
    pub continue_if: Option<Test>,
    pub keep: Option<Keep>,
    /// Only in the `loop` phase.
    pub stop_if: Option<StopIf>,
    pub recursion: Option<Recursion>,
    /// There if some `nodeRef: {stepId}` names this step as its judge.
    pub picks: Option<Picks>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum StepType {
    Normal,
    Sequential,
    Template,
    Function,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Before,
    Loop,
    After,
}

#[derive(Debug)]
pub enum Nodes {
    Count(Count),
    /// `parents` is never empty; the first that has nodes is used.
    From {
        parents: Vec<Parent>,
        each: Count,
    },
}

#[derive(Debug)]
pub struct Parent {
    pub step: StepIndex,
    /// Never `Accumulate`.
    pub loop_ref: LoopRef,
    /// Written `pruned: true`, the default.
    pub survivors_only: bool,
}

/// A `systemPrompt` or a `template`, cut at its placeholders.
pub type Template = Vec<Segment>;

#[derive(Debug, Clone, PartialEq)]
pub enum Segment {
    Literal(String),
    Field(FieldIndex),
    Knob(KnobIndex),
    /// `{output}`, in the `template` of any step but a `template` step, unless a field has that name.
    Output,
}

#[derive(Debug)]
pub enum ModelRef {
    Named(String),
    /// `input.NAME`; the request's model if that input is not given.
    Input(String),
}

#[derive(Debug)]
pub enum Param {
    Json(String),
    /// `"{{knobs.x}}"`, or a knob's bare name under a key that OpenAI defines as a number.
    Knob(KnobIndex),
    /// A list under `temperature`; never empty.
    Cycle(Vec<Param>),
}

#[derive(Debug)]
pub struct When {
    pub step: StepIndex,
    /// Never `Accumulate`.
    pub loop_ref: LoopRef,
    pub test: Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Fail,
    Prune,
    Skip,
}

#[derive(Debug)]
pub struct Split {
    pub by: SplitBy,
    pub max: Count,
}

#[derive(Debug)]
pub enum SplitBy {
    Lines,
    Json,
    /// Never empty.
    Separator(String),
    Chars(Count),
}

#[derive(Debug)]
pub enum Extract {
    /// With the label that the number is expected after.
    Number(Option<String>),
    /// A name without angle brackets.
    Tag(String),
    /// The value is the first group, or the whole match if there is none.
    Pattern(Pattern),
    /// A JSON Pointer: empty, or starting with `/`.
    Json(String),
    /// Never empty, and no choice is blank.
    Choice(Vec<String>),
}

#[derive(Debug)]
pub struct Pattern {
    pub regex: Regex,
    /// What finds its last match. The first reply makes it, so that checking a text does not.
    pub every_match: OnceCell<Option<Regex>>,
}

impl From<Regex> for Pattern {
    fn from(regex: Regex) -> Pattern {
        Pattern { regex, every_match: OnceCell::new() }
    }
}

#[derive(Debug)]
pub enum Test {
    /// A plain string is a list of one.
    OneOf(Vec<String>),
    Matches(Regex),
    Range {
        at_least: Option<Amount>,
        at_most: Option<Amount>,
    },
    Not(Box<Test>),
}

#[derive(Debug, Clone, Copy)]
pub enum Keep {
    Top(Count),
    Majority,
}

#[derive(Debug)]
pub struct StopIf {
    pub test: Test,
    /// One passing survivor is enough.
    pub any: bool,
}

#[derive(Debug)]
pub struct Recursion {
    pub max_depth: Count,
    pub only_if: Option<Test>,
    /// Written `atMaxDepth: skip`.
    pub skip_at_max_depth: bool,
}

/// What a judge's value is a number of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Picks {
    /// An entry of this `multi_ingest` field of the judge, by the number in its label.
    Shown(FieldIndex),
    /// A survivor of this earlier step, by its own number: the judge has no `multi_ingest` field that shows it.
    Numbered(StepIndex),
}

impl Step {
    pub fn calls_model(&self) -> bool {
        matches!(self.kind, StepType::Normal | StepType::Sequential)
    }

    /// Whether it may assemble more than one prompt in a loop.
    pub fn fans_out(&self) -> bool {
        !matches!(self.nodes, Nodes::Count(Count::Fixed(1)))
    }

    /// Whether it may have more than one output in a loop.
    pub fn has_many_outputs(&self) -> bool {
        self.fans_out() || self.split.is_some()
    }

    /// Whether the stilt takes the reply apart, and so may have to ask for it again.
    pub fn parses_reply(&self) -> bool {
        self.split.is_some() || self.extract.is_some() || self.picks.is_some()
    }

    pub fn parents(&self) -> &[Parent] {
        match &self.nodes {
            Nodes::Count(_) => &[],
            Nodes::From { parents, .. } => parents,
        }
    }
}
