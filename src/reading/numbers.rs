//! Numbers as models write them: `-3`, `.5`, `1,200`, `7/10`, `7 out of 10`, `**8**`.

use std::ops::Range;

use crate::builtins::lowercase;
use crate::number;

/// Markup and spaces that may stand around a number.
const FILLER: [char; 9] = [' ', '*', '_', '`', '(', '[', ']', '\u{a0}', '\u{202f}'];
/// What joins a score to its scale. The last is in LaTeX's `\frac`.
const SCALE_JOINTS: [&str; 12] =
    ["/", "／", "out of a possible", "out of", "of", "sur", "sobre", "de", "von", "su", "из", "}{"];
const THOUSANDS_MARKS: [&str; 4] = [",", "{,}", "\u{a0}", "\u{202f}"];
const MINUS_SIGNS: [&str; 3] = ["-", "−", "–"];

/// The last number in `text`, plainly spelled. Its digits are kept, so a long one loses none.
pub fn last_number(text: &str) -> Option<String> {
    let (mut last, mut from) = (None, 0);
    while let Some((digits, end)) = next_number(text, from) {
        // In "3 stars out of 5" the scale stands apart from its number.
        let between = text[from..digits.start].trim_end_matches([' ', '*']);
        if last.is_none() || !between.ends_with(" out of") || between.matches(' ').count() > 3 {
            last = Some(digits);
        }
        from = end + aside_length(&text[end..]).unwrap_or(0);
    }
    last.map(|digits| plain_spelling(&text[digits]))
}

/// The length of a short bracket that follows a number, as in "3 (on a scale of 0 to 10)" and "8/10 (80%)".
fn aside_length(after: &str) -> Option<usize> {
    let inside = after.trim_start_matches([' ', '*', '分']).strip_prefix(['(', '（'])?;
    let (end, _) = inside.char_indices().take(40).find(|(_, char)| matches!(char, ')' | '）'))?;
    Some(after.len() - inside.len() + end)
}

/// The number that comes soon after the last `label` and its colon, as in "**Best:** candidate 2".
pub fn labelled_number(label: &str, text: &str) -> Option<String> {
    let (lower, label) = (lowercase(text), lowercase(label));
    lower.rmatch_indices(&label).find_map(|(at, _)| {
        let after = lower[at + label.len()..].trim_start_matches(FILLER);
        let after =
            after.strip_prefix([':', '：', '=']).or(after.strip_prefix("\":"))?.trim_start_matches(['*', '\r', '\n']);
        let is_near = after.chars().take(20).take_while(|char| *char != '\n').any(|char| char.is_ascii_digit());
        let (digits, _) = is_near.then(|| next_number(after, 0))??;
        Some(plain_spelling(&after[digits]))
    })
}

/// The plain spelling of `text`, if it is one number and nothing else.
pub fn sole_number(text: &str) -> Option<String> {
    let (digits, end) = next_number(text, 0)?;
    (matches!(&text[..digits.start], "" | "+") && matches!(&text[end..], "" | "."))
        .then(|| plain_spelling(&text[digits]))
}

pub fn as_number(value: &str) -> Option<f64> {
    number::parse(&sole_number(value)?)
}

/// Where the next number is, and where it ends with the scale that follows it.
fn next_number(text: &str, from: usize) -> Option<(Range<usize>, usize)> {
    let bytes = text.as_bytes();
    let mut start = from + bytes[from..].iter().position(u8::is_ascii_digit)?;
    let follows_word = |at: usize| at > 0 && (bytes[at - 1].is_ascii_alphanumeric() || b").".contains(&bytes[at - 1]));
    if start > from && bytes[start - 1] == b'.' && !follows_word(start - 1) {
        start -= 1;
    }
    let end = end_of_number(bytes, start);
    if let Some(sign) = MINUS_SIGNS.into_iter().find(|sign| text[from..start].ends_with(sign))
        && !follows_word(start - sign.len())
    {
        start -= sign.len();
    }
    Some((start..end, end_of_scale(text, end).unwrap_or(end)))
}

