use crate::check::Checker;
use crate::config::report::Code;
use crate::config::text::{Edit, Span};
use crate::config::tree::Style;

/// A key of the step is indented as far as the prompt above it, and so is sent to the model as text.
///
/// A gate that is swallowed in this way lets every node pass.
///
/// ```diff
///  exit: score
///  steps:
///    - id: score
///      systemPrompt: |
///        Rate the day from 0 to 10.
/// -      extract: number
/// +    extract: number
/// ```
const KEY_IN_PROMPT: &Code = &Code::warning("key_in_prompt");

/// Those that a prompt is unlikely to end with, unlike `name` or `type`.
const KEYS: [&str; 9] = ["continueIf", "stopIf", "onError", "extract", "keep", "split", "nodes", "params", "recursion"];

/// Tells whether it found any.
pub fn check(checker: &mut Checker) -> bool {
    let text = checker.text;
    let findings = checker.report.findings.len();
    for step in &checker.steps {
        let Some(prompt) = step.object.entry("systemPrompt") else { continue };
        let block = prompt.value.span;
        if prompt.value.style != Style::Block || prompt.value.alias.is_some() || prompt.value.text().is_none() {
            continue;
        }
        let line_start = text.line_start(block.to);
        let last_line = text.slice(Span::new(line_start, block.to)).trim_ascii_start();
        let is_swallowed = |key: &&&str| last_line.strip_prefix(**key).is_some_and(|rest| rest.starts_with(": "));
        if let Some(key) = KEYS.iter().find(is_swallowed).filter(|key| step.object.get(key).is_none()) {
            let from = block.to - last_line.len();
            let indent = " ".repeat(prompt.key.span.from - text.line_start(prompt.key.span.from));
            // A line that could not be read is cut out, and the block before it then seems to reach over it.
            if from - line_start <= indent.len() {
                continue;
            }
            checker
                .report
                .add(
                    KEY_IN_PROMPT,
                    Span::new(from, block.to),
                    "% is indented as part of the prompt, so it has no effect",
                    &[key],
                )
                .fix("Make it a key of the step", &[], vec![Edit::replace(Span::new(line_start, from), &indent)]);
        }
    }
    checker.report.findings.len() > findings
}
