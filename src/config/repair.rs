use super::parse::{Failure, parse};
use super::report::{Code, Report};
use super::text::Span;
use super::tree::Node;
use super::{ConfigLimits, TOO_LARGE};
use crate::number;

pub const YAML_SYNTAX: &Code = &Code::error("yaml_syntax");
pub const NEEDS_QUOTES: &Code = &Code::error("needs_quotes");

pub struct Patched<'s> {
    pub text: &'s str,
}

impl Patched<'_> {
    pub fn origin(&self, offset: usize) -> usize {
        offset
    }
}

pub fn read<'s>(limits: &ConfigLimits, report: &mut Report<'s>) -> Option<Node<'s>> {
    let text = report.text.source;
    if text.len() > limits.bytes {
        let message = "the config is over the limit of @ bytes";
        report.add(TOO_LARGE, Span::default(), message, &[&number::print(limits.bytes as f64)]);
        return None;
    }
    match parse(&Patched { text }, limits, report) {
        Ok(root) => Some(root),
        Err(Failure::TooLarge) => None,
        Err(Failure::Syntax(error)) => {
            let span = Span::new(error.at, report.text.line_end(error.at));
            report.add(YAML_SYNTAX, span, "@", &[&error.kind.to_string()]);
            let _ = (error.last_key, error.last_event);
            None
        }
    }
}
