//! Writes null, a list or a map as HCL, for a template that interpolates one.

use tfprobe_model::{Value, ValueKind};

use super::key_order::KeyOrders;

/// Returns a string as it is, and any other value as the text of an expression.
pub(super) fn as_text(part: Value, orders: &KeyOrders) -> Value {
    if part.as_str().is_some() {
        return part;
    }
    let mut text = String::new();
    write_expression(&part, orders, 0, &mut text);
    Value::from(text).marked(part.deep_marks())
}

/// Writes one item or entry to a line. The layout counts in the digests that evidence documents
/// store, so it must not change.
fn write_expression(value: &Value, orders: &KeyOrders, depth: usize, out: &mut String) {
    let (brackets, parts): (_, Vec<_>) = match value.kind() {
        // Such a string is meant for an engine to expand, so it is written as it is.
        ValueKind::String(text) if has_template_sequence(text) => {
            return out.extend(["\"", text, "\""]);
        }
        ValueKind::String(text) => return out.push_str(&quoted(text)),
        ValueKind::List(all) | ValueKind::Set(all) | ValueKind::Tuple(all) => {
            (['[', ']'], all.iter().map(|item| (None, item)).collect())
        }
        ValueKind::Map(_) | ValueKind::Object(_) => {
            let entries = orders.entries(value).into_iter();
            (['{', '}'], entries.map(|(key, entry)| (Some(key), entry)).collect())
        }
        _ => return out.push_str(&value.to_string()),
    };
    let new_line = |depth| format!("\n{}", "  ".repeat(depth));
    out.push(brackets[0]);
    for (position, (key, part)) in parts.iter().enumerate() {
        if position > 0 && key.is_none() {
            out.push(',');
        }
        out.push_str(&new_line(depth + 1));
        if let Some(key) = key {
            out.push_str(&(quoted(key) + " = "));
        }
        write_expression(part, orders, depth + 1, out);
    }
    if !parts.is_empty() {
        out.push_str(&new_line(depth));
    }
    out.push(brackets[1]);
}

/// Whether the text has an unescaped `${` or `%{` with something after it.
fn has_template_sequence(text: &str) -> bool {
    let ends_in_single = |before: &str, sign: char| {
        before.strip_suffix(sign).is_some_and(|earlier| !earlier.ends_with(sign))
    };
    text.match_indices('{').any(|(at, _)| {
        at + 1 < text.len()
            && (ends_in_single(&text[..at], '$') || ends_in_single(&text[..at], '%'))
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