fn end_of_number(bytes: &[u8], start: usize) -> usize {
    let digits_at =
        |at: usize| bytes.get(at..).map_or(0, |rest| rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let whole = digits_at(start);
    let mut end = start + whole;
    while (1..=3).contains(&whole)
        && let Some(mark) = THOUSANDS_MARKS.iter().find(|mark| bytes[end..].starts_with(mark.as_bytes()))
        && digits_at(end + mark.len()) == 3
    {
        end += mark.len() + 3;
    }
    let decimals = digits_at(end + 1);
    // `7,5` is a number, and `1,2,3` a list.
    let is_listed = bytes[..start].ends_with(b",")
        || (bytes.get(end + 1 + decimals) == Some(&b',') && digits_at(end + 2 + decimals) > 0);
    let has_comma = bytes.get(end) == Some(&b',') && decimals <= 2 && end == start + whole && whole > 0 && !is_listed;
    if (bytes.get(end) == Some(&b'.') || has_comma) && decimals > 0 {
        end += 1 + decimals;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'-' | b'+')));
        if digits_at(exponent) > 0 {
            end = exponent + digits_at(exponent);
        }
    }
    end
}

fn end_of_scale(text: &str, from: usize) -> Option<usize> {
    let rest = text[from..].trim_start_matches(FILLER);
    let joint = SCALE_JOINTS
        .into_iter()
        .find(|joint| rest.get(..joint.len()).is_some_and(|start| start.eq_ignore_ascii_case(joint)))?;
    let scale = rest[joint.len()..].trim_start_matches(FILLER);
    scale
        .starts_with(|char: char| char.is_ascii_digit())
        .then(|| end_of_number(text.as_bytes(), text.len() - scale.len()))
}

fn plain_spelling(written: &str) -> String {
    let unsigned = MINUS_SIGNS.iter().find_map(|sign| written.strip_prefix(sign)).unwrap_or(written);
    let sign = if unsigned.len() < written.len() { "-" } else { "" };
    let has_decimal_comma = unsigned
        .rsplit_once(',')
        .is_some_and(|(_, rest)| rest.bytes().take(3).filter(u8::is_ascii_digit).count() < 3 && !rest.starts_with('}'));
    let digits = unsigned.replace(',', if has_decimal_comma { "." } else { "" });
    let digits: String = digits.chars().filter(|char| char.is_ascii() && !matches!(char, '{' | '}')).collect();
    if digits.contains(['e', 'E']) {
        let signed = [sign, &digits].concat();
        return number::parse(&signed).map_or(signed, number::print);
    }
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => "0".into(),
        (whole, "") => [sign, whole].concat(),
        ("", fraction) => [sign, "0.", fraction].concat(),
        (whole, fraction) => [sign, whole, ".", fraction].concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_number_counts_without_its_scale() {
        for (text, number) in [
            ("7/10", "7"),
            ("I give it **7** Out of 10.", "7"),
            ("Score: 8.5 (out of 10)", "8.5"),
            ("From 0-10: first 3, then 9.", "9"),
            ("3 points out of 10", "3"),
            ("Of 2 ways, we run out of 10", "10"),
            ("pages 3-4", "4"),
            ("It is −2.50 degrees", "-2.5"),
            ("$1,234,567.00", "1234567"),
            ("1,2,3", "3"),
            ("Note : 7,5 sur 10", "7.5"),
            ("3 of 10", "3"),
            ("3 out of a possible 10", "3"),
            ("3 (on a scale of 0 to 10)", "3"),
            ("8/10 (80%)", "8"),
            ("3分（满分10分）", "3"),
            (r"$\frac{3}{10}$", "3"),
            ("__3__\u{a0}/\u{a0}10", "3"),
            (r"\boxed{1{,}200}", "1200"),
            ("1\u{202f}200.5", "1200.5"),
            ("–3", "-3"),
            ("pages 3–4", "4"),
            ("about .5", "0.5"),
            ("Done.5", "5"),
            ("1.5e3", "1500"),
            ("答案是42。", "42"),
            ("12345678901234567890123", "12345678901234567890123"),
        ] {
            assert_eq!(last_number(text).as_deref(), Some(number), "{text}");
        }
        assert_eq!(last_number("none"), None);
    }

    #[test]
    fn a_label_says_which_number_counts() {
        for (text, number) in [
            ("**Score: 9**\n\nOnly 1 small fault.", Some("9")),
            ("Score: 2 at first. Final **score** : 7/10, as \"Score: N\" asks", Some("7")),
            ("SCORE:\nCandidate 2, not 3", Some("2")),
            (r#"{"score": 4, "faults": 2}"#, Some("4")),
            ("The score is unclear.\n1. Why", None),
        ] {
            assert_eq!(labelled_number("Score", text).as_deref(), number, "{text}");
        }
    }

    #[test]
    fn a_value_is_a_number_only_as_a_whole() {
        assert_eq!(["3/10", "9", "+2.", "-0"].map(as_number), [Some(3.0), Some(9.0), Some(2.0), Some(0.0)]);
        assert_eq!(["9 lives", "about 9", "", "1e999"].map(as_number), [None; 4]);
    }
}
