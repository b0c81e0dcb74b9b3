//! `extract`: a node's value, out of its text.

use regex_lite::{Captures, Regex};

use super::json_values;
use super::numbers::last_number;
use crate::builtins::lowercase;
use crate::json::{Json, Object};
use crate::model::Extract;

/// The one property of the object that a provider is asked for under `choice`.
pub const CHOICE_KEY: &str = "choice";

#[derive(Debug, PartialEq)]
pub struct Extracted {
    pub value: String,
    /// It came from a closed tag or a whole JSON value, so it stands even if the reply was cut after it.
    pub is_closed: bool,
}

pub fn extract(rule: &Extract, text: &str) -> Option<Extracted> {
    let (value, is_closed) = match rule {
        Extract::Number => (last_number(text)?, false),
        Extract::Tag(tag) => (last_tagged(tag, text)?.into(), true),
        Extract::Pattern(pattern) => {
            let found = last_match(pattern, text)?;
            (found.iter().skip(1).flatten().next().or(found.get(0))?.as_str().into(), false)
        }
        Extract::Json(pointer) => {
            let whole = Json::parse(text).ok().filter(|value| !value.is_null());
            let found = whole.and_then(|value| value.pointer(pointer));
            (
                found.or_else(|| json_values(text).filter_map(|value| value.pointer(pointer)).last())?.plain().into(),
                true,
            )
        }
        Extract::Choice(choices) => match constrained_choice(choices, text) {
            Some(choice) => (choice.into(), true),
            None => (last_choice(choices, text)?.into(), false),
        },
    };
    let value: String = value;
    Some(Extracted { value: value.trim().into(), is_closed }).filter(|found| !found.value.is_empty())
}

/// The choice, if `text` is the object that the provider was asked for and nothing else.
pub fn constrained_choice<'a>(choices: &'a [String], text: &str) -> Option<&'a str> {
    let object = Object::parse(text).ok().filter(|object| object.0.len() == 1)?;
    let chosen = object.get(CHOICE_KEY)?.plain();
    choices.iter().map(String::as_str).find(|choice| *choice == chosen)
}

/// The format spelled out, for asking once more.
pub fn format_for_extract(rule: &Extract) -> String {
    match rule {
        Extract::Number => "End your reply with the number, in digits.".into(),
        Extract::Tag(tag) => format!("End your reply with your answer between <{tag}> and </{tag}>."),
        Extract::Pattern(pattern) => {
            format!("Your reply must contain text that matches this regular expression: {pattern}")
        }
        Extract::Json(pointer) if pointer.is_empty() => "Reply with valid JSON and nothing else.".into(),
        Extract::Json(pointer) => format!("Reply with valid JSON and nothing else. It must have a value at {pointer}."),
        Extract::Choice(choices) => format!("Reply with exactly one of these and nothing else: {}", choices.join(", ")),
    }
}

fn last_tagged<'a>(tag: &str, text: &'a str) -> Option<&'a str> {
    let (lower, tag) = (text.to_ascii_lowercase(), tag.to_ascii_lowercase());
    let end = lower.rfind(&format!("</{tag}>"))?;
    let opening = format!("<{tag}>");
    Some(&text[lower[..end].rfind(&opening)? + opening.len()..end])
}

/// One search after another may each read to the end of the text, so a single search steps over all the matches.
fn last_match<'a>(pattern: &Regex, text: &'a str) -> Option<Captures<'a>> {
    // The line end closes a comment that the pattern may end in.
    let every_match = Regex::new(&format!("^(?:(?s:.)*?({pattern}(?x)\n))+")).ok()?;
    pattern.captures_at(text, every_match.captures(text)?.get(1)?.start())
}

/// The choice that ends last; of "safe" and "not safe" ending together, the longer. A reply that ends by denying a choice
/// does not say which it means.
fn last_choice<'a>(choices: &'a [String], text: &str) -> Option<&'a str> {
    let lower = lowercase(text);
    let mut best = None;
    for choice in choices {
        let word = lowercase(choice.trim());
        let mut ends = lower.rmatch_indices(&word).map(|(at, _)| at + word.len());
        let end = ends.find(|end| {
            !continues_word(&mut lower[..end - word.len()].chars().rev(), word.chars().next())
                && !continues_word(&mut lower[*end..].chars(), word.chars().next_back())
        });
        // Choices that differ only in case, such as `a` and `A`, are told apart by the reply's own.
        let rank = end.map(|end| (end, word.len(), text.contains(choice.as_str())));
        if rank > best.map(|(rank, _)| rank) {
            best = rank.map(|rank| (rank, choice.as_str()));
        }
    }
    let ((end, length, _), choice) = best?;
    (!ends_in_denial(&lower[..end - length])).then_some(choice)
}

