//! Numbers as engines compute them: binary floating point, with 512 bits for one that was written
//! in decimal, 64 for one that was counted, and 53 for one that came from a machine float.

mod text;

use std::cmp::Ordering;

use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Pow, Signed, ToPrimitive, Zero};

pub use text::NumberError;

const PARSED_BITS: u32 = 512;
/// The most digits that a number may have. Engines go further, but writing out such a number takes
/// them minutes.
const MAX_DIGITS: u64 = 10_000;

#[derive(Clone, Debug)]
pub struct Number {
    magnitude: Magnitude,
    /// Zero has a sign too, which shows when it becomes a string.
    is_negative: bool,
    /// The number of bits to which a result is rounded.
    precision: u32,
}

#[derive(Clone, Debug)]
enum Magnitude {
    Small(u64),
    /// A fraction, or a whole number that is not small.
    Large(Arc<BigRational>),
    Infinite,
}

fn power(base: u32, exponent: i64) -> BigRational {
    let magnitude = BigRational::from(Pow::pow(BigInt::from(base), exponent.unsigned_abs()));
    if exponent < 0 { magnitude.recip() } else { magnitude }
}

/// Returns the `e` for which a positive number is at least `2^e` and less than `2^(e+1)`.
fn binary_exponent(positive: &BigRational) -> i64 {
    let guess = positive.numer().bits() as i64 - positive.denom().bits() as i64;
    if *positive >= power(2, guess) { guess } else { guess - 1 }
}

/// Returns the nearest whole number, and the even one at a tie.
fn nearest(positive: &BigRational) -> BigInt {
    let (whole, rest) = (positive.numer() / positive.denom(), positive.numer() % positive.denom());
    let goes_up = (rest * 2_u8).cmp(positive.denom()).then(whole.bit(0).cmp(&false)).is_gt();
    whole + u8::from(goes_up)
}

impl Number {
    pub fn infinity(is_negative: bool) -> Self {
        Self { magnitude: Magnitude::Infinite, is_negative, precision: 53 }
    }

    /// Converts a machine float. Returns `None` for NaN.
    pub fn from_f64(float: f64) -> Option<Self> {
        if float.is_infinite() {
            return Some(Self::infinity(float < 0.0));
        }
        Self::rounded(&BigRational::from_float(float)?, float.is_sign_negative(), 53)
    }

    /// Converts an integer with as many bits as it takes. Returns `None` past the limit on digits.
    pub fn from_integer(integer: BigInt) -> Option<Self> {
        let precision = integer.bits().max(64).try_into().ok()?;
        Self::rounded(&integer.into(), false, precision)
    }

    /// Rounds an exact value to `precision` bits. Returns `None` past the limit on digits.
    fn rounded(exact: &BigRational, zero_is_negative: bool, precision: u32) -> Option<Self> {
        if exact.is_zero() {
            let is_negative = zero_is_negative;
            return Some(Self { magnitude: Magnitude::Small(0), is_negative, precision });
        }
        let mut magnitude = exact.abs();
        if !magnitude.is_integer() || magnitude.numer().bits() > precision.into() {
            let exponent = binary_exponent(&magnitude);
            (exponent.unsigned_abs() <= MAX_DIGITS * 10 / 3).then_some(())?;
            let unit = power(2, exponent + 1 - i64::from(precision));
            magnitude = unit.clone() * nearest(&(magnitude / unit));
        }
        let small = if magnitude.is_integer() { magnitude.numer().to_u64() } else { None };
        let magnitude = small.map_or_else(|| Magnitude::Large(magnitude.into()), Magnitude::Small);
        Some(Self { magnitude, is_negative: exact.is_negative(), precision })
    }

