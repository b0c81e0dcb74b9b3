use crate::check::Checker;
use crate::config::report::Code;
use crate::model::{OnError, Phase, Stilt};

/// The exit step may be skipped, and the run would then fail with `no_answer` after its calls are paid for.
///
/// That happens if it has `when`, `onError: skip` or `atMaxDepth: skip`, if an earlier `stopIf` can end the first loop
/// before it, or if its nodes come from a step that may be skipped. Let the exit be a `template` step in the `after`
/// phase, whose `ingest` lists the places where the answer may be.
///
/// ```diff
///  loops: 3
///  exit: answer
///  steps:
///    - { id: draft, systemPrompt: Write a haiku about <season>., extract: { tag: season }, stopIf: winter }
///    - id: answer
/// +    phase: after
///      fields: [{ name: Draft, type: ingest, from: { stepId: draft } }]
///      systemPrompt: Give the haiku a title.
/// ```
const EXIT_MAY_NOT_RUN: &Code = &Code::warning("exit_may_not_run");

pub fn check(checker: &mut Checker, stilt: &Stilt) -> Option<()> {
    let mut index = stilt.exit;
    let (cause, culprit) = loop {
        let step = stilt.steps.get(index)?;
        let stopper =
            stilt.steps[..index].iter().find(|earlier| earlier.stop_if.is_some() && step.phase == Phase::Loop);
        if step.when.is_some() {
            break ("the `when` of % may not hold", step);
        } else if step.on_error == OnError::Skip {
            break ("% is skipped if its calls fail", step);
        } else if step.recursion.as_ref().is_some_and(|recursion| recursion.skip_at_max_depth) {
            break ("% is skipped at the deepest level", step);
        } else if let Some(stopper) = stopper {
            break ("the `stopIf` of % may end the first loop early", stopper);
        }
        // Of several parents, one may always be there.
        match step.parents() {
            [parent] if parent.step < index => index = parent.step,
            _ => return None,
        }
    };
    let span = checker.top.as_ref()?.get("exit")?.span;
    let message = ["the exit step may not run, which leaves no answer: ", cause].concat();
    checker
        .report
        .add(EXIT_MAY_NOT_RUN, span, &message, &[&culprit.id])
        .help("End with a `template` step in the `after` phase, whose `ingest` lists a fallback.", &[]);
    None
}
