//! `split`: one text into items.

use std::borrow::Cow;

use super::json_values;
use crate::json::Json;
use crate::model::SplitBy;
use crate::plan::KnobValues;

#[derive(Debug, PartialEq)]
pub struct Items<'a> {
    /// No more than were asked for.
    pub first: Vec<Cow<'a, str>>,
    pub total: usize,
}

pub fn split<'a>(by: &SplitBy, knobs: &KnobValues, text: &'a str, most: usize) -> Items<'a> {
    let mut items = Items { first: Vec::new(), total: 0 };
    let mut add = |item: Cow<'a, str>| {
        if !item.is_empty() {
            items.total += 1;
            items.first.extend((items.total <= most).then_some(item));
        }
    };
    match by {
        SplitBy::Lines => text.lines().for_each(|line| add(list_item(line).into())),
        SplitBy::Separator(separator) => text.split(separator.as_str()).for_each(|item| add(item.trim().into())),
        SplitBy::Json => last_array(text).into_iter().filter(|item| !item.is_null()).for_each(|item| add(item.plain())),
        SplitBy::Chars(size) => {
            let mut rest = text;
            while !rest.is_empty() {
                let (chunk, after) = rest.split_at(chunk_end(rest, knobs.count(*size) as usize));
                add(chunk.into());
                rest = after;
            }
        }
    }
    items
}

/// The format spelled out, for asking once more.
pub fn format_for_split(by: &SplitBy) -> String {
    match by {
        SplitBy::Lines => "Reply with the items alone, one on each line.".into(),
        SplitBy::Json => "Reply with a JSON array that has at least one item, and nothing else.".into(),
        SplitBy::Separator(separator) => format!("Reply with the items alone, with this between them: {separator}"),
        SplitBy::Chars(_) => "Reply with the text.".into(),
    }
}

fn list_item(line: &str) -> &str {
    let line = line.trim();
    if line.starts_with("```") {
        return "";
    }
    let number = line.strip_prefix('(').unwrap_or(line);
    let after_digits = number.trim_start_matches(|char: char| char.is_ascii_digit());
    let after_number = after_digits.strip_prefix(['.', ')', '、']).filter(|_| after_digits.len() < number.len());
    // A marker has a space after it: `-5` and `3.14` are items.
    match line.strip_prefix(['-', '*', '+', '•', '–']).or(after_number) {
        Some(item) if item.is_empty() || item.starts_with(char::is_whitespace) || after_digits.starts_with('、') => {
            item.trim_start()
        }
        _ => line,
    }
}

/// A model that must reply with an object puts the array in one. A citation such as `[1]` gives way to a real list.
fn last_array(text: &str) -> Vec<Json<'_>> {
    let mut found: Vec<Json> = Vec::new();
    for value in json_values(text) {
        let wrapped = || value.object().filter(|object| object.0.len() == 1).and_then(|object| object.0[0].1.array());
        let is_real =
            |items: &Vec<Json>| found.is_empty() || items.len() > 1 || items.iter().any(|item| item.number().is_none());
        if let Some(items) = value.array().or_else(wrapped).filter(is_real) {
            found = items;
        }
    }
    found
}

/// Where to cut so that a chunk has at most `size` characters and, if a natural end allows, at least half as many.
fn chunk_end(text: &str, size: usize) -> usize {
    let Some((limit, _)) = text.char_indices().nth(size) else { return text.len() };
    let window = &text[..limit];
    let after_last = |mark: &str| window.rfind(mark).map(|at| at + mark.len());
    let late = |mark| after_last(mark).filter(|end| *end > limit / 2);
    let ends_a_word = text[limit..].starts_with(char::is_whitespace).then_some(limit);
    let paragraph = late("\n\n").max(late("\n\r\n"));
    paragraph.or(late("\n")).or(late("。")).or(ends_a_word).or(after_last(" ").max(after_last("\n"))).unwrap_or(limit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Count;

    fn items(by: SplitBy, text: &str) -> Vec<String> {
        split(&by, &KnobValues::resolve(&[], &[]), text, usize::MAX).first.into_iter().map(String::from).collect()
    }

    #[test]
    fn lines_lose_their_markers_and_nothing_else() {
        let text = "```\r\n1. one\r\n\r\n(2) two\n- three\n* four\n-5 degrees\n3.14 is pi\n**bold**\n-\n1、五\n```";
        let expected = ["one", "two", "three", "four", "-5 degrees", "3.14 is pi", "**bold**", "五"];
        assert_eq!(items(SplitBy::Lines, text), expected);
    }

    #[test]
    fn an_array_is_found_fenced_or_wrapped() {
        assert_eq!(items(SplitBy::Json, "```json\n[\"a\", {\"b\": 1}]\n``` as in [1]"), ["a", "{\"b\": 1}"]);
        assert_eq!(items(SplitBy::Json, "{\"questions\": [\"a\"]}"), ["a"]);
        assert!(items(SplitBy::Json, "[\"a\", [\"b\"], \"c").is_empty());
    }

    #[test]
    fn a_document_is_cut_at_paragraphs_then_words() {
        let chunks = items(SplitBy::Chars(Count::Fixed(12)), "one two.\n\nthree four five");
        assert_eq!(chunks, ["one two.\n\n", "three four ", "five"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn cutting_a_document_loses_nothing(text in "[ab 語😀。\r\n]{0,200}", size in 1u32..30) {
            let chunks = items(SplitBy::Chars(Count::Fixed(size)), &text);
            prop_assert_eq!(chunks.concat(), text);
            prop_assert!(chunks.iter().all(|chunk| chunk.chars().count() <= size as usize));
        }
    }
}
