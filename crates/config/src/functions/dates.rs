//! Functions on timestamps.

use tfprobe_model::{Feature, Type};

use super::text::on_strings;
use super::timestamp::{Timestamp, parse_duration};
use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "formatdate",
            ["format", "time"].map(Parameter::string),
            Type::String,
            formatdate,
        ),
        Function::new(
            "timeadd",
            ["timestamp", "duration"].map(Parameter::string),
            Type::String,
            timeadd,
        )
        .may_be_null(),
        on_strings("timecmp", ["timestamp_a", "timestamp_b"], Type::Number, |[a, b]| {
            Ok(Timestamp::parse(a, false)?.cmp(&Timestamp::parse(b, false)?) as i64)
        }),
        Function::new("timestamp", [], Type::String, |call| Ok(call.unknown())),
        Function::new("plantimestamp", [], Type::String, |_| {
            Err(EvalError::not_computable("it is the time at which the engine made the plan"))
        })
        .needs(Feature::PlanTimestamp),
    ]
}

fn timestamp(call: &Call, position: usize) -> EvalResult<Timestamp> {
    Timestamp::parse(call.string(position)?, call.environment.has(Feature::StrictTimestamps))
}

fn timeadd(call: &Call) -> EvalResult {
    let duration = parse_duration(call.string(1)?);
    let duration =
        duration.ok_or_else(|| EvalError::invalid("this is not a duration such as 1h30m"))?;
    let sum = timestamp(call, 0)?
        .0
        .checked_add(duration)
        .filter(|time| (0..=9999).contains(&time.year()));
    let sum = sum.ok_or_else(|| EvalError::not_computable("the year is not from 0 to 9999"))?;
    Ok(Timestamp(sum).to_string().into())
}

/// Formats a timestamp. In the format, a run of one letter is a field, and text in single quotes is
/// copied.
fn formatdate(call: &Call) -> EvalResult {
    let (mut rest, time) = (call.string(0)?, timestamp(call, 1)?);
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        let length = if first.is_ascii_alphabetic() {
            let length = rest.find(|c| c != first).unwrap_or(rest.len());
            let unknown =
                || EvalError::invalid(format!("`{}` is no field of a date", &rest[..length]));
            text += &field(&rest[..length], time).ok_or_else(unknown)?;
            length
        } else if rest.starts_with("''") {
            text.push('\'');
            2
        } else if first == '\'' {
            let length =
                quoted_length(rest).ok_or_else(|| EvalError::invalid("a `'` is not closed"))?;
            text += &rest[1..length - 1].replace("''", "'");
            length
        } else {
            text.push(first);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    Ok(text.into())
}

/// Returns the length of a quoted text, with both quotes. A doubled quote closes the text only if
/// it ends the format.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = 1;
    loop {
        length += text[length..].find('\'')? + 1;
        match &text[length..] {
            "'" => return Some(text.len()),
            rest if rest.starts_with('\'') => length += 1,
            _ => return Some(length),
        }
    }
}

fn field(letters: &str, timestamp: Timestamp) -> Option<String> {
    let time = timestamp.0;
    let number = |number: u8| format!("{number:0width$}", width = letters.len());
    let is_morning = time.hour() < 12;
    Some(match letters {
        "YYYY" => format!("{:04}", time.year()),
        "YY" => format!("{:02}", time.year() % 100),
        "MMMM" => time.month().to_string(),
        "MMM" => format!("{:.3}", time.month().to_string()),
        "MM" | "M" => number(time.month().into()),
        "DD" | "D" => number(time.day()),
        "EEEE" => time.weekday().to_string(),
        "EEE" => format!("{:.3}", time.weekday().to_string()),
        "hh" | "h" => number(time.hour()),
        "HH" | "H" => number((time.hour() + 11) % 12 + 1),
        "AA" => if is_morning { "AM" } else { "PM" }.to_owned(),
        "aa" => if is_morning { "am" } else { "pm" }.to_owned(),
        "mm" | "m" => number(time.minute()),
        "ss" | "s" => number(time.second()),
        "ZZZZZ" => timestamp.offset(":"),
        "ZZZ" if time.offset().is_utc() => "UTC".to_owned(),
        "ZZZZ" | "ZZZ" => timestamp.offset(""),
        "Z" => timestamp.zone(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn dates_are_formatted() {
        examples::tofu(
            r#"
            formatdate("EEE, DD MMM YYYY hh:mm:ss ZZZ", "2024-02-09T03:04:05Z") => "Fri, 09 Feb 2024 03:04:05 UTC"
            formatdate("EEEE MMMM D YY H'o''clock'aa ZZZZZ", "2024-02-29T00:04:05-00:30") => "Thursday February 29 24 12o'clockam -00:30"
            formatdate("YYY", "2024-02-09T03:04:05Z") => error
            formatdate("'a", "2024-02-09T03:04:05Z") => error
            formatdate("D", "2023-02-29T03:04:05Z") => error
            formatdate("h", "2024-02-09T3:04:05Z") => error
            "#,
        );
        examples::terraform("1.5.7", r#"formatdate("h", "2024-02-09T3:04:05Z") => "3""#);
    }

    #[test]
    fn times_are_added_and_compared() {
        examples::tofu(
            r#"
            timeadd("2024-02-28T23:00:00.5+01:00", "1h0.5s") => "2024-02-29T00:00:01+01:00"
            timeadd("2024-01-01T00:00:00Z", "-1.5h") => "2023-12-31T22:30:00Z"
            timeadd("2024-01-01T00:00:00Z", "0.3333333333333333333333h") => "2024-01-01T00:20:00Z"
            timeadd("2024-01-01T00:00:00Z", "1d") => error
            timeadd("2024-01-01T00:00:00Z", "2562048h") => error
            timecmp("2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z") => 0
            timecmp("2024-01-01T00:00:00Z", "2024-01-01T00:00:00.1Z") => -1
            timestamp() => unknown
            try(plantimestamp(), "") => not computable
            "#,
        );
    }
}
