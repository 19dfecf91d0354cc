//! Functions that cut, join and change strings. A character is a grapheme cluster.

use tfprobe_model::{Feature, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::text::{append, on_strings, string_list};
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let (string, number) = (Parameter::string, Parameter::number);
    let lists = Parameter::new("lists", Type::list(Type::String));
    let affix = [string("str").allow_refined(), string("prefix")];
    vec![
        mapping("chomp", |text| text.trim_end_matches(['\r', '\n']).to_owned()),
        mapping("lower", |text| text.chars().map(to_lower).collect()),
        mapping("upper", |text| text.chars().map(to_upper).collect()),
        mapping("strrev", |text| text.graphemes(true).rev().collect()),
        mapping("title", title),
        mapping("trimspace", |text| text.trim().to_owned()),
        on_strings("trim", ["str", "cutset"], Type::String, |[text, cutset]| {
            let cutset = std::collections::BTreeSet::from_iter(cutset.chars());
            Ok(Value::from(text.trim_matches(|c| cutset.contains(&c))))
        }),
        on_strings("trimprefix", ["str", "prefix"], Type::String, |[text, prefix]| {
            Ok(Value::from(text.strip_prefix(prefix).unwrap_or(text)))
        }),
        on_strings("trimsuffix", ["str", "suffix"], Type::String, |[text, suffix]| {
            Ok(Value::from(text.strip_suffix(suffix).unwrap_or(text)))
        }),
        on_strings("endswith", ["str", "suffix"], Type::Bool, |[text, suffix]| {
            Ok(text.ends_with(suffix))
        }),
        on_strings("strcontains", ["str", "substr"], Type::Bool, |[text, part]| {
            Ok(text.contains(part))
        })
        .needs(Feature::StrContains)
        .may_be_null(),
        on_strings("split", ["separator", "str"], Type::list(Type::String), |[separator, text]| {
            Ok(string_list(
                text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty()),
            ))
        }),
        Function::new("startswith", affix, Type::Bool, startswith),
        Function::new("indent", [number("spaces"), string("str")], Type::String, indent),
        Function::new("join", [string("separator")], Type::String, join).variadic(lists),
        Function::new(
            "substr",
            [string("str"), number("offset"), number("length")].map(Parameter::allow_dynamic),
            Type::String,
            substr,
        ),
    ]
}

fn mapping(name: &'static str, change: fn(&str) -> String) -> Function {
    let text = Parameter {
        allows_dynamic: ["lower", "upper", "strrev"].contains(&name),
        ..Parameter::string("str")
    };
    Function::new(name, [text], Type::String, move |call| Ok(change(call.string(0)?).into()))
}

/// Converts to lower case. Engines map one character to one character, whatever stands around it.
fn to_lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn to_upper(character: char) -> char {
    let shifted = |by| char::from_u32(u32::from(character) + by);
    let mut full = character.to_uppercase();
    let upper = match character {
        // Greek letters with an iota below, whose full upper case has two characters.
        '\u{1f80}'..='\u{1f87}' | '\u{1f90}'..='\u{1f97}' | '\u{1fa0}'..='\u{1fa7}' => shifted(8),
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => shifted(9),
        _ if full.len() == 1 => full.next(),
        _ => None,
    };
    upper.unwrap_or(character)
}

fn to_title(character: char) -> char {
    match character {
        // Digraphs have a form of their own for titles, and Georgian has no capitals in them.
        '\u{1c4}'..='\u{1c6}' => '\u{1c5}',
        '\u{1c7}'..='\u{1c9}' => '\u{1c8}',
        '\u{1ca}'..='\u{1cc}' => '\u{1cb}',
        '\u{1f1}'..='\u{1f3}' => '\u{1f2}',
        '\u{10d0}'..='\u{10ff}' => character,
        _ => to_upper(character),
    }
}

