//! The rules of evaluation that only [`Dialect::Scenario`](crate::Dialect) has.

use tfprobe_model::{Type, Value, ValueKind};

use super::{Environment, EvalError, EvalResult, apply};
use crate::syntax::{BinaryOperator, Operator};

/// Whether the first result of a conditional is the chosen one.
pub(super) fn chooses_first(condition: Value, environment: &Environment) -> EvalResult<bool> {
    if condition.is_unknown() {
        return Err(EvalError::not_computable("this choice is not known until the apply"));
    }
    let operands = [Ok(condition), Ok(true.into()), Ok(false.into())];
    Ok(apply(&Operator::Conditional, &operands, environment)?.as_bool() == Some(true))
}

/// `as_engines_do` applies the operator to some operands by the usual rules.
pub(super) fn operate(
    operator: &Operator,
    operands: &[EvalResult],
    environment: &Environment,
    as_engines_do: impl FnOnce(&[EvalResult]) -> EvalResult,
) -> EvalResult {
    use BinaryOperator::{Divide, Equal, Modulo, NotEqual};
    let is_zero = |value: &Value| value.as_number().is_some_and(|number| number.is_zero());
    // Only a planned value, in a `condition` check, can bring an unknown.
    let has_unknown = operands.iter().flatten().any(Value::has_unknown);
    let result = match (operator, operands) {
        (Operator::Binary(Equal | NotEqual), [Ok(_), Ok(_)]) if has_unknown => {
            Value::unknown(Type::Bool)
        }
        (Operator::Template, _) if has_unknown => as_engines_do(operands)?,
        (Operator::Binary(operator @ (Equal | NotEqual)), [Ok(a), Ok(b)]) => {
            environment.spend(a.size().min(b.size()) / 64)?;
            Value::from(a.has_same_content(b) == (*operator == Equal))
                .marked(a.deep_marks() | b.deep_marks())
        }
        (Operator::Binary(Divide | Modulo), [Ok(_), Ok(divisor)])
            if divisor.convert(&Type::Number).is_ok_and(|it| is_zero(&it)) =>
        {
            return Err(EvalError::invalid("this divides by zero"));
        }
        (Operator::Template, parts) => {
            as_engines_do(&Vec::from_iter(parts.iter().map(|part| part.clone().map(as_text))))?
        }
        (Operator::Call { name, .. }, _) => {
            let result = as_engines_do(operands)?;
            environment.spend(result.size() / 64)?;
            if result.has_unknown() && !has_unknown || has_infinity(&result) {
                let message = format!("`{name}` has no fixed, finite result, as a scenario needs");
                return Err(EvalError::not_computable(message));
            }
            result.in_key_order()
        }
        _ => as_engines_do(operands)?,
    };
    Ok(match result.as_number().filter(|number| number.is_zero()) {
        Some(zero) => Value::from(zero.abs()).marked(result.marks()),
        None => result,
    })
}

fn has_infinity(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.is_infinite())
        || value.children().any(|(_, part)| has_infinity(part))
}

fn as_text(part: Value) -> Value {
    if part.as_str().is_some() {
        return part;
    }
    let mut text = String::new();
    write_expression(&part, 0, &mut text);
    Value::from(text).marked(part.deep_marks())
}

/// One item or entry to a line. The layout counts in the digests that evidence documents store.
fn write_expression(value: &Value, depth: usize, out: &mut String) {
    let (brackets, parts): (_, Vec<_>) = match value.kind() {
        ValueKind::String(text) if has_template_sequence(text) => {
            return out.extend(["\"", text, "\""]);
        }
        ValueKind::String(text) => return out.push_str(&quoted(text)),
        ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
            (['[', ']'], all.iter().map(|item| (None, item)).collect())
        }
        ValueKind::Map(_) | ValueKind::Object(_) => {
            (['{', '}'], value.written_entries().map(|(key, it)| (Some(key), it)).collect())
        }
        _ => return out.push_str(&value.to_string()),
    };
    let new_line = |depth| format!("\n{}", "  ".repeat(depth));
    out.push(brackets[0]);
    for (position, (key, part)) in parts.iter().enumerate() {
        out.extend((position > 0 && key.is_none()).then_some(','));
        out.push_str(&new_line(depth + 1));
        out.extend(key.map(|key| quoted(key) + " = "));
        write_expression(part, depth + 1, out);
    }
    out.extend((!parts.is_empty()).then(|| new_line(depth)));
    out.push(brackets[1]);
}

/// Such a string is meant for an engine to expand, so it is written as it is.
fn has_template_sequence(text: &str) -> bool {
    ["$", "%"].iter().any(|sign| {
        let mut openers = text.match_indices('{').filter(|(at, _)| at + 1 < text.len());
        openers.any(|(at, _)| text[..at].strip_suffix(sign).is_some_and(|it| !it.ends_with(sign)))
    })
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        ..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped).replace("${", "$${").replace("%{", "%%{"))
}
