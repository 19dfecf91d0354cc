//! `regex`, `regexall` and `replace`.

mod translate;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};
use tfprobe_model::{Feature, Type, Value};

use super::text::append;
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};
use translate::{Translation, translate};

const MAX_PATTERN_BYTES: usize = 1 << 16;
const MAX_CACHED: usize = 64;

pub(super) fn functions() -> Vec<Function> {
    let parameters = ["pattern", "string"].map(Parameter::string);
    let list_type = |call: &Call| match_type(call).map(Type::list);
    vec![
        Function::generic("regex", parameters.clone(), match_type, regex),
        Function::generic("regexall", parameters, list_type, regexall),
        Function::new(
            "replace",
            ["str", "substr", "replace"].map(Parameter::string),
            Type::String,
            replace,
        ),
    ]
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

struct Pattern {
    regex: Regex,
    translation: Translation,
}

impl Pattern {
    fn compile(written: &str) -> EvalResult<Self> {
        let too_large = || EvalError::limit("the regular expression is too large");
        if written.len() > MAX_PATTERN_BYTES {
            return Err(too_large());
        }
        let translation = translate(written)?;
        let regex = RegexBuilder::new(&translation.pattern).nest_limit(300).build();
        Ok(Self { regex: regex.map_err(|_| too_large())?, translation })
    }

    /// Compiles a pattern, or takes it from a cache. A pattern is often used for each item of a
    /// collection, and compiling it is slow.
    fn cached(written: &str, environment: &Environment) -> EvalResult<Rc<Self>> {
        thread_local!(static CACHE: RefCell<HashMap<String, Rc<Pattern>>> = RefCell::default());
        let pattern = CACHE.with_borrow_mut(|cache| -> EvalResult<_> {
            if let Some(pattern) = cache.get(written) {
                return Ok(pattern.clone());
            } else if cache.len() >= MAX_CACHED {
                cache.clear();
            }
            let pattern = Rc::new(Self::compile(written)?);
            cache.insert(written.to_owned(), pattern.clone());
            Ok(pattern)
        })?;
        if pattern.translation.has_short_group_name && !environment.has(Feature::BuiltWithGo122) {
            return Err(EvalError::not_computable(
                "only some builds of this engine read `(?<name>`",
            ));
        }
        Ok(pattern)
    }

    /// Returns the matched text, or else a tuple or an object of what each group matched.
    fn value_of<'a>(&self, group: impl Fn(usize) -> Option<&'a str>) -> EvalResult {
        let text = |index| group(index).map_or(Value::null(Type::String), Value::string);
        let groups = &self.translation.groups;
        match groups.iter().flatten().count() {
            _ if groups.is_empty() => Ok(text(0)),
            0 => Ok(Value::tuple((1..=groups.len()).map(text))),
            named if named == groups.len() => {
                Ok(Value::object(groups.iter().flatten().zip((1..).map(text))))
            }
            _ => Err(EvalError::invalid("the pattern has both named and unnamed groups")),
        }
    }

    fn value_of_match(&self, found: &Captures) -> EvalResult {
        self.value_of(|index| found.get(index).map(|group| group.as_str()))
    }

    /// Returns what `$name` stands for. A name that is a number is a group's position.
    fn group<'a>(&self, name: &str, found: &Captures<'a>) -> &'a str {
        let is_position = name.len() < 10 && (name == "0" || !name.starts_with('0'));
        let group = match name.parse() {
            Ok(position) if is_position => found.get(position),
            _ => {
                let groups = self.translation.groups.iter().zip(1..);
                groups
                    .filter(|(group, _)| group.as_deref() == Some(name))
                    .find_map(|(_, at)| found.get(at))
            }
        };
        group.map_or("", |found| found.as_str())
    }
}

fn match_type(call: &Call) -> EvalResult<Type> {
    match call.arguments[0].as_str() {
        Some(pattern) => Ok(Pattern::cached(pattern, call.environment)?.value_of(|_| None)?.ty()),
        None => Ok(Type::Dynamic),
    }
}

fn regex(call: &Call) -> EvalResult {
    let pattern = Pattern::cached(call.string(0)?, call.environment)?;
    let found = pattern.regex.captures(call.string(1)?);
    let found =
        found.ok_or_else(|| EvalError::invalid("the pattern matches no part of the string"))?;
    call.environment.check_size(found.iter().flatten().map(|group| group.len()).sum())?;
    pattern.value_of_match(&found)
}

fn regexall(call: &Call) -> EvalResult {
    let pattern = Pattern::cached(call.string(0)?, call.environment)?;
    let mut matches = Vec::new();
    let mut size = 0;
    for found in pattern.regex.captures_iter(call.string(1)?) {
        size += found.iter().flatten().map(|group| group.len()).sum::<usize>();
        call.environment.check_size(size)?;
        call.environment.spend(found.len())?;
        matches.push(pattern.value_of_match(&found)?);
    }
    Ok(Value::list(match_type(call)?, matches))
}

