//! Joining the parts of a string template.

use tfprobe_model::{Refinements, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::{Environment, EvalError, EvalResult};

/// Engines remember no more than this many bytes of how an unknown string starts.
const LONGEST_PREFIX: usize = 128;

fn as_text(part: &Value) -> EvalResult {
    let text = match part.is_null() {
        true => Err(EvalError::invalid("a string is required, not null")),
        false => part.convert(&Type::String).map_err(EvalError::from),
    };
    text.map_err(|error| error.context("in a template").standing_in(Value::unknown(Type::String)))
}

fn append(text: &mut String, part: &Value, environment: &Environment) -> EvalResult<()> {
    let part = part.as_str().unwrap_or_default();
    environment.check_size(text.len() + part.len())?;
    environment.spend(part.len() / 64)?;
    text.push_str(part);
    Ok(())
}

pub(super) fn join(parts: &[Value], environment: &Environment) -> EvalResult {
    let (mut text, mut is_known) = (String::new(), true);
    let marks = parts.iter().filter(|part| !part.is_null()).map(Value::marks).collect();
    for part in parts {
        // Engines do not ask whether an unknown part could be a string.
        if part.is_unknown() {
            is_known = false;
            continue;
        }
        let part = as_text(part).map_err(|error| match parts.iter().any(Value::is_unknown) {
            true => error.standing_in(Value::unknown(Type::String).marked(marks)),
            false => error.standing_in(Value::string(&text).marked(marks)),
        })?;
        if is_known {
            append(&mut text, &part, environment)?;
        }
    }
    let joined = match is_known {
        true => text.into(),
        false => {
            environment.unknown(Type::String, Refinements::starting_with(stable_prefix(&text)))
        }
    };
    Ok(joined.marked(marks))
}

/// Returns the part of the text that stays as it is whatever follows. An accent that follows may
/// combine with the last character, unless that is punctuation.
pub(crate) fn stable_prefix(text: &str) -> String {
    let normal = Value::string(&text[..text.floor_char_boundary(LONGEST_PREFIX)]);
    let text = normal.as_str().unwrap_or_default();
    let is_inert = |last: &str| {
        let mut bytes = last.bytes();
        bytes.all(|byte| {
            byte.is_ascii_punctuation() && !b"<=>`".contains(&byte) || b" \t".contains(&byte)
        })
    };
    let last = text.grapheme_indices(true).next_back().filter(|(_, last)| !is_inert(last));
    text[..last.map_or(text.len(), |(at, _)| at)].to_owned()
}

/// Evaluates `%{for}`, whose operand is the tuple of what each turn gave.
pub(super) fn join_items(items: &Value, environment: &Environment) -> EvalResult {
    let Some(parts) = items.items() else { return Ok(Value::unknown(Type::String)) };
    let mut text = String::new();
    for part in parts {
        let part = as_text(part)?;
        if part.is_unknown() {
            return Ok(Value::unknown(Type::String).marked(items.marks()));
        }
        append(&mut text, &part, environment)?;
    }
    Ok(Value::from(text).marked(items.deep_marks()))
}
