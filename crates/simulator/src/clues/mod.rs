//! Reads what a validator's error says about the configuration that it would accept.
//!
//! The protocol has no codes for errors, so this goes by the words of the plugin SDKs and of the
//! large providers. A wrong reading costs only a guess, which the provider then refuses.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::catalogue::{self, Format};

/// One thing that an error says. An error may give several clues, or none.
#[derive(Debug, PartialEq)]
pub enum Clue {
    /// The value has to be one of these.
    OneOf(Vec<String>),
    /// The value has to be an Azure id like this example.
    IdLike(String),
    /// The value is an Azure id that lacks a segment of this name.
    IdLacks(String),
    /// The value has to be a Google id of this pattern, whose groups are named after attributes.
    IdPattern(String),
    /// The value has to start with this text.
    Prefix(String),
    /// The value has to match this regular expression.
    Pattern(String),
    /// The value has to be in this format of the catalogue.
    Format(&'static Format),
    /// The value is a number with this bound, or between these two.
    Bounds(f64, Option<f64>),
    /// The value is a text, and this is the first bound that is given for its length.
    Length(usize),
    /// The collection needs at least this many items.
    LeastItems(usize),
    /// The value is not of the attribute's custom type in the plugin framework, such as an
    /// enumeration or a timestamp. Such a type refuses a value even in a stored state.
    CustomType { valid_value: String },
    /// The provider says that it was given this value.
    Given(String),
    /// An argument may not be set, at all or together with another.
    Conflict,
    /// An argument is missing.
    Missing,
    /// The error is about all of the arguments that it names, and not just one of them.
    AllOf,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

static CHOICES: LazyLock<Regex> = LazyLock::new(|| {
    let opening = "one of|(?:valid|allowed|possible|supported|accepted) (?:values|options|types)";
    regex(&format!(r"(?i)(?:{opening}|either)[a-z ]{{0,20}}?:?\s*(?:\[([^\]]+)\]|([^\n]+))"))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#""([^"]*)"|`([^`]*)`|'([^']*)'"#));
static ID_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^> (/\S+)"));
static ID_SEGMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"missing the [`'](\w+)[`'] element"));
static ID_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"accepted formats: \[\^?((?:\(\?P<\w+>[^)]*\)|[^\s$\]])+)"));
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:begin|start)s? with (?:['"`]|\b)((?:[A-Z]|[\w.:/]*[-:/])[\w.:/-]*)"#)
});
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
static LEAST_ITEMS: LazyLock<Regex> = LazyLock::new(|| regex(r"(\d+) item minimum"));
static ENUMERATION: LazyLock<Regex> = LazyLock::new(|| regex(r"Valid Values: \[([^ \]]*)"));
static GIVEN: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)(?:\bgot:?|Given Value:) "?([^"\n]+)"?$"#));
static CONFLICT: LazyLock<Regex> = LazyLock::new(|| {
    let refusal =
        "(cannot|can't|can not|must not|may not|should not|not allowed to|can only|is only|only)";
    let verb =
        "(set|specif|configur|used?|defined|provided|enabled|supported|valid|allowed|applicable)";
    regex(&format!(
        "(?i)conflict|only one|exactly one|at most one|mutually exclusive|{refusal}( be)? {verb}|\
         not supported|unconfigurable|read-only attribute|must be (empty|omitted|null|unset)"
    ))
});
static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i)required|requires|insufficient|missing (attribute|block)|at least one|at least 1 element|\
         no attribute specified|(must|needs? to|should) (also )?(have a configuration|specify|set|provide|\
         be (set|specified|configured|provided|defined|present))",
    )
});
static ALL_OF: LazyLock<Regex> = LazyLock::new(|| regex("all of|together"));
static SET_MEMBER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\[Value\(.*?\)\]|\.?ElementKeyValue\(.*>\)"));
static INDEX: LazyLock<Regex> = LazyLock::new(|| regex(r"\[(\d+|\*)\]|\.\d+\b"));
static PATH: LazyLock<Regex> = LazyLock::new(|| regex(r"[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*"));