/// A part of the text that replaces a match.
enum Part<'a> {
    Text(&'a str),
    Group(&'a str),
}

/// Splits a replacement into its parts. `$1`, `$name` and `${name}` are groups, `$$` is a dollar,
/// and any other `$` stays as it is.
fn replacement_parts(mut rest: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some((before, after)) = rest.split_once('$') {
        let braced = after.strip_prefix('{');
        let body = braced.unwrap_or(after);
        let (name, tail) = body
            .split_at(body.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(body.len()));
        let tail = if braced.is_some() { tail.strip_prefix('}') } else { Some(tail) };
        let (part, tail) = match tail {
            Some(tail) if !name.is_empty() => (Part::Group(name), tail),
            _ => (Part::Text("$"), after.strip_prefix('$').unwrap_or(after)),
        };
        parts.extend([Part::Text(before), part]);
        rest = tail;
    }
    parts.push(Part::Text(rest));
    parts
}

fn replace(call: &Call) -> EvalResult {
    let (text, search, replacement) = (call.string(0)?, call.string(1)?, call.string(2)?);
    let environment = call.environment;
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        environment.check_size(text.matches(search).count().saturating_mul(replacement.len()))?;
        return Ok(text.replace(search, replacement).into());
    };
    let pattern = Pattern::cached(pattern, environment)?;
    let parts = replacement_parts(replacement);
    let (mut replaced, mut copied) = (String::new(), 0);
    for found in pattern.regex.captures_iter(text) {
        environment.spend(parts.len())?;
        let whole = found.get_match();
        replaced += &text[copied..whole.start()];
        copied = whole.end();
        for part in &parts {
            let text = match part {
                Part::Text(text) => text,
                Part::Group(name) => pattern.group(name, &found),
            };
            append(&mut replaced, text, environment)?;
        }
    }
    Ok((replaced + &text[copied..]).into())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn groups_decide_the_type_of_a_match() {
        examples::tofu(
            r#"
            regex("[a-z]+", "12ab") => "ab"
            regex("(a)(b)?", "a") => ["a",null]
            regex("(?P<n>a)(?<m>b)", "ab") => {"m":"b","n":"a"}
            regex("(?P<n>a)(b)", "ab") => error
            regex("x", "a") => error
            regexall("a*", "baab") => ["","aa",""]
            regexall("(a){0}", "") => [[null]]
            regex("a?a|a?b", "ab") => "a"
            "#,
        );
    }

    #[test]
    fn patterns_are_read_as_re2() {
        examples::tofu(
            r#"
            replace("m\u00fcller 1", "/\\w/", "x") => "xüxxxx x"
            replace("\u00e9a", "/\\b/", "|") => "é|a|"
            replace("a{b}", "/a{|b}/", "x") => "xx"
            replace("a{,2}", "/a{,2}/", "x") => "x"
            replace("a[b]", "/[[]/", "-") => "a-b]"
            replace("a<b>", "/\\<b\\>/", "-") => "a-"
            replace("a-.,", "/[\\w-.]/", "x") => "xxx,"
            replace("a&b", "/[a&&b]/", "x") => "xxx"
            replace("a--b.", "/[^a-z0-9--]/", "x") => "a--bx"
            replace("a.*b", "/\\Q.*\\E/", "x") => "axb"
            replace("aB", "/(?i)[[:lower:]]/", "x") => "xx"
            replace("AA\u00e9", "/\\101\\x41\\pL/", "x") => "x"
            regex("a**", "a") => error
            regex("(?=a)", "a") => error
            regex("(a)\\1", "aa") => error
            regex("(a{100}){11}", "a") => error
            regex("[b-a]", "a") => error
            regex("(?x)a", "a") => error
            regex("\\p{Ogham}", "a") => not computable
            "#,
        );
    }

    #[test]
    fn a_replacement_names_groups() {
        examples::tofu(
            r#"
            replace("a-b", "/(a)-(b)/", "$2$1") => "ba"
            replace("ab", "/(a)/", "[$1x|$${1}x|$$|$-|$01]") => "[|ax|$|$-|]b"
            replace("ab", "/(?P<n>a)|(?P<n>b)/", "<$n>") => "<a><b>"
            replace("abc", "", "-") => "-a-b-c-"
            replace("a/b", "/", "$0") => "a$0b"
            replace("ab", "//", "-") => "-a-b-"
            replace(format("%100000s", ""), " ", format("%100000s", "")) => limit
            "#,
        );
    }
}
