//! Beyond the examples in the manual: where each lint must fire, and where it must keep quiet.

use std::{env, fs};

use crate::support::{EVERYTHING, check, codes, field, prompted, step};

#[track_caller]
fn quiet(source: &str) {
    assert_eq!(codes(source), [""; 0], "{source}");
}

/// Gives the step `a` more keys.
fn a_with(keys: &str, source: &str) -> String {
    source.replace("continueIf: { not: x }", keys)
}

#[test]
fn a_sound_stilt_has_no_warning() {
    quiet(EVERYTHING);
}

#[test]
fn the_reference_cases_have_only_their_known_warnings() {
    let Some(dir) = env::var_os("STILT_REFERENCE_DIR") else { return };
    let read = |name| fs::read_to_string(std::path::Path::new(&dir).join("cases").join(name)).unwrap();
    quiet(&read("mini-two-step.yaml"));
    assert_eq!(codes(&read("gated-tot.yaml")), ["exact_gate", "renumbered_survivors", "needless_last_call"]);
}

#[test]
fn placeholders() {
    let prompt = |text: &str| {
        let knobs = "knobs:\n  width: { input: numerical, min: 1, max: 3 }\n";
        let lines =
            format!("nodes: width\nfields: [{{ name: Branch Count, type: nodeInfo }}]\nsystemPrompt: |\n  😀 {text}");
        format!("{knobs}{}", step(&lines))
    };
    for wrong in ["{branch_count}", "{Branch Cont}", "{ Branch Count }", "{{Branch Count}}"] {
        check("misspelt_placeholder", &prompt(&format!("«{wrong}»")), Some(" {Branch Count}\n"));
    }
    for wrong in ["{knobs.width}", "{{knob.width}}", "{{width}}", "{width}"] {
        check("misspelt_placeholder", &prompt(&format!("«{wrong}»")), Some(" {{knobs.width}}\n"));
    }
    check("misspelt_placeholder", &prompt("«{{input.context}}»"), None);
    quiet(&prompt(r#"{"branch_count": {"a": {Branch Count}}} \boxed{answer} {} {x} {{}} } {"#));
}

#[test]
fn a_placeholder_copied_from_another_step() {
    let source = a_with(
        "continueIf: { not: x }, fields: [{ name: Draft, type: nodeInfo }]",
        &step("systemPrompt: Mend «{Draft}»."),
    );
    check("misspelt_placeholder", &source, None);
}

#[test]
fn one_of_many() {
    let reader = field("type: ingest, from: { stepId: «a» }");
    check("one_of_many", &a_with("split: { by: lines, max: 3 }", &reader), Some("multi_ingest"));
    check("one_of_many", &a_with("type: sequential, nodes: 3", &reader), Some("nodeRef: last"));
    check("one_of_many", &(a_with("nodes: 3", &reader) + "    nodes: 2\n    keep: majority\n"), Some("multi_ingest"));
    let reader = reader.replace(['«', '»'], "");
    quiet(&a_with("nodes: 3, keep: majority", &reader));
    quiet(&a_with("nodes: 3, extract: number, keep: { top: 2 }", &reader));
    quiet(&(a_with("nodes: 3", &reader) + "    nodes: 3\n    keep: majority\n"));
    check("one_of_many", "exit: «a»\nsteps: [{ id: a, nodes: 2, systemPrompt: Go. }]", None);
    quiet("exit: a\nsteps: [{ id: a, nodes: 2, systemPrompt: Go., continueIf: { not: x } }]");
    quiet(&a_with("nodes: 3", &reader.replace("stepId: a", "stepId: a, nodeRef: first")));
}

#[test]
fn gates() {
    check("exact_gate", &prompted("continueIf: «YES»"), Some(r#"extract: { choice: ["YES", "NO"] }"#));
    check("exact_gate", &prompted("stopIf: «done»"), None);
    check("impossible_test", &prompted("extract: number\ncontinueIf: «high»"), None);
    quiet(&prompted("continueIf: { not: NONE }"));
    quiet(&step("type: function\nfunction: f\ncontinueIf: ok"));
}

#[test]
fn last_calls_that_do_work() {
    for prompt in [
        "Return the best one as is.",
        "Fix it, or else return it unchanged.",
        "Return the code from the draft verbatim.",
    ] {
        quiet(&field("type: ingest, from: { stepId: a }").replace("Go.", prompt));
    }
}

#[test]
fn exits_and_loops() {
    let marked = |source: String| source.replace("exit: b", "exit: «b»");
    check("exit_may_not_run", &marked(prompted("when: { stepId: a, is: { not: y } }")), None);
    check("exit_may_not_run", &marked(a_with("onError: skip", &prompted("nodes: { from: { stepId: a } }"))), None);
    check(
        "idle_loops",
        &format!("knobs:\n  «n»: {{ type: loops, input: numerical, min: 1, max: 3 }}\n{}", prompted("")),
        None,
    );
    quiet(&format!("loops: 3\n{}", prompted("stopIf: { not: retry }")));
    quiet(&format!("loops: 1\n{}", prompted("")));
}

#[test]
fn an_unreadable_key_after_a_prompt_is_not_taken_for_part_of_it() {
    let source = step("systemPrompt: >-\n  List them.\nsplit: { by: lines, max: \"\0\" }\n\nname: B");
    assert_eq!(codes(&source), ["yaml_syntax"]);
}
