//! Tests on a value, and when two values are the same vote.

use super::numbers::{as_number, sole_number};
use crate::builtins::lowercase;
use crate::model::Test;
use crate::plan::KnobValues;

pub fn passes(test: &Test, knobs: &KnobValues, value: &str) -> bool {
    match test {
        Test::OneOf(allowed) => allowed.iter().any(|allowed| allowed == value),
        Test::Matches(pattern) => pattern.is_match(value),
        Test::Range { at_least, at_most } => as_number(value).is_some_and(|number| {
            at_least.is_none_or(|least| number >= knobs.amount(least))
                && at_most.is_none_or(|most| number <= knobs.amount(most))
        }),
        Test::Not(test) => !passes(test, knobs, value),
    }
}

/// Markup around an answer.
const WRAPPERS: [(&str, &str); 8] =
    [("*", "*"), ("_", "_"), ("`", "`"), ("\"", "\""), ("$", "$"), ("\\(", "\\)"), ("\\boxed{", "}"), ("\\text{", "}")];

/// `value` without its case, its markup, its closing punctuation and the spelling of a number.
pub fn vote(value: &str) -> String {
    let mut bare = value;
    loop {
        bare = bare.trim_start().trim_end_matches(['.', '!', '?', ',', ';', ':', '。', '！', '？', ' ']);
        match WRAPPERS.iter().find_map(|(open, close)| bare.strip_prefix(open)?.strip_suffix(close)) {
            Some(inside) if !inside.is_empty() => bare = inside,
            _ => break,
        }
    }
    // Brackets are dropped from an option's letter alone, since `(1, 2)` and `[1, 2]` differ.
    if let [b'(', _, b')'] | [b'a'..=b'z' | b'A'..=b'Z', b')'] = bare.as_bytes() {
        bare = &bare[bare.len() - 2..bare.len() - 1];
    }
    // `1/2` and `1/3` are different answers, though as scores both are 1.
    let number = sole_number(bare).filter(|_| !bare.contains(['/', '／', ' ', '}']));
    number.unwrap_or_else(|| lowercase(bare))
}

#[cfg(test)]
mod tests {
    use super::vote;

    #[test]
    fn votes_ignore_only_spelling() {
        assert_eq!(vote("Paris."), vote("paris"));
        assert_eq!(vote("1,000.0"), vote("1000!"));
        assert_eq!(["$42$", "**42.**", r"$\boxed{42}$"].map(vote), ["42"; 3]);
        assert_eq!(["(B)", "B)", "**b**", r"\text{(B)}"].map(vote), ["b"; 4]);
        assert_ne!(vote("(1, 2)"), vote("[1, 2]"));
        assert_ne!(vote("1/2"), vote("1/3"));
        assert_ne!(vote("-1"), vote("1"));
        assert_ne!(vote("90071992547409921"), vote("90071992547409922"));
    }
}