fn title(text: &str) -> String {
    let ends_word =
        |c: char| c.is_whitespace() || c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
    let before = std::iter::once(' ').chain(text.chars());
    before
        .zip(text.chars())
        .map(|(before, c)| if ends_word(before) { to_title(c) } else { c })
        .collect()
}

fn startswith(call: &Call) -> EvalResult {
    let (text, prefix) = (&call.arguments[0], call.string(1)?);
    if let Some(text) = text.as_str() {
        return Ok(text.starts_with(prefix).into());
    }
    let known = text.refinements().prefix;
    Ok(match call.environment.has(Feature::Refinements) && known.len() >= prefix.len() {
        true => known.starts_with(prefix).into(),
        false => call.unknown(),
    })
}

fn indent(call: &Call) -> EvalResult {
    let negative = |_| EvalError::invalid("`spaces` must not be negative");
    let (spaces, text) = (usize::try_from(call.integer(0)?).map_err(negative)?, call.string(1)?);
    call.environment.check_size(spaces.saturating_mul(text.matches('\n').count().max(1)))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(spaces))).into())
}

fn join(call: &Call) -> EvalResult {
    if call.arguments.len() < 2 {
        return Err(EvalError::invalid("it takes at least one list"));
    } else if call.has_unknown() {
        return Ok(call.unknown());
    }
    let mut joined = String::new();
    for (position, item) in call.arguments.iter().filter_map(Value::items).flatten().enumerate() {
        let item = item.as_str().ok_or_else(|| EvalError::invalid("a null cannot be joined"))?;
        joined += if position == 0 { "" } else { call.string(0)? };
        append(&mut joined, item, call.environment)?;
    }
    Ok(joined.into())
}

/// Takes a substring. A negative offset counts from the end, and then a length of 0 means all the
/// rest.
fn substr(call: &Call) -> EvalResult {
    let (text, offset, length) = (call.string(0)?, call.integer(1)?, call.integer(2)?);
    let start = match usize::try_from(offset) {
        Ok(start) => start,
        Err(_) => text.graphemes(true).count().saturating_sub(offset.unsigned_abs() as usize),
    };
    let length = usize::try_from(length).ok().filter(|length| *length > 0 || offset >= 0);
    Ok(String::from_iter(text.graphemes(true).skip(start).take(length.unwrap_or(usize::MAX)))
        .into())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn case_is_mapped_one_character_at_a_time() {
        examples::tofu(
            r#"
            upper("stra\u00dfe \u1fb3") => "STRAßE ᾼ"
            lower("\u039f\u03a3 \u0130") => "οσ i"
            title("it's a_b c-d \u01c6 1x") => "It'S A_b C-D ǅ 1x"
            "#,
        );
    }

    #[test]
    fn a_character_is_a_grapheme_cluster() {
        examples::tofu(
            r#"
            substr("a\U0001F44D\U0001F3FDb", 2, 1) => "b"
            strrev("a\r\nb") => "b\r\na"
            substr("hello", -3, 2) => "ll"
            substr("hello", -10, 2) => "he"
            substr("hello", 1, 0) => ""
            substr("hello", -3, 0) => "llo"
            substr("hello", 0.5, 1) => error
            "#,
        );
    }

    #[test]
    fn strings_are_cut_and_joined() {
        examples::tofu(
            r#"
            split("", "abc") => ["a","b","c"]
            split(",", "") => [""]
            chomp("a\r\n\n") => "a"
            trimspace("\u00a0 a \u0085") => "a"
            trim("?!a?b!", "!?") => "a?b"
            trimprefix("aab", "a") => "ab"
            trimsuffix("abb", "b") => "ab"
            [startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "")] => [true,false,true]
            join(",", [1, true], ["a"]) => "1,true,a"
            join(",", ["a", null]) => error
            join(",") => error
            indent(2, "a\nb\n") => "a\n  b\n  "
            indent(-1, "a") => error
            indent(1e12, "a\nb") => limit
            startswith("web-${uuid()}", "web") => true
            startswith("web-${uuid()}", "web-1") => unknown
            "#,
        );
    }
}
