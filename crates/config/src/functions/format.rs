//! `format` and `formatlist`.

use std::sync::LazyLock;

use num_bigint::BigInt;
use regex::Regex;
use tfprobe_model::{Feature, Number, Refinements, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::json::encode_json;
use super::text::append;
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult, stable_prefix};

const MAX_WIDTH: usize = 1_000_000;
const MAX_DECIMALS: usize = 10_000;

static VERB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A([-+# 0]*)([1-9][0-9]*)?(?:\.([0-9]*))?(?:\[([1-9][0-9]*)\])?([a-zA-Z])")
        .expect("the pattern is a tested constant")
});

pub(super) fn functions() -> Vec<Function> {
    let arguments = Parameter::any("args").allow_null();
    let both = |arguments: Parameter| {
        let spec = || [Parameter::string("format")];
        [
            Function::new("format", spec(), Type::String, format)
                .variadic(arguments.clone().allow_refined()),
            Function::new("formatlist", spec(), Type::list(Type::String), formatlist)
                .variadic(arguments.allow_unknown()),
        ]
    };
    let newer = both(arguments.clone().allow_dynamic())
        .map(|function| function.needs(Feature::FormatTakesUntyped));
    newer.into_iter().chain(both(arguments)).collect()
}

fn format(call: &Call) -> EvalResult {
    let spec = call.string(0)?;
    if call.has_unknown() && call.result_type == Type::Dynamic {
        return Ok(call.unknown());
    }
    if call.has_unknown() {
        let prefix = spec.split_once('%').map_or("", |(before, _)| before);
        return Ok(call
            .environment
            .unknown(Type::String, Refinements::starting_with(stable_prefix(prefix))));
    }
    render(spec, &Vec::from_iter(&call.arguments[1..]), call.environment)
}

/// Formats once for each item. Lists are gone through side by side, and any other argument is
/// repeated.
fn formatlist(call: &Call) -> EvalResult {
    let arguments = &call.arguments[1..];
    let mut rows = None;
    let mut is_unknown = false;
    for argument in arguments.iter().filter(|argument| !argument.is_null()) {
        let length = match argument.ty() {
            Type::Tuple(types) => Some(types.len()),
            Type::Set(_) => argument
                .items()
                .map(<[_]>::len)
                .filter(|length| *length < 2 || !argument.has_unknown()),
            Type::List(_) | Type::Dynamic => argument.items().map(<[_]>::len),
            _ => continue,
        };
        is_unknown |= length.is_none() || argument.is_unknown();
        if length.is_some_and(|length| *rows.get_or_insert(length) != length) {
            return Err(EvalError::invalid("the lists have different lengths"));
        }
    }
    if is_unknown {
        return Ok(call.unknown());
    }
    // After an unknown item, engines take the wrong items from the lists that follow it.
    let mut lists = arguments.iter().filter(|argument| argument.items().is_some()).rev().skip(1);
    if rows > Some(1) && lists.any(Value::has_unknown) {
        return Err(EvalError::not_computable("engines mix up the rows after an unknown item"));
    }
    let mut size = 0;
    let rows = (0..rows.unwrap_or(1)).map(|row| {
        let values = Vec::from_iter(
            arguments.iter().map(|argument| argument.items().map_or(argument, |all| &all[row])),
        );
        let text = match values.iter().any(|value| value.has_unknown()) {
            true => call.environment.unknown(Type::String, Refinements::not_null()),
            false => render(call.string(0)?, &values, call.environment)?,
        };
        size += text.size();
        call.environment.check_size(size).map(|()| text)
    });
    Ok(Value::list(Type::String, rows.collect::<EvalResult<Vec<_>>>()?))
}

fn render(mut spec: &str, arguments: &[&Value], environment: &Environment) -> EvalResult {
    let mut text = String::new();
    let (mut previous, mut highest) = (0, 0);
    while let Some((before, after)) = spec.split_once('%') {
        text += before;
        if let Some(rest) = after.strip_prefix('%') {
            text.push('%');
            spec = rest;
            continue;
        }
        let verb;
        (verb, spec) = Verb::parse(after)?;
        previous = verb.argument.unwrap_or(previous + 1);
        highest = highest.max(previous);
        let missing = || EvalError::invalid("the format has more verbs than arguments");
        let argument = arguments.get(previous - 1).ok_or_else(missing)?;
        append(&mut text, &verb.apply(argument, environment)?, environment)?;
    }
    if highest < arguments.len() {
        return Err(EvalError::invalid("the format does not use all the arguments"));
    }
    Ok((text + spec).into())
}

