//! Estimates and limits.

use serde_json::{Value, json};
use stilt::error::ErrorCode;

use crate::driver::*;

fn stilt_of(steps: &str) -> String {
    format!(
        "{{ exit: a, loops: l, knobs: {{ n: &k {{ input: numerical, min: 0, max: 1e300 }}, l: *k }}, steps: [{steps}] }}"
    )
}

/// The least, planned and most calls, and the critical path.
fn estimate(steps: &str, loops: u32) -> [u64; 4] {
    let estimate = plan(&compile(&stilt_of(steps)), &json!({ "knobs": { "n": 4.5, "l": loops } })).estimate().unwrap();
    [estimate.calls.min, estimate.planned_calls, estimate.calls.max, estimate.critical_path]
}

#[test]
fn estimates_are_tight_on_plain_shapes() {
    assert_eq!(estimate("{ id: a, nodes: n, systemPrompt: Go. }", 2), [10, 10, 10, 1]);
    assert_eq!(estimate("{ id: a, nodes: n, systemPrompt: Go., type: sequential }", 1), [5, 5, 5, 5]);
    assert_eq!(estimate("{ id: a, nodes: n, systemPrompt: Go., extract: number, keep: majority }", 1), [3, 5, 10, 1]);
    assert_eq!(estimate("{ id: a, systemPrompt: Go., stopIf: done }", 3), [1, 3, 3, 3]);
    assert_eq!(estimate("{ id: a, nodes: 2, systemPrompt: Go., recursion: { maxDepth: 2 } }", 1), [14, 14, 14, 3]);
    let children = "{ id: a, nodes: { from: { stepId: b }, each: 2 }, systemPrompt: Go. }";
    assert_eq!(
        estimate(&format!("{{ id: b, nodes: n, systemPrompt: Go., keep: {{ top: 2 }} }}, {children}"), 1),
        [7, 9, 9, 2]
    );
    assert_eq!(
        estimate(&format!("{{ id: b, systemPrompt: Go., split: {{ by: lines, max: 3 }} }}, {children}"), 1),
        [3, 7, 8, 2]
    );
}

#[test]
fn the_critical_path_counts_a_judge_after_what_it_picks_from() {
    let steps = "{ id: b, systemPrompt: Go. }, { id: judge, systemPrompt: Go. },
        { id: a, fields: [{ name: B, type: ingest, from: { stepId: b, nodeRef: { stepId: judge } } }] }";
    assert_eq!(estimate(steps, 1)[3], 3);
}

#[test]
fn each_strategy_previews_as_many_calls_as_it_plans() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/stilts")).unwrap() {
        let path = entry.unwrap().path();
        let stilt = compile(&std::fs::read_to_string(&path).unwrap());
        let no_input = json!({ "input": null });
        let planned = plan(&stilt, &no_input).estimate().unwrap().planned_calls;
        assert_eq!(preview(&stilt, &no_input).unwrap().len() as u64, planned, "{path:?}");
    }
}

/// The limit that stops the run, and the calls made until then.
fn stopped_by(steps: &str, options: Value) -> (&'static str, usize) {
    let outcome = run_with(&compile(&stilt_of(steps)), &options, |_| say("word ".repeat(200)));
    assert_eq!(outcome.code(), Some(ErrorCode::LimitExceeded));
    (outcome.failure().limit.unwrap_or("none"), outcome.calls.len())
}

#[test]
fn a_run_that_could_pass_a_limit_is_refused_before_its_first_call() {
    let refusal = |steps: &str, n: f64, l: f64| stopped_by(steps, json!({ "knobs": { "n": n, "l": l } }));
    let wide = "{ id: a, nodes: n, systemPrompt: Go. }";
    assert_eq!(refusal(wide, 1025.0, 1.0), ("nodesPerStep", 0));
    assert_eq!(refusal(wide, 1000.0, 3.0), ("calls", 0));
    assert_eq!(refusal(wide, 1.0, 1e300), ("loops", 0));
    assert_eq!(refusal("{ id: a, nodes: n, type: template, template: x }", 1000.0, 21.0), ("nodes", 0));
    let deep = "{ id: a, nodes: 1000, systemPrompt: Go., recursion: { maxDepth: n } }";
    assert_eq!(refusal(deep, 17.0, 1.0), ("depth", 0));
    assert_eq!(refusal(deep, 16.0, 100.0), ("calls", 0));
    let growing = |keys| {
        format!(
            "{{ id: root, phase: before, type: template, template: x }},
            {{ id: a, nodes: {{ from: [{{ stepId: a, loopRef: previous }}, {{ stepId: root }}], each: n }}, systemPrompt: Go., {keys} }}"
        )
    };
    assert_eq!(refusal(&growing("split: { by: lines, max: n }"), 1e300, 100.0), ("nodesPerStep", 0));
    assert_eq!(refusal(&growing("keep: { top: 1 }"), 2.0, 100.0), ("none", 0));
}

#[test]
fn a_spent_budget_starts_no_new_call() {
    let options = json!({ "knobs": { "n": 9 }, "limits": { "tokens": 25, "concurrency": 1 } });
    assert_eq!(stopped_by("{ id: a, nodes: n, systemPrompt: Go. }", options), ("tokens", 3));
}

#[test]
fn text_that_doubles_meets_its_limit() {
    let steps = "{ id: b, phase: before, systemPrompt: Go. }, { id: a, type: template, template: '{A}{A}',
        fields: [{ name: A, type: ingest, from: [{ stepId: a, loopRef: previous }, { stepId: b }] }] }";
    assert_eq!(stopped_by(steps, json!({ "knobs": { "l": 100 }, "limits": { "textBytes": 1e6 } })), ("textBytes", 1));
}

#[test]
fn entries_take_room_even_if_no_prompt_shows_them() {
    let sources = ["{ stepId: b }"; 200].join(", ");
    let steps = format!(
        "{{ id: b, nodes: 1000, type: template, template: x }},
        {{ id: a, systemPrompt: Go., fields: [{{ name: B, type: multi_ingest, inline: true, from: [{sources}] }}] }}"
    );
    assert_eq!(stopped_by(&steps, json!({ "limits": { "textBytes": 1e6 } })), ("textBytes", 0));
}