    /// Returns the exact value, or `None` for an infinity.
    pub fn to_rational(&self) -> Option<BigRational> {
        let magnitude = match &self.magnitude {
            Magnitude::Small(whole) => BigInt::from(*whole).into(),
            Magnitude::Large(other) => BigRational::clone(other),
            Magnitude::Infinite => return None,
        };
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// Returns the number as an integer, or `None` if it is not whole.
    pub fn to_integer(&self) -> Option<BigInt> {
        self.to_rational().filter(BigRational::is_integer).map(|exact| exact.to_integer())
    }

    fn to_small(&self) -> Option<i128> {
        let Magnitude::Small(whole) = self.magnitude else { return None };
        Some(if self.is_negative { -i128::from(whole) } else { whole.into() })
    }

    pub fn to_i64(&self) -> Option<i64> {
        self.to_small()?.try_into().ok()
    }

    pub fn to_usize(&self) -> Option<usize> {
        self.to_small()?.try_into().ok()
    }

    /// Returns the nearest machine float.
    pub fn to_f64(&self) -> f64 {
        let magnitude =
            self.abs().to_rational().and_then(|exact| exact.to_f64()).unwrap_or(f64::INFINITY);
        if self.is_negative { -magnitude } else { magnitude }
    }

    pub fn is_integer(&self) -> bool {
        match &self.magnitude {
            Magnitude::Small(_) => true,
            Magnitude::Large(other) => other.is_integer(),
            Magnitude::Infinite => false,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.magnitude, Magnitude::Small(0))
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.magnitude, Magnitude::Infinite)
    }

    /// Whether the sign is negative, as it also is for negative zero.
    pub fn is_sign_negative(&self) -> bool {
        self.is_negative
    }

    pub fn negated(&self) -> Self {
        Self { is_negative: !self.is_negative, ..self.clone() }
    }

    pub fn abs(&self) -> Self {
        Self { is_negative: false, ..self.clone() }
    }

    /// Adds two numbers. Like the other operations, this gives `None` where there is no answer, as
    /// for `0 / 0`, or where the answer is past the limit on digits.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        let precision = self.precision.max(other.precision);
        match (self.to_rational(), other.to_rational()) {
            (Some(a), Some(b)) => {
                Self::rounded(&(a + b), self.is_negative && other.is_negative, precision)
            }
            (None, None) if self.is_negative != other.is_negative => None,
            (None, _) => Some(self.clone()),
            (_, None) => Some(other.clone()),
        }
    }

    pub fn checked_sub(&self, other: &Self) -> Option<Self> {
        self.checked_add(&other.negated())
    }

    /// Multiplies two numbers. A product gains the precision that it needs, up to 512 bits.
    pub fn checked_mul(&self, other: &Self) -> Option<Self> {
        let is_negative = self.is_negative != other.is_negative;
        let Some((a, b)) = self.to_rational().zip(other.to_rational()) else {
            return (!self.is_zero() && !other.is_zero()).then(|| Self::infinity(is_negative));
        };
        let product = Self::rounded(&(a * b), is_negative, PARSED_BITS)?;
        let digits = product.to_rational()?.numer().clone();
        let needed = (digits.bits() - digits.trailing_zeros().unwrap_or(0)) as u32;
        Some(Self { precision: needed.max(self.precision).max(other.precision), ..product })
    }

    pub fn checked_div(&self, other: &Self) -> Option<Self> {
        let is_negative = self.is_negative != other.is_negative;
        let precision = self.precision.max(other.precision);
        match (self.to_rational(), other.to_rational()) {
            (None, None) => None,
            (Some(_), None) => Self::rounded(&BigRational::zero(), is_negative, precision),
            (Some(a), Some(b)) if !b.is_zero() => Self::rounded(&(a / b), is_negative, precision),
            _ => (!self.is_zero()).then(|| Self::infinity(is_negative)),
        }
    }

    /// Returns the remainder, which has the sign of `self`. Engines leave `x % 0` as `x`.
    pub fn checked_rem(&self, other: &Self) -> Option<Self> {
        if other.is_zero() {
            return Some(self.clone());
        }
        let round =
            |exact: BigRational| Self::rounded(&exact, false, self.precision)?.to_rational();
        let times = round(self.checked_div(other)?.to_rational()?.trunc())?;
        let taken = round(times * other.to_rational()?)?;
        Self::rounded(&(self.to_rational()? - taken), false, self.precision)
    }

    pub fn floor(&self) -> Self {
        self.to_whole(BigRational::floor)
    }

    pub fn ceil(&self) -> Self {
        self.to_whole(BigRational::ceil)
    }

    fn to_whole(&self, round: fn(&BigRational) -> BigRational) -> Self {
        let whole = self
            .to_rational()
            .and_then(|exact| Self::rounded(&round(&exact), false, self.precision));
        whole.unwrap_or_else(|| self.clone())
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self { is_negative: whole < 0, ..whole.unsigned_abs().into() }
    }
}

