//! Decides what a YAML scalar is: a mixture of YAML 1.1's words and YAML 1.2's numbers.

use std::sync::LazyLock;

use regex::Regex;
use tfprobe_model::{EngineVersion, Feature, Number, NumberError, Value};

use super::events::Style;
use crate::eval::EvalError;
use crate::functions::encoding::decode_base64;
use crate::functions::text::fixed_pattern;
use crate::functions::timestamp::Timestamp;

/// The prefix that the `!!` of a tag stands for.
pub const CORE_TAG: &str = "tag:yaml.org,2002:";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0o[0-7]+|0x[0-9a-fA-F]+")
});
static LOOSE_INTEGER: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"[-+]?(0o[0-7_]+|[0-9_]+|0x[0-9a-fA-F_]+)"));

pub fn resolve(
    text: &str,
    tag: Option<&str>,
    style: Style,
    engine: &EngineVersion,
) -> Result<Value, EvalError> {
    let Some(tag) = tag else {
        return if style == Style::Quoted { Ok(text.into()) } else { untagged(text, engine) };
    };
    match tag.strip_prefix(CORE_TAG) {
        Some("str") => Ok(text.into()),
        Some("binary") => decode_base64(text).map(|_| text.into()),
        Some(name @ ("bool" | "int" | "float" | "null" | "timestamp")) => {
            let value = untagged(text, engine).ok().filter(|value| match name {
                "bool" => value.as_bool().is_some(),
                "null" => value.is_null(),
                "timestamp" => Timestamp::parse_yaml(text).is_some(),
                _ => value.as_number().is_some(),
            });
            match value {
                Some(value) if style != Style::Quoted => Ok(value),
                _ => Err(EvalError::not_computable(
                    "a YAML scalar does not look like what its tag says",
                )),
            }
        }
        _ => Err(EvalError::invalid("the YAML has a tag that engines do not know")),
    }
}

fn untagged(text: &str, engine: &EngineVersion) -> Result<Value, EvalError> {
    Ok(match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            false.into()
        }
        "" | "~" | "null" | "Null" | "NULL" => Value::NULL,
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::infinity(false).into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::infinity(true).into(),
        ".nan" | ".NaN" | ".NAN" => return Err(EvalError::invalid("the YAML has a NaN")),
        _ if text.starts_with('.') => decimal(text)?.unwrap_or_else(|| text.into()),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => text.into(),
        _ if NUMBER.is_match(text) => number(text)?,
        _ if !engine.has(Feature::YamlStrictIntegers) && LOOSE_INTEGER.is_match(text) => {
            number(&text.replace('_', ""))?
        }
        _ => match Timestamp::parse_yaml(text) {
            Some(timestamp) => timestamp?.to_string().into(),
            None => text.into(),
        },
    })
}

fn decimal(text: &str) -> Result<Option<Value>, EvalError> {
    match text.parse::<Number>() {
        Ok(number) => Ok(Some(number.into())),
        Err(NumberError::Malformed) => Ok(None),
        Err(error @ NumberError::TooLong) => Err(EvalError::limit(error.to_string())),
    }
}

/// Parses a number. An octal or hexadecimal number has to fit in 64 bits.
fn number(text: &str) -> Result<Value, EvalError> {
    let with_radix = || {
        let radix = if text.contains('x') { 16 } else { 8 };
        let (sign, digits) = text.split_once("0x").or_else(|| text.split_once("0o"))?;
        let number = match sign {
            "" => Number::from(u64::from_str_radix(digits, radix).ok()?),
            _ => Number::from(i64::from_str_radix(&format!("{sign}{digits}"), radix).ok()?),
        };
        Some(number.into())
    };
    let number = decimal(text)?.or_else(with_radix);
    number.ok_or_else(|| EvalError::invalid("the YAML has a number that is out of range"))
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn plain_scalars_are_typed() {
        examples::tofu(
            r#"
            yamldecode("[yes, Off, ~, '1', 1.50, 017, 0o17, 0x1F, 1_000, 12:30]") => [true,false,null,"1",1.5,17,15,31,"1_000","12:30"]
            yamldecode("[2001-1-2, 2001-01-02 03:04:05.5, 2001-13-01]") => ["2001-01-02T00:00:00Z","2001-01-02T03:04:05Z","2001-13-01"]
            yamldecode("[!!str 1, !!int 1, !!binary YQ==]") => ["1",1,"YQ=="]
            yamldecode(".nan") => error
            yamldecode("!Ref a") => error
            yamldecode("!!int '1'") => not computable
            "#,
        );
        examples::terraform("1.5.7", r#"yamldecode("[1_000, -0x1]") => [1000,-1]"#);
    }
}