/// Returns what an error says. The clues about a value come in the order in which they are worth
/// following. `rejected` is the value that was refused, or empty if that is not known.
pub fn clues_in(error: &str, rejected: &str) -> Vec<Clue> {
    let capture = |regex: &Regex| Some(regex.captures(error)?[1].to_owned());
    let mut clues = Vec::new();
    let choices = choices_in(error);
    if !choices.is_empty() {
        clues.push(Clue::OneOf(choices));
    }
    clues.extend(capture(&ID_EXAMPLE).map(Clue::IdLike));
    clues.extend(capture(&ID_SEGMENT).map(Clue::IdLacks));
    clues.extend(capture(&ID_PATTERN).map(Clue::IdPattern));
    clues.extend(capture(&PREFIX).map(Clue::Prefix));
    clues.extend(pattern_in(error).map(Clue::Pattern));

    // The rejected value is quoted too, and says nothing about what is wanted.
    let own_words = if rejected.len() > 4 { &error.replace(rejected, "") } else { error };
    clues.extend(catalogue::formats_named_in(own_words).map(Clue::Format));
    clues.extend(bounds_in(own_words));

    clues.extend(capture(&LEAST_ITEMS).and_then(|count| count.parse().ok()).map(Clue::LeastItems));
    let of_type = capture(&ENUMERATION)
        .or_else(|| catalogue::value_of_type_named_in(error).map(str::to_owned));
    clues.extend(of_type.map(|valid_value| Clue::CustomType { valid_value }));
    clues.extend(capture(&GIVEN).map(Clue::Given));
    for (sign, clue) in
        [(&CONFLICT, Clue::Conflict), (&MISSING, Clue::Missing), (&ALL_OF, Clue::AllOf)]
    {
        if sign.is_match(error) {
            clues.push(clue);
        }
    }
    clues
}

/// Returns the values that a text lists, as in `must be one of ["a" "b"]`.
pub fn choices_in(text: &str) -> Vec<String> {
    // A list in brackets wins over one in a sentence.
    let found = CHOICES.captures_iter(text).min_by_key(|found| found.get(1).is_none());
    let Some(list) = found.as_ref().and_then(first_group) else { return Vec::new() };
    let list = list.split(", got").next().unwrap_or(list);
    let mut choices =
        Vec::from_iter(QUOTED.captures_iter(list).filter_map(|quoted| first_group(&quoted)));
    if choices.is_empty() {
        let sentence = list.split(". ").next().unwrap_or(list).trim_end_matches('.');
        let words = sentence.split([' ', ',', '|']);
        choices.extend(words.filter(|word| !["or", "and"].contains(word)));
    }
    choices.into_iter().filter(|choice| !choice.is_empty()).map(str::to_owned).collect()
}

/// Returns the words of an error that could be the paths of arguments, with dots and without
/// indices. The caller's schema decides which of them are.
pub fn paths_in(error: &str) -> Vec<String> {
    let without_indices = INDEX.replace_all(error, "");
    PATH.find_iter(&without_indices).map(|path| path.as_str().to_owned()).collect()
}

/// Writes `[*]` for each member of a set. The framework names a member by all of its values, which
/// are not what the error is about.
pub(crate) fn without_set_members(error: &str) -> String {
    SET_MEMBER.replace_all(error, "[*]").into_owned()
}

/// Returns the first group that took part in a match.
fn first_group<'a>(found: &Captures<'a>) -> Option<&'a str> {
    found.iter().skip(1).flatten().next().map(|group| group.as_str())
}

fn pattern_in(error: &str) -> Option<String> {
    let found = PATTERN.captures(error)?;
    match found.get(1) {
        // Go's `%q` escapes a pattern as JSON would.
        Some(quoted) => serde_json::from_str(quoted.as_str()).ok(),
        None => first_group(&found).map(str::to_owned),
    }
}

fn bounds_in(error: &str) -> Option<Clue> {
    let found = BOUNDS.captures(error)?;
    let number = |group| found.get(group)?.as_str().parse::<f64>().ok();
    let first = number(1)?;
    if error.contains("length") || error.contains("characters") {
        Some(Clue::Length(first as usize))
    } else {
        Some(Clue::Bounds(first, number(2)))
    }
}
