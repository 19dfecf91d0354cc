//! Functions on numbers.

use std::cmp::Ordering;

use num_bigint::BigInt;
use tfprobe_model::{Number, NumberError, Type, Value};

use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

const MAX_PARSED_DIGITS: usize = 5_000;

pub(super) fn functions() -> Vec<Function> {
    let number = Parameter::number;
    let mapping = |name, parameter, change: fn(&Number) -> Number| {
        Function::new(name, [parameter], Type::Number, move |call| {
            Ok(change(call.number(0)?).into())
        })
    };
    let parsed_type = |call: &Call| match call.arguments[0].ty() {
        Type::String => Ok(Type::Number),
        _ => Err(EvalError::invalid("`number` must be a string")),
    };
    vec![
        Function::new(
            "abs",
            [number("num").allow_dynamic().allow_marked()],
            Type::Number,
            |call| Ok(Value::from(call.number(0)?.abs()).marked(call.arguments[0].marks())),
        ),
        mapping("ceil", number("num"), Number::ceil),
        mapping("floor", number("num"), Number::floor),
        extreme("max", Ordering::Greater),
        extreme("min", Ordering::Less),
        Function::new("signum", [number("num")], Type::Number, |call| {
            Ok(call.integer(0)?.signum().into())
        }),
        // This `log` rounds as the engines' does, which the system's may not.
        on_floats("log", "base", |number, base| Ok(libm::log(number) / libm::log(base))),
        on_floats("pow", "power", pow),
        Function::generic(
            "parseint",
            [Parameter::any("number"), number("base")],
            parsed_type,
            parseint,
        ),
    ]
}

fn extreme(name: &'static str, wanted: Ordering) -> Function {
    let body = move |call: &Call| {
        let numbers = call.arguments.iter().filter_map(|argument| argument.as_number());
        let best = numbers
            .reduce(|best, number| if number.cmp_exactly(best) == wanted { number } else { best });
        Ok(best.ok_or_else(|| EvalError::invalid("it takes at least one number"))?.clone().into())
    };
    Function::new(name, [], Type::Number, body)
        .variadic(Parameter::number("numbers").allow_dynamic())
}

/// Makes a function that engines compute in machine floats.
fn on_floats(
    name: &'static str,
    second: &'static str,
    compute: fn(f64, f64) -> EvalResult<f64>,
) -> Function {
    Function::new(name, ["num", second].map(Parameter::number), Type::Number, move |call| {
        let float = |position| {
            let number = call.number(position)?;
            match number.to_f64() {
                float if float.is_infinite() && !number.is_infinite() => {
                    Err(EvalError::invalid("a number is too large for a machine float"))
                }
                float if float.is_subnormal() => Err(inexact()),
                float => Ok(float),
            }
        };
        let result = Number::from_f64(compute(float(0)?, float(1)?)?);
        Ok(result.ok_or_else(|| EvalError::invalid("the result is not a number"))?.into())
    })
}

fn inexact() -> EvalError {
    EvalError::not_computable("the last digits of the result depend on the engine's processor")
}

/// Raises to a power. Engines reach a whole power by squaring, and round at each step.
fn pow(base: f64, power: f64) -> EvalResult<f64> {
    let nearest = libm::pow(base, power);
    let is_special =
        !base.is_normal() || base.abs() == 1.0 || power.is_infinite() || nearest.is_nan();
    if is_special || (power * base.abs().log2()).abs() > 1100.0 {
        return Ok(nearest);
    }
    let magnitude = if power.abs() == 0.5 {
        base.sqrt()
    } else if power.fract() == 0.0 {
        let exponent = power.abs() as u64;
        let squares = std::iter::successors(Some(base), |square| Some(square * square));
        (0..64)
            .zip(squares)
            .filter(|(bit, _)| exponent >> bit & 1 == 1)
            .map(|(_, square)| square)
            .product()
    } else {
        return Err(inexact());
    };
    let result = if power < 0.0 { magnitude.recip() } else { magnitude };
    let overflows = power > 0.0 && result.is_infinite();
    if overflows || magnitude.is_normal() && result.is_normal() {
        Ok(result)
    } else {
        Err(inexact())
    }
}

/// Parses an integer. Past base 36, the capitals are digits of their own.
fn parseint(call: &Call) -> EvalResult {
    let (text, base) = (call.string(0)?, call.integer(1)?);
    if !(2..=62).contains(&base) {
        return Err(EvalError::invalid("`base` must be from 2 to 62"));
    }
    let digit = |character: char| {
        let shift = if base > 36 && character.is_ascii_uppercase() { 26 } else { 0 };
        character.to_digit(36).map(|digit| digit as u8 + shift)
    };
    let digits: Option<Vec<u8>> =
        text.strip_prefix(['-', '+']).unwrap_or(text).chars().map(digit).collect();
    let malformed = || EvalError::invalid(format!("this is not a whole number in base {base}"));
    let digits = digits.filter(|all| !all.is_empty()).ok_or_else(malformed)?;
    if digits.len() > MAX_PARSED_DIGITS {
        return Err(EvalError::limit(format!(
            "this number has more than {MAX_PARSED_DIGITS} digits"
        )));
    }
    let sign = if text.starts_with('-') { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
    let integer = BigInt::from_radix_be(sign, &digits, base as u32).ok_or_else(malformed)?;
    Ok(Number::from_integer(integer).ok_or(NumberError::TooLong)?.into())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn whole_numbers_are_exact() {
        examples::tofu(
            r#"
            [abs(-1.5), ceil(-1.5), floor(-1.5), signum(-9), max(1, "2"), min(1, 2)] => [1.5,-1,-2,-1,2,1]
            signum(0.5) => error
            max() => error
            parseint("-ff", 16) => -255
            parseint("aA", 62) => 656
            parseint("123456789012345678901234567890", 10) => 123456789012345678901234567890
            parseint("2", 2) => error
            parseint(1, 10) => error
            parseint("", 10) => error
            "#,
        );
    }

    #[test]
    fn powers_and_logarithms_round_as_in_the_engines() {
        examples::tofu(
            r#"
            [log(1000, 10), log(8, 2), log(243, 3)] => [2.9999999999999996,3,5]
            [pow(2, 64), pow(1.1, 30), pow(10, -5), pow(2, 0.5), pow(0, 0)] => [18446744073709550000,17.449402268886445,0.00001,1.4142135623730951,1]
            pow(-1, 0.5) => error
            log(-1, 2) => error
            pow(1e400, 1) => error
            pow(2, 0.3) => not computable
            "#,
        );
    }
}