/// Whether one of the last two words of the clause is a negation, as in "not", "isn't quite" and "no longer".
fn ends_in_denial(lower: &str) -> bool {
    let clause = lower.rsplit(['.', ',', ':', ';', '?', '!', '\n', '-', '–', '—', ')']).next().unwrap_or_default();
    let words = clause.rsplit(' ').map(|word| word.trim_matches(|char: char| !char.is_alphanumeric()));
    let is_negation = |word: &str| {
        ["not", "never", "cannot", "nor"].contains(&word) || word.ends_with("n't") || word.ends_with("n’t")
    };
    clause.ends_with("no longer ") || words.filter(|word| !word.is_empty()).take(2).any(is_negation)
}

/// Whether the characters that lead `away` from a match's `edge` belong to the same word or number.
fn continues_word(away: &mut dyn Iterator<Item = char>, edge: Option<char>) -> bool {
    let is_digit = |char: Option<char>| char.is_some_and(|char| char.is_ascii_digit());
    match away.next() {
        Some('.' | ',') => is_digit(edge) && is_digit(away.next()),
        Some(next) if edge.is_some_and(|edge| edge.is_ascii()) && is_unspaced(next) => false,
        Some(next) => (next.is_alphanumeric() || next == '_') && edge.is_some_and(char::is_alphanumeric),
        None => false,
    }
}

/// Chinese and Japanese put no space around a digit or a Latin word.
fn is_unspaced(char: char) -> bool {
    ('\u{3000}'..='\u{9fff}').contains(&char)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(rule: &Extract, text: &str) -> Option<String> {
        extract(rule, text).map(|found| found.value)
    }

    fn choice(choices: &[&str], text: &str) -> Option<String> {
        value(&Extract::Choice(choices.iter().map(|choice| choice.to_string()).collect()), text)
    }

    #[test]
    fn a_choice_is_a_whole_word() {
        assert_eq!(choice(&["correct"], "That is incorrect."), None);
        assert_eq!(choice(&["correct", "incorrect"], "Correct? No: INCORRECT.").unwrap(), "incorrect");
        assert_eq!(choice(&["safe", "not safe"], "It is not safe").unwrap(), "not safe");
        assert_eq!(choice(&["1", "0"], "10 or 0.1"), None);
        assert_eq!(choice(&["1", "0"], "答案是1。").unwrap(), "1");
        assert_eq!(choice(&["是"], "不是"), None);
        assert_eq!(choice(&["choice", "other"], r#"{"choice": "other"}"#).unwrap(), "other");
    }

    #[test]
    fn a_denied_choice_is_not_chosen() {
        let verdict = |text| choice(&["correct", "incorrect"], text);
        for text in ["It is not correct.", "This isn’t quite **correct**", "Correct at first, but NO LONGER correct"]
        {
            assert_eq!(verdict(text), None, "{text}");
        }
        for text in ["Not incorrect: correct", "Whether it holds or not\nCorrect", "I did not doubt it was correct"] {
            assert_eq!(verdict(text).unwrap(), "correct", "{text}");
        }
    }

    #[test]
    fn the_last_closed_tag_counts() {
        let rule = Extract::Tag("answer".into());
        assert_eq!(value(&rule, "<answer>1</answer> no, <Answer>\n2\n</Answer> <answer>3").unwrap(), "2");
        assert_eq!(value(&rule, "<answer>3"), None);
        assert_eq!(value(&rule, "<answer> </answer>"), None);
    }

    #[test]
    fn json_is_found_in_prose_and_fences() {
        let rule = Extract::Json("/a/0".into());
        assert_eq!(value(&rule, "See [1] {oops} ```json\n{\"a\": [\"x\"]}\n``` and {\"b\": 1}").unwrap(), "x");
        assert_eq!(value(&rule, "{\"cut\": {\"a\": [1]}, \"b"), None);
        assert_eq!(value(&rule, &"[é".repeat(100_000)), None);
        assert_eq!(value(&rule, &"[".repeat(300_000)), None);
    }

    #[test]
    fn a_pattern_gives_its_group() {
        let rule = Extract::Pattern(Regex::new(r"#(\d+)|none").unwrap());
        assert_eq!(value(&rule, "#1 then #22").unwrap(), "22");
        assert_eq!(value(&rule, "#1 then none").unwrap(), "none");
        let commented = Extract::Pattern(Regex::new(r"(?x) = (\d) # a digit").unwrap());
        assert_eq!(value(&commented, "=1 =2").unwrap(), "2");
    }

    #[test]
    fn a_branch_that_reads_to_the_end_is_not_tried_again_for_each_match() {
        let rule = Extract::Pattern(Regex::new("a.*b|a(c)?").unwrap());
        assert_eq!(value(&rule, &("a".repeat(100_000) + "c")).unwrap(), "c");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_last_match_is_that_of_one_search_after_another(
            pattern in r"((\^|\\b|\(\?i\))?(a|b|\.|\(a\|ab\)|\[\^a\])(\+|\+\?)?((a|b|\.)(\*|\*\?|\?)?){0,2}\$?\|){1,3}",
            text in "[abA é\n]{0,12}",
        ) {
            let pattern = Regex::new(pattern.trim_end_matches('|')).unwrap();
            let range = |found: Captures| found.get(0).unwrap().range();
            prop_assert_eq!(last_match(&pattern, &text).map(range), pattern.captures_iter(&text).last().map(range));
        }
    }
}
