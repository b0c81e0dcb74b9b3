//! Numbers as models write them: `-3`, `.5`, `1,200`, `7/10`, `7 out of 10`, `**8**`.

use std::ops::Range;

use crate::number;

/// The last number in `text`, plainly spelled. Its digits are kept, so a long one loses none.
pub fn last_number(text: &str) -> Option<String> {
    let (mut last, mut from) = (None, 0);
    while let Some((digits, end)) = next_number(text, from) {
        // In "3 stars out of 5" the scale stands apart from its number.
        let between = text[from..digits.start].trim_end_matches([' ', '*']);
        if last.is_none() || !between.ends_with(" out of") || between.matches(' ').count() > 3 {
            last = Some(digits);
        }
        from = end;
    }
    last.map(|digits| plain_spelling(&text[digits]))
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
    if let Some(sign) = ["-", "−"].into_iter().find(|sign| text[from..start].ends_with(sign))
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
    while (1..=3).contains(&whole) && bytes.get(end) == Some(&b',') && digits_at(end + 1) == 3 {
        end += 4;
    }
    if bytes.get(end) == Some(&b'.') && digits_at(end + 1) > 0 {
        end += 1 + digits_at(end + 1);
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
    const FILLER: [char; 3] = [' ', '*', '('];
    let rest = text[from..].trim_start_matches(FILLER);
    let joint = ["/", "out of"]
        .into_iter()
        .find(|joint| rest.get(..joint.len()).is_some_and(|start| start.eq_ignore_ascii_case(joint)))?;
    let scale = rest[joint.len()..].trim_start_matches(FILLER);
    scale
        .starts_with(|char: char| char.is_ascii_digit())
        .then(|| end_of_number(text.as_bytes(), text.len() - scale.len()))
}

fn plain_spelling(written: &str) -> String {
    let unsigned = written.trim_start_matches(['-', '−']);
    let sign = if unsigned.len() < written.len() { "-" } else { "" };
    let digits = unsigned.replace(',', "");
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
    fn a_value_is_a_number_only_as_a_whole() {
        assert_eq!(["3/10", "9", "+2.", "-0"].map(as_number), [Some(3.0), Some(9.0), Some(2.0), Some(0.0)]);
        assert_eq!(["9 lives", "about 9", "", "1e999"].map(as_number), [None; 4]);
    }
}
