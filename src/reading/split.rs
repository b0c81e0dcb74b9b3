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
    /// The text says that there are none, as `[]` does.
    pub is_empty_list: bool,
}

/// `is_reply` if a model wrote the text, and may have put more around its list.
pub fn split<'a>(by: &SplitBy, knobs: &KnobValues, text: &'a str, is_reply: bool, most: usize) -> Items<'a> {
    let mut items = Items { first: Vec::new(), total: 0, is_empty_list: false };
    let mut add = |item: Cow<'a, str>| {
        if !item.is_empty() {
            items.total += 1;
            items.first.extend((items.total <= most).then_some(item));
        }
    };
    match by {
        SplitBy::Lines if is_reply => listed_lines(text).for_each(|line| add(list_item(line).into())),
        SplitBy::Lines => text.lines().for_each(|line| add(list_item(line).into())),
        SplitBy::Separator(separator) => text.split(separator.as_str()).for_each(|item| add(item.trim().into())),
        SplitBy::Json => {
            let array = last_array(text);
            array.iter().flatten().filter(|item| !item.is_null()).for_each(|item| add(item.plain()));
            // `[ ]` is more likely the box of a checklist.
            items.is_empty_list = array.is_some_and(|array| array.is_empty()) && text.contains("[]");
        }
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
        SplitBy::Json => "Reply with a JSON array and nothing else.".into(),
        SplitBy::Separator(separator) => format!("Reply with the items alone, with this between them: {separator}"),
        SplitBy::Chars(_) => "Reply with the text.".into(),
    }
}

/// The lines of a reply, less its lead-in, its headings and its rules.
fn listed_lines(reply: &str) -> impl Iterator<Item = &str> {
    let is_layout = |line: &str| {
        let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        is_heading || line.bytes().all(|byte| b"-*_= ".contains(&byte))
    };
    let mut lines = reply.lines().map(str::trim).filter(move |line| !is_layout(line)).peekable();
    // A list whose items all end in a colon has no lead-in.
    let leads_in = |line: &&str| list_item(line) == *line && line.trim_end_matches('*').ends_with([':', '：']);
    let first = lines.next().filter(|first| !leads_in(first) || lines.peek().is_none_or(leads_in));
    first.into_iter().chain(lines)
}

fn list_item(line: &str) -> &str {
    let line = line.trim();
    if line.starts_with("```") {
        return "";
    }
    let number = line.strip_prefix('(').unwrap_or(line);
    let after_digits = number.trim_start_matches(|char: char| char.is_ascii_digit());
    let after_number = after_digits
        .strip_prefix(['.', ')', '、'])
        .filter(|item| after_digits.len() < number.len() && !item.is_empty());
    // A marker has a space after it: `-5` and `3.14` are items.
    match line.strip_prefix(['-', '*', '+', '•', '–']).or(after_number) {
        Some(item) if item.is_empty() || item.starts_with(char::is_whitespace) || after_digits.starts_with('、') => {
            item.trim_start()
        }
        _ => line,
    }
}

/// A model that must reply with an object puts the array in one. A citation such as `[1]` gives way to a real list.
fn last_array(text: &str) -> Option<Vec<Json<'_>>> {
    let worth = |items: &Vec<Json>| (items.iter().any(|item| item.number().is_none()), items.len().min(2));
    let mut found: Option<(Vec<Json>, _)> = None;
    for value in json_values(text) {
        let wrapped = || value.object().filter(|object| object.0.len() == 1).and_then(|object| object.0[0].1.array());
        let Some(items) = value.array().or_else(wrapped) else { continue };
        let worth = worth(&items);
        if worth.0 || found.as_ref().is_none_or(|(_, best)| worth >= *best) {
            found = Some((items, worth));
        }
    }
    found.map(|(items, _)| items)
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
        split(&by, &KnobValues::resolve(&[], &[]), text, true, usize::MAX).first.into_iter().map(String::from).collect()
    }

    #[test]
    fn lines_lose_their_markers_and_nothing_else() {
        let text = "```\r\n1. one\r\n\r\n(2) two\n- three\n* four\n-5 degrees\n3.14 is pi\n**bold**\n-\n1、五\n```";
        let expected = ["one", "two", "three", "four", "-5 degrees", "3.14 is pi", "**bold**", "五"];
        assert_eq!(items(SplitBy::Lines, text), expected);
    }

    #[test]
    fn what_a_model_puts_around_its_list_is_no_item() {
        let reply = "### Checks\n**Here are 2 questions:**\n\n1. A?\n---\n2. Complete this:\n#3\n12.";
        assert_eq!(items(SplitBy::Lines, reply), ["A?", "Complete this:", "#3", "12."]);
        assert_eq!(items(SplitBy::Lines, "Name:\nAge:"), ["Name:", "Age:"]);
        let own = split(&SplitBy::Lines, &KnobValues::resolve(&[], &[]), "# A\nB:\nC", false, 9);
        assert_eq!(own.first, ["# A", "B:", "C"]);
    }

    #[test]
    fn an_array_is_found_fenced_or_wrapped() {
        assert_eq!(items(SplitBy::Json, "```json\n[\"a\", {\"b\": 1}]\n``` as in [1]"), ["a", "{\"b\": 1}"]);
        assert_eq!(items(SplitBy::Json, "{\"questions\": [\"a\"]}"), ["a"]);
        assert_eq!(items(SplitBy::Json, "[\"a\"]\nSources: [1, 2] or []"), ["a"]);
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
