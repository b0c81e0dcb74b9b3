//! `extract`: a node's value, out of its text.

use regex_lite::{Captures, Regex};

use super::choice::{choice_in, choice_in_prose};
use super::json_values;
use super::numbers::{labelled_number, last_number};
use crate::json::Json;
use crate::model::{Extract, Pattern};

#[derive(Debug, PartialEq)]
pub struct Extracted {
    pub value: String,
    /// It came from a closed tag or a whole JSON value, so it stands even if the reply was cut after it.
    pub is_closed: bool,
}

pub fn extract(rule: &Extract, text: &str) -> Option<Extracted> {
    let (value, is_closed) = match rule {
        Extract::Number(label) => {
            (label.as_ref().and_then(|label| labelled_number(label, text)).or_else(|| last_number(text))?, false)
        }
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
        Extract::Choice(choices) => {
            match json_values(text).filter_map(|value| choice_in(choices, &value.object()?)).last() {
                Some(choice) => (choice.into(), true),
                None => (choice_in_prose(choices, text)?.into(), false),
            }
        }
    };
    let value: String = value;
    Some(Extracted { value: value.trim().into(), is_closed }).filter(|found| !found.value.is_empty())
}

/// The format spelled out, for asking once more.
pub fn format_for_extract(rule: &Extract) -> String {
    match rule {
        Extract::Number(None) => "End your reply with the number, in digits.".into(),
        Extract::Number(Some(label)) => {
            format!("End your reply with \"{label}: N\", where N is the number, in digits.")
        }
        Extract::Tag(tag) => format!("End your reply with your answer between <{tag}> and </{tag}>."),
        Extract::Pattern(Pattern { regex, .. }) => {
            format!("Your reply must contain text that matches this regular expression: {regex}")
        }
        Extract::Json(pointer) if pointer.is_empty() => "Reply with valid JSON and nothing else.".into(),
        Extract::Json(pointer) => format!("Reply with valid JSON and nothing else. It must have a value at {pointer}."),
        Extract::Choice(choices) => format!("Reply with exactly one of these and nothing else: {}", choices.join(", ")),
    }
}

fn last_tagged<'a>(tag: &str, text: &'a str) -> Option<&'a str> {
    let (lower, tag) = (text.to_ascii_lowercase(), tag.to_ascii_lowercase());
    let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
    // Models repeat the instruction to answer "between <tag> and </tag>".
    let echo = [&opening, " and "].concat();
    let (end, _) = lower.rmatch_indices(&closing).find(|(end, _)| !lower[..*end].ends_with(&echo))?;
    Some(&text[lower[..end].rfind(&opening)? + opening.len()..end])
}

/// One search after another may each read to the end of the text, so a single search steps over all the matches.
fn last_match<'a>(Pattern { regex, every_match }: &Pattern, text: &'a str) -> Option<Captures<'a>> {
    // The line end closes a comment that the pattern may end in.
    let every_match = every_match.get_or_init(|| Regex::new(&format!("^(?:(?s:.)*?({regex}(?x)\n))+")).ok());
    regex.captures_at(text, every_match.as_ref()?.captures(text)?.get(1)?.start())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(rule: &Extract, text: &str) -> Option<String> {
        extract(rule, text).map(|found| found.value)
    }

    #[test]
    fn the_last_closed_tag_counts() {
        let rule = Extract::Tag("answer".into());
        assert_eq!(value(&rule, "<answer>1</answer> no, <Answer>\n2\n</Answer> <answer>3").unwrap(), "2");
        assert_eq!(value(&rule, "<answer>4</answer>, between <answer> and </answer> as asked").unwrap(), "4");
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
        let rule = Extract::Pattern(Regex::new(r"#(\d+)|none").unwrap().into());
        assert_eq!(value(&rule, "#1 then #22").unwrap(), "22");
        assert_eq!(value(&rule, "#1 then none").unwrap(), "none");
        let commented = Extract::Pattern(Regex::new(r"(?x) = (\d) # a digit").unwrap().into());
        assert_eq!(value(&commented, "=1 =2").unwrap(), "2");
    }

    #[test]
    fn a_branch_that_reads_to_the_end_is_not_tried_again_for_each_match() {
        let rule = Extract::Pattern(Regex::new("a.*b|a(c)?").unwrap().into());
        assert_eq!(value(&rule, &("a".repeat(100_000) + "c")).unwrap(), "c");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_last_match_is_that_of_one_search_after_another(
            pattern in r"((\^|\\b|\(\?i\))?(a|b|\.|\(a\|ab\)|\[\^a\])(\+|\+\?)?((a|b|\.)(\*|\*\?|\?)?){0,2}\$?\|){1,3}",
            text in "[abA é\n]{0,12}",
        ) {
            let pattern = Pattern::from(Regex::new(pattern.trim_end_matches('|')).unwrap());
            let range = |found: Captures| found.get(0).unwrap().range();
            prop_assert_eq!(last_match(&pattern, &text).map(range), pattern.regex.captures_iter(&text).last().map(range));
        }
    }
}
