//! Timestamps and durations, in the spellings that engines read.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use time::{Date, Duration, OffsetDateTime, Time, UtcOffset};

use super::text::fixed_pattern;
use crate::eval::EvalError;

static RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(concat!(
        r"(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)T(?<hour>\d\d?):(?<minute>\d\d):(?<second>\d\d)",
        r"([.,](?<fraction>\d+))?(Z|(?<sign>[-+])(?<east>\d\d):(?<east_minute>\d\d))",
    ))
});
static YAML: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(concat!(
        r"(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)(((?<t>[Tt])|\x20+)",
        r"(?<hour>\d\d?):(?<minute>\d\d?):(?<second>\d\d?)([.,](?<fraction>\d+))?",
        r"(?<zone>Z|(?<sign>[-+])(?<east>\d\d):(?<east_minute>\d\d))?)?",
    ))
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub OffsetDateTime);

impl Timestamp {
    /// Parses RFC 3339. Unless `is_strict` is set, an hour may have one digit and a fraction may
    /// follow a comma.
    pub fn parse(text: &str, is_strict: bool) -> Result<Self, EvalError> {
        let is_allowed =
            |parts: &Captures| !is_strict || parts["hour"].len() == 2 && !text.contains(',');
        let timestamp = RFC_3339.captures(text).filter(is_allowed);
        let timestamp = timestamp.and_then(|parts| Self::from_parts(&parts));
        match timestamp {
            Some(read) if read.is_ok() || !is_strict => read,
            _ => Err(EvalError::invalid("this is not a timestamp such as 2024-01-31T15:04:05Z")),
        }
    }

    /// Parses a YAML timestamp, which has a zone exactly if it has a `T`. Returns `None` for any
    /// other scalar.
    pub fn parse_yaml(text: &str) -> Option<Result<Self, EvalError>> {
        let parts = YAML.captures(text)?;
        (parts.name("t").is_some() == parts.name("zone").is_some()).then_some(())?;
        Self::from_parts(&parts)
    }

    /// Builds a timestamp from a pattern's groups. Returns `None` if there is no such day or time.
    fn from_parts(parts: &Captures) -> Option<Result<Self, EvalError>> {
        let text = |name| parts.name(name).map_or("0", |part| part.as_str());
        let field = |name| text(name).parse::<u8>().ok();
        let month = field("month")?.try_into().ok()?;
        let date =
            Date::from_calendar_date(text("year").parse().ok()?, month, field("day")?).ok()?;
        let nanos = format!("{:0<9.9}", text("fraction")).parse().ok()?;
        let time =
            Time::from_hms_nano(field("hour")?, field("minute")?, field("second")?, nanos).ok()?;
        let (hours, minutes) = (i32::from(field("east")?), i32::from(field("east_minute")?));
        if hours > 23 || minutes > 59 {
            return Some(Err(EvalError::not_computable("the timestamp's zone is out of range")));
        }
        let sign = if text("sign") == "-" { -1 } else { 1 };
        let offset = UtcOffset::from_whole_seconds(sign * (hours * 60 + minutes) * 60).ok()?;
        Some(Ok(Self(OffsetDateTime::new_in_offset(date, time, offset))))
    }

    /// Writes the offset from UTC, as in `+01:00`.
    pub fn offset(self, separator: &str) -> String {
        let minutes = self.0.offset().whole_minutes();
        let sign = if minutes < 0 { '-' } else { '+' };
        format!("{sign}{:02}{separator}{:02}", minutes.abs() / 60, minutes.abs() % 60)
    }

    pub fn zone(self) -> String {
        if self.0.offset().is_utc() { "Z".to_owned() } else { self.offset(":") }
    }
}

/// Writes RFC 3339, without the fraction of a second.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = (self.0.year(), u8::from(self.0.month()), self.0.day());
        let (hour, minute, second) = self.0.to_hms();
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{}", self.zone())
    }
}

/// Parses a duration such as `-1h30m` or `1.5s`, which has to fit in 64 bits of nanoseconds.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_i128;
    loop {
        let (amount, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        total += nanoseconds(amount, unit)?;
        rest = tail;
        if rest.is_empty() {
            let signed = if text.starts_with('-') { -total } else { total };
            return signed.try_into().ok().map(Duration::nanoseconds);
        }
    }
}

fn nanoseconds(amount: &str, unit: &str) -> Option<i128> {
    let unit: u64 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
        return None;
    }
    let whole = format!("0{whole}").parse::<u64>().ok()?.checked_mul(unit)?;
    // Engines scale the fraction in machine floats, and drop the digits that overflow.
    let (mut digits, mut scale) = (0_i64, 1.0);
    for digit in fraction.bytes().map(|byte| i64::from(byte - b'0')) {
        let Some(longer) = digits.checked_mul(10).and_then(|tens| tens.checked_add(digit)) else {
            break;
        };
        (digits, scale) = (longer, scale * 10.0);
    }
    Some(i128::from(whole) + (digits as f64 * (unit as f64 / scale)) as i128)
}
