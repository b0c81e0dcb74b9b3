use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct Knob {
    /// The key under `knobs`, by which callers set it.
    pub id: String,
    /// The label for people; defaults to the key.
    pub name: String,
    #[serde(rename = "type")]
    pub category: KnobType,
    /// Always a value that the knob can take.
    pub default: f64,
    #[serde(flatten)]
    pub input: KnobInput,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum KnobType {
    Nodes,
    Loops,
    Recursion,
    Generic,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
#[serde(tag = "input", rename_all = "lowercase")]
pub enum KnobInput {
    Slider {
        steps: Vec<SliderStep>,
    },
    /// `min` is at most `max`.
    Numerical {
        min: f64,
        max: f64,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "generate", derive(ts_rs::TS))]
pub struct SliderStep {
    pub title: String,
    pub value: f64,
}

impl Knob {
    pub fn largest(&self) -> f64 {
        match &self.input {
            KnobInput::Slider { steps } => steps.iter().map(|step| step.value).fold(self.default, f64::max),
            KnobInput::Numerical { max, .. } => *max,
        }
    }
}