impl From<u64> for Number {
    fn from(whole: u64) -> Self {
        Self { magnitude: Magnitude::Small(whole), is_negative: false, precision: 64 }
    }
}

impl From<usize> for Number {
    fn from(whole: usize) -> Self {
        (whole as u64).into()
    }
}

impl Number {
    /// Compares the exact values, as `<` and `>` do.
    pub fn cmp_exactly(&self, other: &Self) -> Ordering {
        if let Some((a, b)) = self.to_small().zip(other.to_small()) {
            return a.cmp(&b);
        }
        let side = |number: &Self| {
            i8::from(number.is_infinite()) * if number.is_negative { -1 } else { 1 }
        };
        side(self).cmp(&side(other)).then_with(|| self.to_rational().cmp(&other.to_rational()))
    }
}

/// Two fractions are equal if they are written alike, whatever their precision.
impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = self.cmp_exactly(other);
        let may_be_written_alike = order.is_ne()
            && self.precision != other.precision
            && !self.is_integer()
            && !other.is_integer();
        if may_be_written_alike && self.to_string() == other.to_string() {
            Ordering::Equal
        } else {
            order
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

#[cfg(test)]
mod tests {
    use super::*;

    fn n(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn a_number_is_written_with_the_fewest_digits_that_read_back() {
        for text in ["0", "-0", "0.1", "-12.5", "100000000000000000001", "0.00001", "1000"] {
            assert_eq!(n(text).to_string(), text);
        }
        assert_eq!(n("1.50e3").to_string(), "1500");
        assert_eq!(Number::from_f64(0.1).unwrap().to_string(), "0.1");
        assert_eq!(n("1000000").to_general(None), "1e+06");
        assert_eq!(n("12345678901").to_general(Some(10)), "1.23456789e+10");
        assert_eq!(n("443").to_general(Some(10)), "443");
        assert_eq!(n("80").to_general(Some(10)), "80");
    }

    #[test]
    fn precision_depends_on_where_the_operands_came_from() {
        assert!(n("1").checked_div(&n("3")).unwrap().to_string().len() > 150);
        let counted = Number::from(1_i64).checked_div(&3_i64.into()).unwrap();
        assert_eq!(counted.to_string(), "0.33333333333333333334");
        assert_eq!(Number::from_f64(0.1).unwrap(), n("0.1"));
        assert_ne!(n("100000000000000000001"), n("100000000000000000002"));
    }

    #[test]
    fn zero_and_infinity_behave_as_in_the_engines() {
        assert_eq!(n("0").checked_mul(&n("-1")).unwrap().to_string(), "-0");
        assert_eq!(n("-1").checked_div(&n("0")).unwrap().to_string(), "-Inf");
        assert_eq!(n("0").checked_div(&n("0")), None);
        assert_eq!(n("-7").checked_rem(&n("3")), Some(n("-1")));
    }

    #[test]
    fn malformed_and_endless_numbers_are_refused() {
        for text in ["", " 5", "1e", "0x10", "--1", "1_000", ".", "-+1"] {
            assert_eq!(text.parse::<Number>(), Err(NumberError::Malformed), "{text}");
        }
        assert_eq!("1e999999999".parse::<Number>(), Err(NumberError::TooLong));
    }
}
