//! Numbers to and from decimal text.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigInt;
use num_traits::{One, Signed};

use super::{MAX_DIGITS, Magnitude, Number, PARSED_BITS, binary_exponent, nearest, power};

impl Number {
    /// Returns the magnitude as digits, without zeros at the end, and the place of the point:
    /// `("25", 1)` is 2.5, and zero has no digits. Unless `significant` says how many digits, there
    /// are the fewest that read back as this number.
    pub fn decimal_digits(&self, significant: Option<usize>) -> (String, i64) {
        let trimmed = |digits: String, scale: i64| {
            (digits.trim_end_matches('0').to_owned(), digits.len() as i64 - scale)
        };
        let exact = match (&self.magnitude, significant) {
            (Magnitude::Small(0) | Magnitude::Infinite, _) => return (String::new(), 0),
            (Magnitude::Small(whole), None) if self.precision >= 64 => {
                return trimmed(whole.to_string(), 0);
            }
            _ => self.abs().to_rational().unwrap_or_default(),
        };
        let exponent = binary_exponent(&exact);
        let guess = (exponent as f64 * std::f64::consts::LOG10_2).floor() as i64 + 1;
        let point = if exact >= power(10, guess) { guess + 1 } else { guess };
        let with = |count: usize| {
            let scale = count as i64 - point;
            (nearest(&(&exact * power(10, scale))), scale)
        };
        let unit = power(2, exponent + 1 - i64::from(self.precision));
        let reads_back = |count: usize| {
            let (digits, scale) = with(count);
            let error = (power(10, -scale) * digits - &exact).abs() * BigInt::from(2) / &unit;
            error < One::one() || error.is_one() && !(&exact / &unit).to_integer().bit(0)
        };
        let fewest = || {
            let counts = Vec::from_iter(1..self.precision as usize / 3 + 3);
            counts.partition_point(|count| !reads_back(*count)) + 1
        };
        let (digits, scale) = with(significant.unwrap_or_else(fewest).max(1));
        trimmed(digits.to_string(), scale)
    }

    /// Writes the number as the format verb `%g` does, with an exponent if it is very small or
    /// large.
    pub fn to_general(&self, significant: Option<usize>) -> String {
        let (digits, point) = self.decimal_digits(significant);
        let widest = match significant.map(|count| count.max(1) as i64) {
            Some(count) if count > digits.len() as i64 && digits.len() as i64 >= point => {
                digits.len() as i64
            }
            Some(count) => count,
            None => 6,
        };
        let exponent = point - 1;
        if digits.is_empty() || (-4..widest).contains(&exponent) {
            return self.positional(&digits, point);
        }
        let sign = if exponent < 0 { '-' } else { '+' };
        format!("{}e{sign}{:02}", self.positional(&digits, 1), exponent.abs())
    }

    fn positional(&self, digits: &str, point: i64) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        let zeros = |count: i64| "0".repeat(count as usize);
        match point {
            _ if self.is_infinite() => if self.is_negative { "-Inf" } else { "+Inf" }.to_owned(),
            _ if digits.is_empty() => format!("{sign}0"),
            ..=0 => format!("{sign}0.{}{digits}", zeros(-point)),
            _ => match digits.split_at_checked(point as usize) {
                Some((whole, fraction)) if !fraction.is_empty() => {
                    format!("{sign}{whole}.{fraction}")
                }
                _ => format!("{sign}{digits}{}", zeros(point - digits.len() as i64)),
            },
        }
    }
}

/// Writes the number as a conversion to a string does, which is never with an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, point) = self.decimal_digits(None);
        f.write_str(&self.positional(&digits, point))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("this is not a number")]
    Malformed,
    #[error("this number is past the limit of {MAX_DIGITS} digits")]
    TooLong,
}

/// Reads a number as a conversion from a string does. `1e3`, `+5`, `.5`, `1p4` and `Inf` are all
/// valid.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let is_negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Self::infinity(is_negative));
        }
        let (mantissa, exponent) =
            unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let exponent: i64 = exponent.parse().map_err(|_| NumberError::Malformed)?;
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::Malformed);
        }
        if let Ok(small) = unsigned.parse() {
            return Ok(Self {
                magnitude: Magnitude::Small(small),
                is_negative,
                precision: PARSED_BITS,
            });
        }
        if digits.len() as u64 > MAX_DIGITS || exponent.unsigned_abs() > MAX_DIGITS {
            return Err(NumberError::TooLong);
        }
        let base = if unsigned.contains(['p', 'P']) { 2 } else { 10 };
        let digits: BigInt = digits.parse().map_err(|_| NumberError::Malformed)?;
        let exact = power(base, exponent) * power(10, -(fraction.len() as i64)) * digits;
        Self::rounded(&if is_negative { -exact } else { exact }, is_negative, PARSED_BITS)
            .ok_or(NumberError::TooLong)
    }
}
