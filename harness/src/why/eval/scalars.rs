//! Operators, and functions over strings and numbers. Each looks at the whole of its arguments.

use std::net::IpAddr;
use std::rc::Rc;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use regex::Regex;
use serde_json::Value as Json;
use sha2::Digest;

use super::collections::{Function, texts};
use super::value::{Form, Shape, Value};
use crate::files;

/// Templates that double each other's text could otherwise fill the memory.
const MAX_TEXT: usize = 4 << 20;
const EXACT_DIGITS: usize = 15;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "${}" => template,
        // A plan gives a variable as it was typed, so `"3"` may well be the number.
        "==" => |a| flag(a[0].is_same(a.get(1)?)),
        "!=" => |a| flag(!a[0].is_same(a.get(1)?)),
        "<" => |a| flag(n(a, 0)? < n(a, 1)?),
        "<=" => |a| flag(n(a, 0)? <= n(a, 1)?),
        ">" => |a| flag(n(a, 0)? > n(a, 1)?),
        ">=" => |a| flag(n(a, 0)? >= n(a, 1)?),
        "&&" => |a| flag(a[0].as_bool()? && a.get(1)?.as_bool()?),
        "||" => |a| flag(a[0].as_bool()? || a.get(1)?.as_bool()?),
        "!" => |a| flag(!a[0].as_bool()?),
        "+" => |a| number(n(a, 0)? + n(a, 1)?),
        "-" => |a| number(n(a, 0)? - n(a, 1)?),
        "*" => |a| number(n(a, 0)? * n(a, 1)?),
        "/" => |a| number(n(a, 0)? / n(a, 1)?),
        "%" => |a| number(n(a, 0)? % n(a, 1)?),
        "-x" => |a| number(0.0 - n(a, 0)?),
        "abs" => |a| number(n(a, 0)?.abs()),
        "ceil" => |a| number(n(a, 0)?.ceil()),
        "floor" => |a| number(n(a, 0)?.floor()),
        "pow" => |a| number(n(a, 0)?.powf(n(a, 1)?)),
        "max" => |a| fold(a, f64::max),
        "min" => |a| fold(a, f64::min),
        "sum" => |a| fold(&a[0].items()?, |a, b| a + b),
        "alltrue" => |a| flag(a[0].items()?.iter().all(|it| it.as_bool() == Some(true))),
        "anytrue" => |a| flag(a[0].items()?.iter().any(|it| it.as_bool() == Some(true))),
        "tostring" => |a| null(a).or_else(|| text(s(a, 0)?)),
        "tonumber" => |a| null(a).or_else(|| number(n(a, 0)?)),
        "tobool" => |a| null(a).or_else(|| flag(a[0].as_bool()?)),
        "upper" => |a| text(s(a, 0)?.to_uppercase()),
        "lower" => |a| text(s(a, 0)?.to_lowercase()),
        "chomp" => |a| text(s(a, 0)?.trim_end_matches(['\r', '\n'])),
        "trimspace" => |a| text(s(a, 0)?.trim()),
        "trim" => |a| text(s(a, 0)?.trim_matches(&s(a, 1)?.chars().collect::<Vec<_>>()[..])),
        "trimprefix" => |a| s(a, 0)?.strip_prefix(&*s(a, 1)?).map_or(text(s(a, 0)?), text),
        "trimsuffix" => |a| s(a, 0)?.strip_suffix(&*s(a, 1)?).map_or(text(s(a, 0)?), text),
        "startswith" => |a| flag(s(a, 0)?.starts_with(&*s(a, 1)?)),
        "endswith" => |a| flag(s(a, 0)?.ends_with(&*s(a, 1)?)),
        "strcontains" => |a| flag(s(a, 0)?.contains(&*s(a, 1)?)),
        "basename" => |a| text(s(a, 0)?.trim_end_matches('/').rsplit('/').next()?),
        "split" => |a| Some(Value::list(s(a, 1)?.split(&*s(a, 0)?).map(Value::text))),
        "join" => |a| {
            let lists: Vec<_> = a[1..].iter().map(texts).collect::<Option<_>>()?;
            text(lists.concat().join(&s(a, 0)?))
        },
        "substr" => substring,
        "replace" => |a| {
            let (whole, old, new) = (s(a, 0)?, s(a, 1)?, s(a, 2)?);
            match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
                Some(pattern) => text(Regex::new(pattern).ok()?.replace_all(&whole, &*new)),
                None => text(whole.replace(&*old, &new)),
            }
        },
        "regex" => |a| matches(a)?.into_iter().next(),
        "regexall" => |a| Some(Value::list(matches(a)?)),
        "format" => format,
        "jsonencode" => |a| {
            let escapes = [('<', r"\u003c"), ('>', r"\u003e"), ('&', r"\u0026")];
            text(escapes.iter().fold(to_json(&a[0]).to_string(), |it, (c, e)| it.replace(*c, e)))
        },
        "jsondecode" => |a| Some((&serde_json::from_str::<Json>(&s(a, 0)?).ok()?).into()),
        "base64encode" => |a| text(BASE64_STANDARD.encode(&*s(a, 0)?)),
        "base64decode" => {
            |a| text(String::from_utf8(BASE64_STANDARD.decode(&*s(a, 0)?).ok()?).ok()?)
        }
        "md5" => |a| text(hex::encode(md5::Md5::digest(&*s(a, 0)?))),
        "sha1" => |a| text(hex::encode(sha1::Sha1::digest(&*s(a, 0)?))),
        "sha256" => |a| text(files::sha256(&*s(a, 0)?)),
        "cidrsubnet" => |a| {
            let network: IpNet = s(a, 0)?.parse().ok()?;
            let length =
                network.prefix_len().checked_add(a.get(1)?.as_index()?.try_into().ok()?)?;
            let host_bits = network.max_prefix_len().checked_sub(length)?;
            let offset = (a.get(2)?.as_index()? as u128).checked_shl(host_bits.into())?;
            text(format!("{}/{length}", address_in(network, offset)?))
        },
        "cidrhost" => |a| match a.get(1)?.as_index() {
            Some(host) => text(address_in(s(a, 0)?.parse().ok()?, host as u128)?.to_string()),
            None => beyond_us("cidrhost", a),
        },
        _ => return None,
    })
}

