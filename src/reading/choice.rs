//! `extract: { choice }`: which of a few words a reply means.

use std::ops::Range;

use crate::builtins::lowercase;
use crate::json::Object;

/// The one property of the object that a provider is asked for.
pub const CHOICE_KEY: &str = "choice";

/// The choice, if `text` is the object that the provider was asked for and nothing else.
pub fn constrained_choice<'a>(choices: &'a [String], text: &str) -> Option<&'a str> {
    choice_in(choices, &Object::parse(text).ok().filter(|object| object.0.len() == 1)?)
}

pub fn choice_in<'a>(choices: &'a [String], object: &Object) -> Option<&'a str> {
    let chosen = object.get(CHOICE_KEY)?.plain();
    let exact = choices.iter().find(|choice| **choice == chosen);
    exact.or_else(|| choices.iter().find(|choice| choice.eq_ignore_ascii_case(&chosen))).map(String::as_str)
}

/// The choice that is named last, unless the reply leaves in doubt that it means that one.
pub fn choice_in_prose<'a>(choices: &'a [String], text: &str) -> Option<&'a str> {
    let lower = lowercase(text);
    let lead = lower.len() - lower.trim_start_matches(|char| is_markup(char) || char == '\n').len();
    let (mut last, mut opening) = (None, None);
    for choice in choices {
        let word = lowercase(choice.trim());
        let mut places = lower.rmatch_indices(&word).map(|(at, _)| at..at + word.len());
        let Some(place) = places.find(|place| is_whole_word(&lower, place)) else { continue };
        // Of "safe" and "not safe" the longer counts, and of `a` and `A` that in the reply's own case.
        let rank = (place.end, word.len(), text.contains(choice.as_str()));
        if last.is_none_or(|(best, _)| rank > best) {
            last = Some((rank, choice.as_str()));
        }
        if lower[lead..].strip_prefix(&word).is_some_and(is_set_off)
            && is_whole_word(&lower, &(lead..lead + word.len()))
        {
            opening = Some(choice.as_str());
        }
    }
    let ((end, length, _), choice) = last?;
    let (before, after) = (&lower[..end - length], &lower[end..]);
    let is_verdict =
        !before.trim_end_matches(is_markup).ends_with(char::is_alphanumeric) && !after.contains(char::is_alphanumeric);
    // "Yes, there are no errors" means its first word and "Yes, though on reflection no" its last, so both are in doubt.
    let rival = opening.filter(|opening| *opening != choice && end - length > lead);
    if ends_in_denial(before) { rival } else { (is_verdict || rival.is_none()).then_some(choice) }
}

fn is_markup(char: char) -> bool {
    matches!(char, ' ' | '*' | '_' | '`' | '#' | '"' | '\'' | '“' | '”')
}

/// Whether the word ahead of `after` stands by itself, and is not the start of a sentence or a question.
fn is_set_off(after: &str) -> bool {
    !after.trim_start_matches(is_markup).starts_with(|char: char| char.is_alphanumeric() || char == '?')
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

fn is_whole_word(lower: &str, place: &Range<usize>) -> bool {
    let (before, word, after) = (&lower[..place.start], &lower[place.clone()], &lower[place.end..]);
    let is_article = word == "a"
        && after.strip_prefix(' ').is_some_and(|next| {
            next.starts_with(char::is_alphanumeric)
                && !["is ", "because ", "and ", "or "].iter().any(|verb| next.starts_with(verb))
        });
    !is_article
        && !continues_word(&mut before.chars().rev(), word.chars().next())
        && !continues_word(&mut after.chars(), word.chars().next_back())
}

/// Whether the characters that lead `away` from a match's `edge` belong to the same word or number.
fn continues_word(away: &mut dyn Iterator<Item = char>, edge: Option<char>) -> bool {
    let is_digit = |char: Option<char>| char.is_some_and(|char| char.is_ascii_digit());
    let is_letter = |char: Option<char>| char.is_some_and(char::is_alphanumeric);
    match away.next() {
        Some('.' | ',') => is_digit(edge) && is_digit(away.next()),
        Some('_' | '\'' | '’') => is_letter(edge) && is_letter(away.next()),
        Some(next) if edge.is_some_and(|edge| edge.is_ascii()) && is_unspaced(next) => false,
        next => is_letter(next) && is_letter(edge),
    }
}

/// Chinese and Japanese put no space around a digit or a Latin word.
fn is_unspaced(char: char) -> bool {
    ('\u{3000}'..='\u{9fff}').contains(&char)
}

#[cfg(test)]
mod tests {
    use crate::model::Extract;
    use crate::reading::extract;

    #[track_caller]
    fn check(choices: &str, text: &str, expected: Option<&str>) {
        let rule = Extract::Choice(choices.split(',').map(String::from).collect());
        assert_eq!(extract(&rule, text).map(|found| found.value).as_deref(), expected);
    }

    #[test]
    fn a_choice_is_a_whole_word() {
        check("correct", "That is incorrect.", None);
        check("correct,incorrect", "Correct? No: INCORRECT.", Some("incorrect"));
        check("safe,not safe", "It is not safe", Some("not safe"));
        check("1,0", "10 or 0.1", None);
        check("1,0", "答案是1。", Some("1"));
        check("是", "不是", None);
        check("strong,weak", "__weak__, see strong_form", Some("weak"));
        check("A,B,C,D", "The answer is B, because it is a mammal.", Some("B"));
        check("A,B,C,D", "Answer: C\n\nI'd say so.", Some("C"));
        check("A,B,C,D", "Not B; A is right.", Some("A"));
    }

    #[test]
    fn the_key_of_an_object_comes_ahead_of_its_other_text() {
        check("choice,other", r#"{"choice": "other"}"#, Some("other"));
        check("strong,weak", "```json\n{\"choice\":\"Weak\",\"reason\":\"lacks strong proof\"}\n```", Some("weak"));
    }

    #[test]
    fn a_denied_choice_is_not_chosen() {
        for text in ["It is not correct.", "This isn’t quite **correct**", "Correct at first, but NO LONGER correct"]
        {
            check("correct,incorrect", text, None);
        }
        for text in ["Not incorrect: correct", "Whether it holds or not\nCorrect", "I did not doubt it was correct"] {
            check("correct,incorrect", text, Some("correct"));
        }
    }

    #[test]
    fn an_opening_verdict_is_overruled_only_by_a_closing_one() {
        check("yes,no", "Yes, there are no errors.", None);
        check("strong,weak", "**Weak**\n\nA strong branch would handle n = 0.", None);
        check("strong,weak", "Strong — no weak points, so it is strong", Some("strong"));
        check("strong,weak", "Weak, not strong.", Some("weak"));
        check("yes,no", "Yes... wait, no.", Some("no"));
        check("1,0", "1. It fails.\n2. It is slow.\nVerdict: **0**", Some("0"));
    }
}
