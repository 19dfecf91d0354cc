//! `csvdecode`. Engines refuse stray quotes, which the usual CSV readers let through.

use std::collections::BTreeSet;

use tfprobe_model::{Type, Value};

use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    vec![Function::new("csvdecode", [Parameter::string("str")], Type::Dynamic, csvdecode)]
}

fn csvdecode(call: &Call) -> EvalResult {
    let text = call.string(0)?;
    let text = text.strip_suffix('\r').unwrap_or(text).replace("\r\n", "\n");
    let mut rest = text.as_str();
    let header =
        record(&mut rest)?.ok_or_else(|| EvalError::invalid("the CSV has no header line"))?;
    if BTreeSet::from_iter(&header).len() < header.len() {
        return Err(EvalError::invalid("two columns of the CSV have one name"));
    }
    let (mut rows, mut size) = (Vec::new(), 0);
    while let Some(fields) = record(&mut rest)? {
        if fields.len() != header.len() {
            let (row, found, wanted) = (rows.len() + 1, fields.len(), header.len());
            return Err(EvalError::invalid(format!(
                "row {row} of the CSV has {found} fields, not {wanted}"
            )));
        }
        let row = Value::object(header.iter().zip(fields.into_iter().map(Value::from)));
        size += row.size();
        call.environment.check_size(size)?;
        rows.push(row);
    }
    Ok(Value::list(Type::object(header.iter().map(|name| (name, Type::String))), rows))
}

/// Reads the fields of the next line that is not empty.
fn record(rest: &mut &str) -> EvalResult<Option<Vec<String>>> {
    *rest = rest.trim_start_matches('\n');
    if rest.is_empty() {
        return Ok(None);
    }
    let mut fields = Vec::new();
    loop {
        let misquoted = || EvalError::invalid("the CSV has a stray or unclosed quote");
        fields.push(field(rest).ok_or_else(misquoted)?);
        match rest.strip_prefix(',') {
            Some(after) => *rest = after,
            None if rest.is_empty() || rest.starts_with('\n') => return Ok(Some(fields)),
            None => return Err(misquoted()),
        }
    }
}

fn field(rest: &mut &str) -> Option<String> {
    let mut quoted_parts = Vec::new();
    while let Some(inside) = rest.strip_prefix('"') {
        let part;
        (part, *rest) = inside.split_once('"')?;
        quoted_parts.push(part);
    }
    if !quoted_parts.is_empty() {
        return Some(quoted_parts.join("\""));
    }
    let bare;
    (bare, *rest) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
    Some(bare.to_owned())
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn rows_become_objects() {
        examples::tofu(
            r#"
            csvdecode("a,b\r\n\n1,\"x,\"\"\r\ny\"\n") => [{"a":"1","b":"x,\"\ny"}]
            csvdecode("a") => []
            csvdecode("") => error
            csvdecode("a,a") => error
            csvdecode("a,b\n1") => error
            csvdecode("a\nx\"y") => error
            csvdecode("a\n\"x\"y") => error
            "#,
        );
    }
}