/// The result of a call that is valid, but that we do not compute.
pub(super) fn beyond_us(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(Value::opaque((name, arguments.iter().map(Value::fingerprint).collect::<Vec<_>>())))
}

fn s(arguments: &[Value], at: usize) -> Option<Rc<str>> {
    arguments.get(at)?.as_text()
}

fn n(arguments: &[Value], at: usize) -> Option<f64> {
    arguments.get(at)?.as_number()
}

fn text(text: impl AsRef<str>) -> Option<Value> {
    let text = text.as_ref();
    Some(if text.len() > MAX_TEXT { Value::opaque(text) } else { Value::text(text) })
}

fn number(number: f64) -> Option<Value> {
    number.is_finite().then(|| Shape::Number(number).into())
}

fn flag(flag: bool) -> Option<Value> {
    Some(Shape::Bool(flag).into())
}

fn null(arguments: &[Value]) -> Option<Value> {
    matches!(arguments[0].shape, Shape::Null).then(|| Shape::Null.into())
}

fn fold(numbers: &[Value], combine: fn(f64, f64) -> f64) -> Option<Value> {
    let numbers: Vec<_> = numbers.iter().map(Value::as_number).collect::<Option<_>>()?;
    number(numbers.into_iter().reduce(combine)?)
}

fn template(parts: &[Value]) -> Option<Value> {
    // Engines count with far more digits than we do.
    let is_rounded = |it: &Value| matches!(it.shape, Shape::Number(number) if number.to_string().len() > EXACT_DIGITS);
    if parts.iter().any(is_rounded) {
        return beyond_us("${}", parts);
    }
    let joined = text(parts.iter().map(Value::as_text).collect::<Option<Vec<_>>>()?.concat())?;
    Some(joined.as_text().map_or(joined, |it| Shape::Text(it, Some(parts.into())).into()))
}

fn substring(a: &[Value]) -> Option<Value> {
    let (whole, offset, length) = (s(a, 0)?, n(a, 1)?, n(a, 2)?);
    let start = if offset < 0.0 { whole.chars().count() as f64 + offset } else { offset };
    let length = if length < 0.0 { usize::MAX } else { length as usize };
    text(whole.chars().skip(start as usize).take(length).collect::<String>())
}

fn matches(a: &[Value]) -> Option<Vec<Value>> {
    let (pattern, whole) = (Regex::new(&s(a, 0)?).ok()?, s(a, 1)?);
    let value =
        |it: Option<regex::Match>| it.map_or(Shape::Null.into(), |it| Value::text(it.as_str()));
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    let found = pattern.captures_iter(&whole).map(|groups| match groups.len() {
        1 => value(groups.get(0)),
        _ if names.is_empty() => Value::list(groups.iter().skip(1).map(value)),
        _ => Value::map(names.iter().map(|name| (name.to_string(), value(groups.name(name))))),
    });
    Some(found.collect())
}

/// Only the common verbs: `%s`, `%v` and `%d`, the last with zeros in front.
fn format(a: &[Value]) -> Option<Value> {
    static VERB: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"%(?:(%)|[svd]|0(\d\d?)d|(.))").ok());
    let (pattern, mut rest) = (s(a, 0)?, a[1..].iter());
    let (mut parts, mut done) = (Vec::new(), 0);
    for verb in VERB.as_ref()?.captures_iter(&pattern) {
        parts.push(Value::text(&pattern[done..verb.get(0)?.start()]));
        done = verb.get(0)?.end();
        let argument = if verb.get(1).is_some() { Value::text("%") } else { rest.next()?.clone() };
        let Some(shown) = argument.as_text().filter(|_| verb.get(3).is_none()) else {
            return beyond_us("format", a);
        };
        parts.push(match verb.get(2).and_then(|width| width.as_str().parse::<usize>().ok()) {
            Some(width) => Value::text(&format!("{shown:0>width$}")),
            None => argument,
        });
    }
    parts.push(Value::text(&pattern[done..]));
    template(&parts)
}

fn to_json(value: &Value) -> Json {
    match &value.shape {
        Shape::Bool(flag) => (*flag).into(),
        Shape::Number(number) if number.fract() == 0.0 => (*number as i64).into(),
        Shape::Number(number) => (*number).into(),
        Shape::Text(text, _) => (**text).into(),
        Shape::Many(all) if all.form == Form::Map => {
            all.keys.iter().cloned().zip(all.items.iter().map(to_json)).collect()
        }
        Shape::Many(all) => all.items.iter().map(to_json).collect(),
        _ => Json::Null,
    }
}

fn address_in(network: IpNet, offset: u128) -> Option<IpAddr> {
    let address = match network.network() {
        IpAddr::V4(base) => IpAddr::V4(base.to_bits().checked_add(offset.try_into().ok()?)?.into()),
        IpAddr::V6(base) => IpAddr::V6(base.to_bits().checked_add(offset)?.into()),
    };
    network.contains(&address).then_some(address)
}
