//! Numbers as JavaScript reads and prints them.

/// `5`, `0.8`, `1e+21`, `1e-7`.
pub fn print(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 9e15 {
        return (value as i64).to_string();
    }
    // serde_json's float printer is in the module anyway; the standard library's would add a second one.
    let shortest = crate::json::write(&value.abs());
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((&shortest, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let significant = padded.trim_start_matches('0');
    let point = exponent.parse::<i32>().unwrap_or(0) + whole.len() as i32 - (padded.len() - significant.len()) as i32;
    let digits = significant.trim_end_matches('0');
    let sign = if value < 0.0 { "-" } else { "" };
    let zeros = |count: i32| "0".repeat(count as usize);
    match point {
        1..=21 if point as usize >= digits.len() => [sign, digits, &zeros(point - digits.len() as i32)].concat(),
        1..=21 => [sign, &digits[..point as usize], ".", &digits[point as usize..]].concat(),
        -5..=0 => [sign, "0.", &zeros(-point), digits].concat(),
        _ => {
            let (first, rest) = digits.split_at(1);
            let dot = if rest.is_empty() { "" } else { "." };
            format!("{sign}{first}{dot}{rest}e{:+}", point - 1)
        }
    }
}

/// A finite decimal number that makes up the whole of `text`.
pub fn parse(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_as_javascript_does() {
        for text in ["5", "0", "0.8", "-2.5", "0.000001", "1e-7", "1.5e-9", "100000000000000000000", "1e+21", "123.456"]
        {
            assert_eq!(print(parse(text).unwrap()), text);
        }
        assert_eq!(print(-0.0), "0");
    }

    #[test]
    fn reads_only_finite_numbers() {
        assert_eq!(parse(" 7 "), Some(7.0));
        assert_eq!([parse("inf"), parse("NaN"), parse(""), parse("7 apples")], [None; 4]);
    }
}
