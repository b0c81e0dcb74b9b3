//! Any text, however broken.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::exercise::exercise;
use crate::support::{EVERYTHING, stilts};

/// Unoptimised, all of this takes minutes, so only every nth case runs. `cargo test --release` runs them all, and
/// `pkg-tests/editor/editor.test.js` puts every prefix through the built package.
const STRIDE: usize = if cfg!(debug_assertions) { 101 } else { 1 };

#[test]
fn prefixes_are_safe() {
    for source in stilts() {
        for (end, _) in source.char_indices().step_by(STRIDE) {
            let prefix = &source[..end];
            let outcome = std::panic::catch_unwind(|| exercise(prefix, prefix.encode_utf16().count() as u32));
            assert!(outcome.is_ok(), "{prefix}");
        }
    }
}

#[test]
fn cursors_are_safe() {
    let source = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    (0..source.len() as u32 + 2).step_by(STRIDE).for_each(|offset| exercise(&source, offset));
}

const PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\r",
    "\t",
    ":",
    ": ",
    "- ",
    "{",
    "}",
    "[",
    "]",
    ",",
    "\"",
    "'",
    "\\",
    "#",
    " #",
    "&a ",
    "*a",
    "*task",
    "<<: ",
    "|",
    ">",
    "!",
    "? ",
    "---\n",
    "😀",
    "é",
    "“",
    "”",
    "\u{a0}",
    "\u{feff}",
    "{{knobs.",
    "0",
    "null",
    "id: ",
    "\n  - id: x\n",
];

proptest! {
    #![proptest_config(Config { cases: 10_000 / STRIDE as u32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_edits_are_safe(source in select(stilts()), edits in prop::collection::vec((any::<Index>(), 0..6usize, select(PIECES)), 1..4)) {
        let mut chars: Vec<char> = source.chars().collect();
        let mut cursor = 0;
        for (place, removed, piece) in edits {
            let at = place.index(chars.len());
            chars.splice(at..chars.len().min(at + removed), piece.chars());
            cursor = (at + piece.len()) as u32;
        }
        exercise(&String::from_iter(chars), cursor);
    }
}
