//! Values to and from JSON, without rounding a number on the way in.
//!
//! JSON has no types beyond its own, so an array is read as a tuple and an object as an object.

use std::fmt;

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{JsonValue, ParseOptions};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Number, NumberError, Value, ValueKind};

const MAX_DEPTH: usize = 128;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error("this JSON nests more than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

impl Value {
    pub fn parse_json(text: &str) -> Result<Self, JsonError> {
        let checked: &RawValue =
            serde_json::from_str(text).map_err(|error| JsonError::Malformed(error.to_string()))?;
        Self::from_raw_json(checked)
    }

    /// Reads JSON with exact numbers. serde_json has checked the syntax, but would round numbers,
    /// so another parser reads it.
    fn from_raw_json(raw: &RawValue) -> Result<Self, JsonError> {
        let parsed = jsonc_parser::parse_to_value(raw.get(), &ParseOptions::default());
        let parsed = parsed.map_err(|error| match error.kind() {
            ParseErrorKind::NestingDepthExceeded => JsonError::TooDeep,
            _ => JsonError::Malformed(error.to_string()),
        })?;
        parsed.map_or(Ok(Self::NULL), |json| Self::from_parsed(json, 0))
    }

    fn from_parsed(json: JsonValue, depth: usize) -> Result<Self, JsonError> {
        let below = |inner| Self::from_parsed(inner, depth + 1);
        Ok(match json {
            _ if depth > MAX_DEPTH => return Err(JsonError::TooDeep),
            JsonValue::Null => Self::NULL,
            JsonValue::Boolean(flag) => flag.into(),
            JsonValue::Number(text) => text.parse::<Number>()?.into(),
            JsonValue::String(text) => Self::string(&text),
            JsonValue::Array(items) => {
                Self::tuple(items.into_iter().map(below).collect::<Result<Vec<_>, _>>()?)
            }
            JsonValue::Object(entries) => {
                let entries = entries.into_iter().map(|(key, value)| Ok((key, below(value)?)));
                Self::object(entries.collect::<Result<Vec<_>, JsonError>>()?)
            }
        })
    }

    /// Converts the value to JSON for programs that read machine numbers. A fraction is rounded,
    /// and a whole number that would be rounded becomes a string of its digits. An unknown becomes
    /// null. Use `to_string` for exact JSON.
    pub fn to_json(&self) -> Json {
        match self.kind() {
            ValueKind::Null(_) | ValueKind::Unknown(_) => Json::Null,
            ValueKind::Bool(flag) => (*flag).into(),
            ValueKind::Number(number) => {
                let text = number.to_string();
                let is_faithful = |json: &serde_json::Number| {
                    !number.is_integer() || json.to_string().parse().as_ref() == Ok(number)
                };
                text.parse().ok().filter(is_faithful).map_or(Json::String(text), Json::Number)
            }
            ValueKind::String(text) => (**text).into(),
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
                all.iter().map(Self::to_json).collect()
            }
            ValueKind::Map(all) | ValueKind::Object(all) => {
                all.iter().map(|(key, value)| (key.clone(), value.to_json())).collect()
            }
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::NULL,
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => {
                number.to_string().parse::<Number>().map_or(Self::NULL, Self::from)
            }
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::tuple(items.iter().map(Self::from)),
            Json::Object(entries) => Self::object(entries.iter().map(|(k, v)| (k, v.into()))),
        }
    }
}

/// A value can be read only from JSON text. Inside a flattened or untagged type, the digits are
/// lost.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_raw_json(&Box::<RawValue>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// Writes compact JSON with exact numbers. It shows sensitive parts, and writes an unknown as
/// `unknown`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |position| if position == 0 { "" } else { "," };
        match self.kind() {
            ValueKind::Null(_) => f.write_str("null"),
            ValueKind::Unknown(_) => f.write_str("unknown"),
            ValueKind::Bool(flag) => write!(f, "{flag}"),
            ValueKind::Number(number) => write!(f, "{number}"),
            ValueKind::String(text) => write!(f, "{}", Json::from(&**text)),
            ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
                f.write_str("[")?;
                for (position, item) in all.iter().enumerate() {
                    write!(f, "{}{item}", comma(position))?;
                }
                f.write_str("]")
            }
            ValueKind::Map(all) | ValueKind::Object(all) => {
                f.write_str("{")?;
                for (position, (key, value)) in all.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(position), Json::from(key.as_str()))?;
                }
                f.write_str("}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_numbers_survive() {
        let text = r#"{"a":[100000000000000000001,0.12345678901234567890123,1,"x\n",null]}"#;
        let value: Value = serde_json::from_str(text).unwrap();
        assert_eq!(value.to_string(), text);
        let rounded =
            serde_json::json!(["100000000000000000001", 0.12345678901234568, 1, "x\n", null]);
        assert_eq!(value.to_json()["a"], rounded);
    }

    #[test]
    fn only_strict_json_of_a_sane_depth_is_read() {
        for text in
            ["[1,]", "// a\n1", "{a:1}", "", &format!("{}{}", "[".repeat(9999), "]".repeat(9999))]
        {
            assert!(Value::parse_json(text).is_err(), "{text}");
        }
    }
}
