//! Any text through the reader, the checker and every editor function.
#![no_main]

#[path = "../../tests/authoring/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|source: &str| {
    // The cursor is at the first `@`, so that the fuzzer can move it and stilts can be seeds as they are.
    let before = source.split_once('@').map_or(source, |(before, _)| before);
    exercise::exercise(&source.replacen('@', "", 1), before.encode_utf16().count() as u32);
});
