//! The order of a set's members, which shows wherever a set becomes a list.

use std::fmt::Write;

use super::{Number, Value, ValueKind};

/// A member's place in the order of a set. Known members come first, then unknown ones, then null.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bool(bool),
    Number(Number),
    /// A string itself, or the text from which an engine hashes a collection.
    Text(String),
    Unknown,
    Null,
}

/// Returns the items in order and without repeats. An unknown may turn out as anything, so an item
/// that holds one repeats no other.
pub(super) fn members(items: Vec<Value>) -> Vec<Value> {
    let mut ranked: Vec<_> = items.into_iter().map(|item| (rank(&item), item)).collect();
    ranked.sort_by(|a, b| a.0.cmp(&b.0));
    let mut members = Vec::<Value>::new();
    for run in ranked.chunk_by(|a, b| a.0 == b.0) {
        let start = members.len();
        for (_, item) in run {
            if item.has_unknown()
                || !members[start..].iter().any(|member| member.has_same_content(item))
            {
                members.push(item.clone());
            }
        }
    }
    members
}

fn rank(value: &Value) -> Rank {
    match value.kind() {
        ValueKind::Null(_) => Rank::Null,
        ValueKind::Unknown(_) => Rank::Unknown,
        ValueKind::Bool(flag) => Rank::Bool(*flag),
        ValueKind::Number(number) => Rank::Number(number.clone()),
        ValueKind::String(text) => Rank::Text(text.to_string()),
        _ => {
            let mut text = String::new();
            write_hashed(value, &mut text);
            Rank::Text(text)
        }
    }
}

fn write_hashed(value: &Value, out: &mut String) {
    let brackets = match value.kind() {
        ValueKind::Null(_) => return out.push('~'),
        ValueKind::Unknown(_) => return out.push('?'),
        ValueKind::Bool(flag) => return out.push(if *flag { 'T' } else { 'F' }),
        ValueKind::Number(number) => return out.push_str(&number.to_general(Some(10))),
        ValueKind::String(text) => return write_quoted(text, out),
        ValueKind::List(_) | ValueKind::Set(_) => ['[', ']'],
        ValueKind::Map(_) => ['{', '}'],
        ValueKind::Tuple(_) | ValueKind::Object(_) => ['<', '>'],
    };
    out.push(brackets[0]);
    for (step, element) in value.children() {
        if let (ValueKind::Map(_), crate::PathStep::Key(key)) = (value.kind(), step) {
            write_quoted(&key, out);
            out.push(':');
        }
        write_hashed(element, out);
        out.push(';');
    }
    out.push(brackets[1]);
}

/// Quotes a string as Go does.
fn write_quoted(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        let named = "\u{7}\u{8}\u{c}\n\r\t\u{b}\"\\".chars().zip("abfnrtv\"\\".chars());
        let _ = match named.into_iter().find(|(raw, _)| *raw == c) {
            Some((_, letter)) => write!(out, "\\{letter}"),
            None if c.is_ascii_control() => write!(out, "\\x{:02x}", u32::from(c)),
            None if c.is_control() || c != ' ' && c.is_whitespace() => {
                write!(out, "\\u{:04x}", u32::from(c))
            }
            None => out.write_char(c),
        };
    }
    out.push('"');
}

#[cfg(test)]
mod tests {
    use crate::{Type, Value};

    fn set(json: &str) -> String {
        let items = Value::parse_json(json).unwrap().items().unwrap().to_vec();
        Value::set(Type::Dynamic, items).to_string()
    }

    #[test]
    fn members_come_in_the_engines_order_and_once_each() {
        assert_eq!(set("[10, 9, 10.0]"), "[9,10]");
        assert_eq!(set(r#"[null, "9", "10", null]"#), r#"["10","9",null]"#);
        assert_eq!(set("[true, false]"), "[false,true]");
        // Inside a collection, a number is ordered by its text.
        assert_eq!(set(r#"[{"p":80}, {"p":443}]"#), r#"[{"p":443},{"p":80}]"#);
        assert_eq!(set("[[12345678901], [12345678902]]"), "[[12345678901],[12345678902]]");
    }

    #[test]
    fn unknown_members_are_all_kept() {
        let set = Value::set(Type::String, vec![Value::unknown(Type::String); 2]);
        assert_eq!(set.items().unwrap().len(), 2);
    }
}
