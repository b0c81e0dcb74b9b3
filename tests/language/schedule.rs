//! When calls start, and when they are given up.

use serde_json::json;

use crate::driver::*;

/// Node `n` of step `a` says `texts[n - 1]` after `times[n - 1]`; all other calls take 1 ms.
fn timed(source: &str, texts: &[&str], times: &[u64]) -> Outcome {
    run(source, |ask| script("a", texts)(ask).after(if ask.step() == "a" { times[ask.node() - 1] } else { 1 }))
}

#[test]
fn a_child_waits_for_its_parent_alone() {
    let source = "
        exit: b
        steps:
          - { id: a, nodes: 2, systemPrompt: Go. }
          - { id: b, nodes: { from: { stepId: a } }, fields: [{ name: A, type: ingest, from: { stepId: a } }] }
          - { id: apart, systemPrompt: Go. }";
    let outcome = timed(source, &["x", "y"], &[100, 5]);
    assert_eq!(["apart:0:1", "b:0:2", "b:0:1"].map(|id| outcome.call(id).start_ms), [0, 5, 100]);
    assert_eq!(outcome.text(), "b:0:1");
}

#[test]
fn a_guard_holds_up_all_that_follows_until_it_is_decided() {
    let start = |guard: &str| {
        let source = format!(
            "{{ exit: b, steps: [{{ id: a, nodes: 3, systemPrompt: Go., {guard} }}, {{ id: b, phase: after, systemPrompt: Go. }}] }}"
        );
        timed(&source, &["yes", "yes", "no"], &[30, 20, 10]).call("b:0:1").start_ms
    };
    assert_eq!(start("continueIf: yes"), 20);
    assert_eq!(start("stopIf: yes"), 10);
    assert_eq!(start("stopIf: { any: yes }"), 20);
    assert_eq!(start("stopIf: { any: never }"), 30);
    assert_eq!(start("keep: majority"), 0);
}

const VOTE: &str = "{ exit: a, steps: [{ id: a, nodes: 5, systemPrompt: Go., keep: majority }] }";

#[test]
fn a_vote_ends_when_its_first_nodes_decide_it() {
    let outcome = timed(VOTE, &["7", "7", "7", "8", "8"], &[3, 4, 5, 1, 100]);
    assert_eq!((outcome.end_ms, outcome.call("a:0:5").end_ms), (5, None));
    assert!(outcome.statuses("a").ends_with("4 cancelled decided, 5 cancelled decided"));
}

#[test]
fn a_decided_vote_starts_no_queued_call_and_heeds_no_later_failure() {
    let one_at_a_time = run_with(&compile(VOTE), &json!({ "limits": { "concurrency": 1 } }), |_| say("7"));
    assert_eq!(one_at_a_time.called(), "a:0:1 a:0:2 a:0:3");
    assert_eq!(run(VOTE, |ask| if ask.node() == 5 { Reply::ERROR } else { say("7").after(9) }).text(), "7");
}

#[test]
fn tokens_stream_only_from_a_call_that_is_certain_to_answer() {
    let tokens = |steps: &str| {
        let stilt = compile(&format!("{{ exit: b, loops: 2, steps: [{steps}] }}"));
        run_with(&stilt, &json!({ "streams": true }), |ask| say(format!("loop {}", Place::of(&ask.id).loop_index)))
            .tokens
    };
    let latest = "fields: [{ name: B, type: ingest, from: { stepId: b, loopRef: previous } }]";
    let passed_on = "type: template, template: '{A}', fields: [{ name: A, type: ingest, from: { stepId: a } }]";
    assert_eq!(tokens(&format!("{{ id: b, {latest} }}")), ["loop ", "1"]);
    assert_eq!(tokens(&format!("{{ id: a, {latest} }}, {{ id: b, {passed_on} }}")), ["loop ", "1"]);
    assert_eq!(tokens(&format!("{{ id: b, {latest}, continueIf: {{ not: x }} }}")), ["loop 1"]);
    assert_eq!(
        tokens(&format!("{{ id: b, {latest} }}, {{ id: c, systemPrompt: Go., continueIf: {{ not: x }} }}")),
        ["loop 1"]
    );
}

#[test]
fn nothing_streams_that_a_pruned_partner_could_keep_from_the_answer() {
    let run_ending_in = |steps: &str| {
        let gate = "{ id: a, nodes: 2, systemPrompt: Go., continueIf: ok }";
        let stilt = compile(&format!("{{ exit: out, loops: 2, steps: [{gate}, {steps}] }}"));
        let outcome = run_with(&stilt, &json!({ "streams": true }), |ask| match (ask.step(), &*ask.id) {
            ("a", id) => say(if id == "a:1:1" { "bad" } else { "ok" }).after(10),
            (_, id) => say(format!("from {id}")),
        });
        assert_eq!(outcome.tokens.concat(), outcome.text());
        outcome.tokens
    };
    let partner = "{ name: A, type: ingest, from: { stepId: a, nodeRef: current } }";
    assert_eq!(run_ending_in(&format!("{{ id: out, nodes: 2, fields: [{partner}] }}")), ["from out:1:2"]);
    let call = "{ id: b, fields: [{ name: All, type: multi_ingest, from: { stepId: a } }] }";
    let fields = format!("[{partner}, {{ name: B, type: ingest, from: {{ stepId: b }} }}]");
    let passed_on = format!("{call}, {{ id: out, type: template, template: '{{B}}', fields: {fields} }}");
    assert_eq!(run_ending_in(&passed_on), ["from b:0:1"]);
}
