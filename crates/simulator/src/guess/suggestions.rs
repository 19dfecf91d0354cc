//! Values to try after a validator has refused one.

use super::pattern::matching;
use crate::clues::{Clue, clues_in};

/// The longest text that is made to satisfy a bound on the length.
const MAX_LENGTH: usize = 4_096;

/// Returns texts to try in place of the rejected one, the likeliest first. Numbers are among them
/// as text.
pub fn suggested_by(error: &str, rejected: &str) -> Vec<String> {
    let clues = clues_in(error, rejected).into_iter();
    clues.flat_map(|clue| satisfying(clue, rejected)).filter(|text| text != rejected).collect()
}

fn satisfying(clue: Clue, rejected: &str) -> Vec<String> {
    match clue {
        Clue::OneOf(choices) => choices,
        Clue::IdLike(example) => vec![example],
        Clue::IdLacks(segment) if rejected.contains("/providers/") => {
            vec![format!("{rejected}/{segment}/one")]
        }
        Clue::IdLacks(segment) => {
            vec![format!("{rejected}/providers/Microsoft.Example/{segment}/one")]
        }
        Clue::Prefix(prefix) => vec![format!("{prefix}0123456789abcdef0")],
        Clue::Pattern(pattern) => matching(&pattern),
        Clue::Format(format) => format.samples.iter().map(|sample| sample.to_string()).collect(),
        Clue::Bounds(low, high) => numbers_near(low, high).iter().map(f64::to_string).collect(),
        Clue::Length(length) => {
            ["a", "b", "1", "A"].map(|letter| letter.repeat(length.clamp(1, MAX_LENGTH))).to_vec()
        }
        Clue::IdPattern(_)
        | Clue::LeastItems(_)
        | Clue::CustomType { .. }
        | Clue::Given(_)
        | Clue::Conflict
        | Clue::Missing
        | Clue::AllOf => Vec::new(),
    }
}

/// Returns numbers between two bounds, or on both sides of a single one.
fn numbers_near(low: f64, high: Option<f64>) -> Vec<f64> {
    match high {
        // Zero is left for last, because the older plugin SDK does not tell it from null.
        Some(high) if high - low <= 1.0 => vec![high, (low + high) / 2.0, low],
        Some(high) if low == 0.0 => vec![1.0, 2.0, high],
        Some(high) => vec![low, low + 1.0, high, low * 2.0],
        None => vec![low, low + 1.0, low * 2.0, low - 1.0],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_suggestions_are_what_the_error_asks_for() {
        for (error, wanted) in [
            (r#"expected tier to be one of ["Hot" "Cool" ""], got word"#, &["Hot", "Cool"][..]),
            ("It matches no valid values.\n\nValid Values: [ON OFF]", &["ON", "OFF"]),
            ("The size must be one of: small, large or huge. See the docs.", &["small", "large"]),
            ("expected days to be in the range (7 - 30), got 1", &["7", "8"]),
            ("expected size to be at least (100), got 10", &["100", "101"]),
            ("expected length of code to be in the range (2 - 2), got word", &["aa", "bb"]),
            (r#""id" ("word") doesn't match regexp "^sg-\\d{2}$""#, &["sg-11", "sg-22"]),
            ("Expected a Disk ID that matched:\n\n> /disks/name\n", &["/disks/name"]),
            ("\"word\" is not a valid CIDR block", &["10.1.0.0/24"]),
        ] {
            assert_eq!(suggested_by(error, "word")[..wanted.len()], *wanted, "{error}");
        }
        assert!(suggested_by("it is wrong", "word").is_empty());
    }
}
