//! What a validator's error tells about the values that it would accept.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern::matching;
use super::samples::samples_named_in;

const MAX_LENGTH: usize = 4_096;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    let opening = "one of|(?:valid|allowed|possible|supported|accepted) (?:values|options|types)";
    regex(&format!(r"(?i)(?:{opening}|either)[a-z ]{{0,20}}?:?\s*(?:\[([^\]]+)\]|([^\n]+))"))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#""([^"]*)"|`([^`]*)`|'([^']*)'"#));
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)(?:regexp?|regular expression|pattern|match):? *(?:("(?:[^"\\]|\\.)+")|'(.+)'|`(.+)`|\(?(\^\S+\$))"#,
    )
});
static BOUNDS: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"\(?(-?\d+(?:\.\d+)?)";
    let opening = "range|between|from|at least|at most|minimum of|greater than|less than|be|exactly|divisible by";
    regex(&format!(
        r"(?:{opening})(?: or equal to)? {number}(?:(?: - | and | to |-|\.\.){number})?"
    ))
});
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:begin|start)s? with (?:['"`]|\b)((?:[A-Z]|[\w.:/]*[-:/])[\w.:/-]*)"#)
});
/// The Azure provider shows an id of the kind that it wants, or names a segment that is missing.
static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^> (/\S+)"));
static SEGMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"missing the [`'](\w+)[`'] element"));

/// The values that a text lists, as in `must be one of ["a" "b"]`.
pub fn choices_in(text: &str) -> Vec<String> {
    let found = CHOICES.captures_iter(text).min_by_key(|it| it.get(1).is_none());
    let Some(found) = found else { return Vec::new() };
    let list = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
    let list = list.split(", got").next().unwrap_or(list);
    let quoted = QUOTED.captures_iter(list).filter_map(|it| it.iter().skip(1).flatten().next());
    let mut choices = Vec::from_iter(quoted.map(|it| it.as_str()));
    if choices.is_empty() {
        let sentence = list.split(". ").next().unwrap_or(list).trim_end_matches('.');
        choices.extend(sentence.split([' ', ',', '|']).filter(|it| !["or", "and"].contains(it)));
    }
    choices.into_iter().filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// Texts to try in place of the rejected one, the likeliest first. Numbers are among them as text.
pub fn suggested_by(error: &str, rejected: &str) -> Vec<String> {
    let mut all = choices_in(error);
    all.extend(EXAMPLE.captures(error).map(|it| it[1].to_owned()));
    all.extend(SEGMENT.captures(error).map(|it| match rejected.contains("/providers/") {
        true => format!("{rejected}/{}/one", &it[1]),
        false => format!("{rejected}/providers/Microsoft.Example/{}/one", &it[1]),
    }));
    all.extend(PREFIX.captures(error).map(|it| format!("{}0123456789abcdef0", &it[1])));
    if let Some(found) = PATTERN.captures(error) {
        let unquoted = found.get(1).and_then(|it| serde_json::from_str::<String>(it.as_str()).ok());
        let written = found.iter().skip(2).flatten().next().map(|it| it.as_str().to_owned());
        all.extend(unquoted.or(written).iter().flat_map(|it| matching(it)));
    }
    // The rejected value is quoted too, and says nothing about what is wanted.
    let error = if rejected.len() > 4 { &error.replace(rejected, "") } else { error };
    all.extend(samples_named_in(error).map(str::to_owned));
    all.extend(within_bounds(error));
    all.retain(|it| it != rejected);
    all
}

fn within_bounds(error: &str) -> Vec<String> {
    let Some(found) = BOUNDS.captures(error) else { return Vec::new() };
    let number = |at| found.get(at).and_then(|it| it.as_str().parse::<f64>().ok());
    let Some(low) = number(1) else { return Vec::new() };
    let numbers = match number(2) {
        // Zero is left for last, because the older plugin SDK does not tell it from null.
        Some(high) if high - low <= 1.0 => vec![high, (low + high) / 2.0, low],
        Some(high) if low == 0.0 => vec![1.0, 2.0, high],
        Some(high) => vec![low, low + 1.0, high, low * 2.0],
        None => vec![low, low + 1.0, low * 2.0, low - 1.0],
    };
    if !error.contains("length") && !error.contains("characters") {
        return numbers.iter().map(f64::to_string).collect();
    }
    let length = (low as usize).clamp(1, MAX_LENGTH);
    ["a", "b", "1", "A"].map(|it| it.repeat(length)).to_vec()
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