/// A `%` and what follows it, as in `%-8.2[1]f`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The argument that the verb names, counted from 1.
    argument: Option<usize>,
    letter: &'a str,
}

impl<'a> Verb<'a> {
    /// Parses a verb from after its `%`, and returns it with the rest of the text.
    fn parse(text: &'a str) -> EvalResult<(Self, &'a str)> {
        let parts =
            VERB.captures(text).ok_or_else(|| EvalError::invalid("a `%` starts no verb"))?;
        let part = |group| parts.get(group).map(|found| found.as_str());
        let number = |group| {
            let too_large =
                || EvalError::limit(format!("a number in the format is past {MAX_WIDTH}"));
            let read =
                |digits| format!("0{digits}").parse().ok().filter(|width| *width <= MAX_WIDTH);
            part(group).map(|digits| read(digits).ok_or_else(too_large)).transpose()
        };
        let verb = Self {
            flags: part(1).unwrap_or_default(),
            width: number(2)?.unwrap_or(0),
            precision: number(3)?,
            argument: number(4)?,
            letter: part(5).unwrap_or_default(),
        };
        Ok((verb, &text[parts.get_match().end()..]))
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, value: &Value, environment: &Environment) -> EvalResult<String> {
        let unfit = |what| EvalError::invalid(format!("%{} takes {what}", self.letter));
        let number =
            || value.convert(&Type::Number)?.as_number().cloned().ok_or_else(|| unfit("a number"));
        match self.letter {
            "v" => Ok(self.padded(&match (value.as_str(), value.as_number()) {
                (Some(text), _) if !self.has('#') => text.to_owned(),
                (_, Some(number)) if !self.has('#') => number.to_general(None),
                _ => encode_json(value, environment)?,
            })),
            "t" => Ok(value
                .convert(&Type::Bool)?
                .as_bool()
                .ok_or_else(|| unfit("a bool"))?
                .to_string()),
            "s" | "q" => {
                let string = value.convert(&Type::String)?;
                let characters = string.as_str().ok_or_else(|| unfit("a string"))?.graphemes(true);
                let most = self.precision.filter(|precision| *precision > 0).unwrap_or(usize::MAX);
                let text = String::from_iter(characters.take(most));
                Ok(self.padded(&if self.letter == "q" {
                    encode_json(&text.into(), environment)?
                } else {
                    text
                }))
            }
            "b" | "d" | "o" | "x" | "X" => {
                Ok(self.integer(&number()?.to_integer().ok_or_else(|| unfit("a whole number"))?))
            }
            "e" | "E" | "f" | "g" | "G" => self.float(&number()?, environment),
            other => Err(EvalError::invalid(format!("%{other} is no verb"))),
        }
    }

    fn padded(&self, text: &str) -> String {
        let missing = self.width - text.graphemes(true).take(self.width).count();
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if self.has('-') { format!("{text}{padding}") } else { padding + text }
    }

