//! Hostile sizes are refused, within the stack that WebAssembly has.

use stilt::check::{compile_within, validate, validate_within};
use stilt::config::ConfigLimits;

use crate::support::{codes, prompted};

fn many_steps(count: usize) -> String {
    (0..count)
        .fold("exit: s0\nsteps:\n".into(), |text, step| text + &format!("  - {{ id: s{step}, systemPrompt: x }}\n"))
}

#[test]
fn oversized_configs_are_refused() {
    let level = |n: usize| format!("x-{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs = (1..30).fold("x-0: &a0 [ha]\n".to_string(), |text, n| text + &level(n));
    let merges = (1..40).fold("x-0: &a0 {k: v}\n".to_string(), |text, n| {
        text + &format!("x-{n}: &a{n} {{<<: [*a{0}, *a{0}]}}\n", n - 1)
    });
    let chain = (1..100).fold("x-0: &a0 []\n".to_string(), |text, n| text + &format!("x-{n}: &a{n} [*a{}]\n", n - 1));
    for source in [
        laughs,
        merges,
        chain,
        "[".repeat(500_000),
        "{a: ".repeat(100_000),
        "- ".repeat(100_000),
        " ".repeat(2 << 20),
        many_steps(1001),
    ] {
        assert_eq!(codes(&source), ["too_large"], "{}", &source[..40]);
    }
}

#[test]
fn limits_can_be_changed() {
    let limits = ConfigLimits::default();
    assert!(compile_within(&many_steps(1000), &limits).is_ok());
    assert!(compile_within(&many_steps(1001), &ConfigLimits { steps: 1001, ..limits }).is_ok());
    for limits in
        [ConfigLimits { bytes: 20, ..limits }, ConfigLimits { depth: 2, ..limits }, ConfigLimits { steps: 1, ..limits }]
    {
        assert_eq!(validate_within(&many_steps(2), &limits)[0].code, "too_large");
    }
}

#[test]
fn the_deepest_config_fits_in_a_small_stack() {
    let nested = |levels| {
        prompted(&format!(
            "continueIf: {}{{ matches: '{}a{}' }}{}",
            "{ not: ".repeat(levels),
            "(?:".repeat(30),
            ")".repeat(30),
            " }".repeat(levels)
        ))
    };
    let check = move || {
        let limits = ConfigLimits { depth: usize::MAX, ..ConfigLimits::default() };
        assert_eq!(validate_within(&nested(196), &limits), []);
        assert_eq!(validate_within(&nested(197), &limits)[0].code, "too_large");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn hostile_patterns_are_refused() {
    for pattern in
        ["(".repeat(100_000), "((a{1000}){1000}){1000}".into(), "(a)".repeat(33), format!("a{}", "*".repeat(100_000))]
    {
        assert_eq!(codes(&prompted(&format!("extract: {{ pattern: '{pattern}' }}"))), ["bad_pattern"]);
    }
    assert_eq!(validate(&prompted(r"extract: { pattern: '\w{1,500}' }")), []);
}

#[test]
fn thousands_of_mistakes_are_all_reported() {
    let fields: String =
        (0..10_000).map(|n| format!("  - {{ name: f{n}, type: ingest, from: {{ stepId: gone{n} }} }}\n")).collect();
    assert_eq!(codes(&prompted(&format!("fields:\n{fields}"))), ["unknown_step"; 10_000]);
}
