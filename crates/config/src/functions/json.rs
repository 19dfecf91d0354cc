//! `jsonencode` and `jsondecode`.

use std::collections::HashMap;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::de::IgnoredAny;
use tfprobe_model::{Feature, JsonError, Refinements, Type, Value};

use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let value = Parameter::any("val").allow_null().allow_refined().allow_dynamic();
    vec![
        Function::new("jsonencode", [value], Type::String, jsonencode),
        Function::generic("jsondecode", [Parameter::string("str")], decoded_type, jsondecode)
            .may_be_null(),
    ]
}

fn jsonencode(call: &Call) -> EvalResult {
    let value = &call.arguments[0];
    if !value.has_unknown() {
        return Ok(encode_json(value, call.environment)?.into());
    }
    let prefix = match value.ty() {
        _ if value.is_unknown() && !value.refinements().is_not_null => "",
        Type::String => "\"",
        Type::Map(_) | Type::Object(_) => "{",
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[",
        Type::Dynamic | Type::Bool | Type::Number => "",
    };
    let refinements = Refinements { prefix: prefix.to_owned(), ..Refinements::default() };
    Ok(call.environment.unknown(Type::String, refinements))
}

fn has_part(value: &Value, is_wanted: &impl Fn(&Value) -> bool) -> bool {
    let entries = value.entries().into_iter().flat_map(|all| all.values());
    is_wanted(value)
        || value.items().into_iter().flatten().chain(entries).any(|part| has_part(part, is_wanted))
}

/// Writes compact JSON, in which the characters that mean something to HTML are escaped.
pub(super) fn encode_json(value: &Value, environment: &Environment) -> EvalResult<String> {
    if has_part(value, &|part| part.as_number().is_some_and(|number| number.is_infinite())) {
        return Err(EvalError::invalid("JSON has no infinity"));
    }
    let (mut json, mut is_escaped) = (String::new(), false);
    for character in value.to_string().chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                json += &format!("\\u{:04x}", u32::from(character))
            }
            'b' | 'f' if is_escaped && !environment.has(Feature::BuiltWithGo122) => {
                let why =
                    "builds of this engine differ on how JSON spells a backspace or a form feed";
                return Err(EvalError::not_computable(why));
            }
            _ => json.push(character),
        }
        is_escaped = !is_escaped && character == '\\';
    }
    Ok(json)
}

/// Returns the type of a decoded document. Even if it is unknown, its first character may tell.
fn decoded_type(call: &Call) -> EvalResult<Type> {
    if !call.arguments[0].is_unknown() {
        return Ok(Type::Dynamic);
    }
    let start = call.arguments[0].refinements().prefix;
    match start.trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(EvalError::invalid("no JSON starts as this string does")),
    }
}

fn jsondecode(call: &Call) -> EvalResult {
    let whole = call.string(0)?;
    let mut values = serde_json::Deserializer::from_str(whole).into_iter::<IgnoredAny>();
    let malformed =
        |why: &dyn ToString| EvalError::invalid(format!("this is not JSON: {}", why.to_string()));
    values.next().ok_or_else(|| malformed(&"it is empty"))?.map_err(|error| malformed(&error))?;
    let (text, rest) = whole.split_at(values.byte_offset());
    // Engines stop reading at a closing bracket that closes nothing.
    if !matches!(
        rest.trim_start_matches([' ', '\t', '\r', '\n']).chars().next(),
        None | Some(']' | '}')
    ) {
        return Err(malformed(&"something follows the value"));
    }
    let value = parse(text)?;
    let tree = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let tree = tree.map_err(EvalError::not_computable)?;
    tree.value.iter().try_for_each(|root| check_keys(root, text, call.environment))?;
    Ok(value)
}

/// Parses JSON text whose syntax has been checked.
fn parse(text: &str) -> EvalResult {
    Value::parse_json(text).map_err(|error| match error {
        JsonError::Malformed(why) => {
            EvalError::not_computable(format!("this JSON is unusual: {why}"))
        }
        JsonError::Number(_) | JsonError::TooDeep => EvalError::limit(error),
    })
}

/// Checks the keys of all objects. A key may repeat if its values have one type, and has to be in
/// Unicode normal form.
fn check_keys(node: &ast::Value, text: &str, environment: &Environment) -> EvalResult<()> {
    let mut seen = HashMap::new();
    for property in node.as_object().iter().flat_map(|object| &object.properties) {
        let key = property.name.as_str();
        if Value::string(key).as_str() != Some(key) {
            return Err(EvalError::invalid("a key in the JSON is not in Unicode normal form C"));
        }
        let written = &text[property.value.start()..property.value.end()];
        if let Some(earlier) = seen.insert(key, written)
            && parse(earlier)?.ty() != parse(written)?.ty()
        {
            let why = "a key in the JSON repeats, with a value of another type";
            let is_refused = environment.has(Feature::JsonRefusesRepeatedKeys);
            return Err(if is_refused {
                EvalError::invalid(why)
            } else {
                EvalError::not_computable(why)
            });
        }
        check_keys(&property.value, text, environment)?;
    }
    let mut elements = node.as_array().into_iter().flat_map(|array| &array.elements);
    elements.try_for_each(|element| check_keys(element, text, environment))
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn json_is_written_as_engines_write_it() {
        examples::tofu(
            r#"
            jsonencode({ b = [1.50, null], a = true }) => "{\"a\":true,\"b\":[1.5,null]}"
            jsonencode("<&>\u2028\u0008") => "\"\\u003c\\u0026\\u003e\\u2028\\b\""
            jsonencode(1e21) => "1000000000000000000000"
            jsonencode([1 / 0]) => error
            jsonencode([uuid()]) => unknown
            "#,
        );
    }

    #[test]
    fn json_is_read_as_engines_read_it() {
        examples::tofu(
            r#"
            jsondecode("[12345678901234567890123, 1.0, {\"a\": null}]") => [12345678901234567890123,1,{"a":null}]
            jsondecode("{\"a\": 1, \"a\": 2}") => {"a":2}
            jsondecode("{\"a\": 1, \"a\": \"x\"}") => error
            jsondecode("{\"e\\u0301\": 1}") => error
            jsondecode("[1]]") => [1]
            jsondecode("[1] 2") => error
            jsondecode("[1,]") => error
            jsondecode("") => error
            jsondecode("${replace(format("%9999s", ""), " ", "[")}${replace(format("%9999s", ""), " ", "]")}") => limit
            "#,
        );
    }
}