    /// Pads a number to the verb's width. Zeros go between the sign and the digits.
    fn padded_number(&self, sign: &str, digits: &str, has_zeros: bool) -> String {
        let missing = self.width.saturating_sub(sign.len() + digits.len());
        match (has_zeros, self.has('-')) {
            (true, _) => [sign, &"0".repeat(missing), digits].concat(),
            (false, true) => [sign, digits, &" ".repeat(missing)].concat(),
            (false, false) => [&" ".repeat(missing), sign, digits].concat(),
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has('+'), "+"), (self.has(' '), " ")];
        signs.into_iter().find_map(|(applies, sign)| applies.then_some(sign)).unwrap_or("")
    }

    fn integer(&self, integer: &BigInt) -> String {
        let (radix, prefix) = match self.letter {
            "b" => (2, "0b"),
            "o" => (8, "0"),
            "d" => (10, ""),
            _ => (16, "0x"),
        };
        let digits = integer.magnitude().to_str_radix(radix);
        if digits == "0" && self.precision == Some(0) {
            return String::new();
        }
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        let sign =
            [self.sign(*integer < BigInt::ZERO), if self.has('#') { prefix } else { "" }].concat();
        let has_zeros = self.has('0') && !self.has('-') && self.precision.is_none();
        let text = self.padded_number(&sign, &digits, has_zeros);
        if self.letter == "X" { text.to_uppercase() } else { text }
    }

    fn float(&self, number: &Number, environment: &Environment) -> EvalResult<String> {
        let decimals = self.precision.unwrap_or(6);
        if decimals > MAX_DECIMALS {
            return Err(EvalError::limit(format!(
                "the format asks for more than {MAX_DECIMALS} digits"
            )));
        }
        let Some(exact) = number.abs().to_rational() else {
            let sign = if number.is_sign_negative() {
                "-"
            } else if self.has(' ') {
                " "
            } else {
                "+"
            };
            return Ok(self.padded_number(sign, "Inf", false));
        };
        let mut digits = match self.letter {
            "f" => {
                let scaled = exact * BigInt::from(10).pow(decimals as u32);
                let is_tie = *scaled.denom() == BigInt::from(2);
                let mut whole = scaled.round().to_integer();
                // `round` takes a tie up, and engines take it to the even neighbour.
                whole -= u8::from(is_tie && whole.bit(0));
                let digits = format!("{:0>1$}", whole.to_string(), decimals + 1);
                with_point(&digits, digits.len() - decimals)
            }
            "e" | "E" => {
                let (digits, point) = number.decimal_digits(Some(decimals + 1));
                let exponent = if digits.is_empty() { 0 } else { point - 1 };
                format!("{}e{exponent:+03}", with_point(&format!("{digits:0<0$}", decimals + 1), 1))
            }
            _ => number.abs().to_general(self.precision),
        };
        if matches!(self.letter, "E" | "G") {
            digits.make_ascii_uppercase();
        }
        let sign = self.sign(number.is_sign_negative());
        let is_padded = sign.len() + digits.len() < self.width;
        if is_padded && self.has('0') && self.has('-') && !environment.has(Feature::BuiltWithGo122)
        {
            return Err(EvalError::not_computable("builds of this engine differ on `%-0`"));
        }
        Ok(self.padded_number(sign, &digits, self.has('0')))
    }
}

fn with_point(digits: &str, position: usize) -> String {
    match digits.split_at(position) {
        (whole, "") => whole.to_owned(),
        (whole, fraction) => format!("{whole}.{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn numbers_are_formatted() {
        examples::tofu(
            r#"
            format("%03d|%+d|% d|%-4d|%.3d", -5, 5, 5, 5, 5) => "-05|+5| 5|5   |005"
            format("%#x %#X %#o %b", 255, 255, 8, 5) => "0xff 0XFF 010 101"
            format("%d", "007") => "7"
            format("%d", 1.5) => error
            format("%v %v %v", 1e21, 1000000, 0.00001) => "1e+21 1e+06 1e-05"
            format("%.0f %.0f %.2f %08.3f", 0.5, 1.5, 0.125, -1 / 3) => "0 2 0.12 -000.333"
            format("%e %.1E %g %.2g", 1234.5, 0, 0.5, 1234) => "1.234500e+03 0.0E+00 0.5 1.2e+03"
            format("%5f", 1 / 0) => " +Inf"
            "#,
        );
    }

    #[test]
    fn other_values_are_formatted() {
        examples::tofu(
            r#"
            format("%5s|%-5s|%05s|%.2s", "a", "b", "c", "def") => "    a|b    |0000c|de"
            format("%q %t %v %#v %v", "<a>", "true", null, "a", { a = [1] }) => "\"\\u003ca\\u003e\" true null \"a\" {\"a\":[1]}"
            format("%[2]s %[1]s %s %%", "a", "b") => "b a b %"
            format("%s", null) => error
            format("%s", "a", "b") => error
            format("%s %s", "a") => error
            format("%z", "a") => error
            format("100%") => error
            format("%9999999999s", "a") => limit
            "#,
        );
    }

    #[test]
    fn lists_are_formatted_side_by_side() {
        examples::tofu(
            r#"
            formatlist("%s-%s%d", ["a", "b"], "x", toset([2, 1])) => ["a-x1","b-x2"]
            formatlist("%s", []) => []
            formatlist("a") => ["a"]
            formatlist("%s%s", ["a"], ["b", "c"]) => error
            formatlist("%s", ["a", uuid()]) => ["a",unknown]
            "#,
        );
    }
}
