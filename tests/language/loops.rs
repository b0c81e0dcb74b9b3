//! Phases, loops and recursion.

use serde_json::json;
use stilt::error::ErrorCode;

use crate::driver::*;

const REFINE: &str = "
    exit: answer
    knobs: { rounds: { type: loops, input: numerical, min: 1, max: 3, default: 2 } }
    steps:
      - { id: draft, phase: before, systemPrompt: Go. }
      - { id: review, systemPrompt: Go., stopIf: good }
      - { id: revise, systemPrompt: Go. }
      - id: answer
        phase: after
        type: template
        fields: [{ name: A, type: ingest, from: [{ stepId: revise }, { stepId: draft }] }]
        template: '{A}'";

#[test]
fn a_critic_that_never_accepts_gives_the_last_round() {
    assert_eq!(run(REFINE, echo).text(), "revise:1:1");
}

#[test]
fn stop_if_ends_the_loops_at_its_step() {
    let accepting = |id| run(REFINE, move |ask| if ask.id == id { say("good") } else { echo(ask) });
    assert_eq!(accepting("review:0:1").text(), "draft:0:1");
    assert_eq!(accepting("review:1:1").text(), "revise:0:1");
}

#[test]
fn stop_if_needs_every_survivor_unless_it_says_any() {
    let calls = |test: &str| {
        let source =
            format!("{{ exit: a, loops: 2, steps: [{{ id: a, nodes: 2, systemPrompt: Go., stopIf: {test} }}] }}");
        run(&source, script("a", &["no", "yes"])).calls.len()
    };
    assert_eq!([calls("yes"), calls("{ any: yes }"), calls("{ oneOf: [yes, no] }")], [4, 2, 2]);
}

#[test]
fn max_loops_comes_before_the_knob_and_has_a_ceiling() {
    let loops = |source: &str, asked: u32| {
        plan(&compile(source), &json!({ "maxLoops": asked, "knobs": { "rounds": 2 } })).estimate().unwrap().loops
    };
    assert_eq!([loops(REFINE, 1), loops(REFINE, 50)], [1, 3]);
    assert_eq!(loops("{ exit: a, steps: [{ id: a, systemPrompt: Go. }] }", 50), 1);
    let looks_back =
        "{ exit: a, steps: [{ id: a, fields: [{ name: A, type: ingest, from: { stepId: a, loopRef: previous } }] }] }";
    assert_eq!([loops(looks_back, 50), loops(looks_back, 500)], [50, 100]);
}

#[test]
fn each_loop_ref_names_its_loops() {
    let source = "
        exit: c
        loops: 3
        steps:
          - { id: a, systemPrompt: Go. }
          - id: b
            fields: &all
              - { name: Current, type: ingest, from: { stepId: a } }
              - { name: Previous, type: ingest, from: { stepId: a, loopRef: previous } }
              - { name: One, type: ingest, from: { stepId: a, loopRef: 1 } }
              - { name: All, type: multi_ingest, from: { stepId: a, loopRef: accumulate } }
          - { id: c, phase: after, fields: *all }";
    let outcome = run(source, echo);
    let shown = |id| outcome.prompt(id).replace("\n\n", ", ");
    assert_eq!(shown("b:0:1"), "Current: a:0:1");
    assert_eq!(shown("b:2:1"), "Current: a:2:1, Previous: a:1:1, One: a:1:1, All 1: a:0:1, All 2: a:1:1");
    assert_eq!(shown("c:2:1"), format!("{}, All 3: a:2:1", shown("b:2:1")));
}

#[test]
fn a_step_that_names_its_own_loop_by_number_finds_nothing() {
    let source = "
        exit: a
        loops: 2
        steps:
          - { id: root, systemPrompt: Go. }
          - id: a
            nodes: { from: [{ stepId: a, loopRef: 0 }, { stepId: root }] }
            when: { stepId: a, loopRef: 1, is: { not: x } }
            fields: [{ name: First, type: ingest, from: { stepId: a, loopRef: 0 } }]";
    let outcome = run(source, echo);
    assert_eq!([outcome.prompt("a:0:1"), outcome.prompt("a:1:1")], ["", "First: a:0:1"]);
}

fn recursive(keys: &str) -> String {
    format!(
        "
        exit: join
        steps:
          - id: part
            nodes: 2
            fields: [{{ name: T, type: text, from: input.context }}, {{ name: R, type: text, from: input.root }}]
            continueIf: {{ not: bad }}
            recursion: {{ {keys} }}
          - {{ id: join, fields: [{{ name: P, type: multi_ingest, from: {{ stepId: part }} }}] }}"
    )
}

#[test]
fn a_recursion_takes_the_output_and_gives_back_its_answer() {
    let outcome = run(&recursive("maxDepth: 1, if: { matches: '2$' }"), echo);
    assert_eq!(outcome.prompt("part:0:2/part:0:1"), "T: part:0:2\n\nR: Q");
    assert_eq!(outcome.prompt("join:0:1"), "P 1: part:0:1\n\nP 2: part:0:2/join:0:1");
    assert_eq!(outcome.calls.len(), 6);
}

#[test]
fn a_step_may_be_skipped_at_the_greatest_depth() {
    let outcome = run(&recursive("maxDepth: 1, atMaxDepth: skip"), echo);
    assert_eq!(outcome.called(), "part:0:1 part:0:2 part:0:1/join:0:1 part:0:2/join:0:1 join:0:1");
}

#[test]
fn only_an_inner_all_pruned_prunes() {
    let inside_first = |reply: Reply| {
        run(&recursive("maxDepth: 1"), |ask| if ask.id.starts_with("part:0:1/") { reply.clone() } else { echo(ask) })
    };
    assert_eq!(inside_first(say("bad")).statuses("part"), "1 pruned recursion, 2 done");
    let failed = inside_first(Reply::ERROR);
    assert_eq!((failed.code(), failed.failure().depth), (Some(ErrorCode::ProviderError), Some(1)));
}

#[test]
fn cancelling_inside_nested_recursion_stops_everything() {
    let stilt = compile(&recursive("maxDepth: 3"));
    let outcome = run_with(&stilt, &json!({ "abortAtMs": 25 }), |ask| echo(ask).after(10));
    assert_eq!((outcome.code(), outcome.calls.len()), (Some(ErrorCode::Aborted), 2 + 4 + 8));
    assert_eq!(outcome.calls.iter().filter(|call| call.end_ms.is_none()).count(), 8);
    assert!(outcome.nodes().iter().all(|node| node["status"] == "cancelled"));
}

#[test]
fn inside_a_recursion_the_earlier_step_s_failure_decides_however_late_it_comes() {
    let source = "
        exit: a
        steps:
          - { id: a, nodes: 2, systemPrompt: Go., onError: prune, recursion: { maxDepth: 1 } }
          - { id: b, systemPrompt: Go. }";
    let outcome = run(source, |ask| match (ask.id.starts_with("a:0:1/"), ask.step()) {
        (true, "a") => Reply::ERROR.after(50),
        (true, _) => Reply::ERROR,
        _ => echo(ask),
    });
    assert_eq!((&*outcome.statuses("a"), outcome.text()), ("1 pruned recursion, 2 done", "a:0:2/a:0:1"));
}
