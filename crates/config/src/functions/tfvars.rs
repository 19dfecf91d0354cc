//! The functions of the built-in provider, which read and write values in the native syntax.

use tfprobe_model::{Feature, Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::templates::within;
use super::text::append;
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};
use crate::syntax::is_identifier;
use crate::{VariableFile, VariableFileError};

pub(super) fn functions() -> Vec<Function> {
    let value = || [Parameter::any("value").allow_unknown().allow_dynamic()];
    let functions = [
        Function::new(
            "provider::terraform::decode_tfvars",
            [Parameter::string("src")],
            Type::Dynamic,
            decode_tfvars,
        ),
        Function::new("provider::terraform::encode_tfvars", value(), Type::String, encode_tfvars),
        Function::new("provider::terraform::encode_expr", value(), Type::String, encode_expr),
    ];
    let typed = || [Parameter::any("value")];
    let tofus = [
        Function::new("provider::terraform::encode_tfvars", typed(), Type::String, encode_object),
        Function::new("provider::terraform::encode_expr", typed(), Type::String, |call| match call
            .has_unknown()
        {
            true => Err(EvalError::invalid("the value must be wholly known")),
            false => encode_expr(call),
        }),
    ];
    let tofus = tofus.map(|function| function.needs(Feature::TofuProviderFunctions));
    let others = functions.map(|function| function.needs(Feature::TerraformProviderFunctions));
    tofus.into_iter().chain(others).map(Function::may_be_null).collect()
}

fn decode_tfvars(call: &Call) -> EvalResult {
    let parsed = VariableFile::parse_for(".tfvars", call.string(0)?, call.environment);
    let file = parsed.map_err(|error| match error {
        VariableFileError::Syntax(error) => within(error.into()),
        VariableFileError::NotConstant { cause, .. } => within(cause),
        VariableFileError::Block { .. } => EvalError::invalid(error.to_string()),
    })?;
    Ok(Value::object(file.values().map(|(name, value)| (name, value.clone()))))
}

fn encode_object(call: &Call) -> EvalResult {
    match call.arguments[0].ty() {
        Type::Object(_) if call.has_unknown() => {
            Err(EvalError::not_computable("OpenTofu may refuse an object that is partly unknown"))
        }
        Type::Object(_) => encode_tfvars(call),
        _ => Err(EvalError::invalid("it takes an object")),
    }
}

fn encode_tfvars(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    let entries =
        call.arguments[0].entries().filter(|all| all.keys().all(|key| is_identifier(key)));
    let entries =
        entries.ok_or_else(|| EvalError::invalid("it takes an object whose keys are names"))?;
    let mut lines = Lines::default();
    for (name, value) in entries {
        lines.entry(name.clone(), value)?;
    }
    Ok(lines.laid_out(call.environment)?.into())
}

fn encode_expr(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }

    let mut lines = Lines::default();
    lines.value(&call.arguments[0])?;
    lines.end_line();
    Ok(lines.laid_out(call.environment)?.trim_end().into())
}

#[derive(Default)]
struct Line {
    key: Option<String>,
    text: String,
    /// How many more brackets the line opens than it closes.
    opened: isize,
}

#[derive(Default)]
struct Lines {
    done: Vec<Line>,
    current: Line,
}

impl Lines {
    fn write(&mut self, text: &str, opened: isize) {
        self.current.text += text;
        self.current.opened += opened;
    }

    fn end_line(&mut self) {
        self.done.push(std::mem::take(&mut self.current));
    }

    fn entry(&mut self, key: String, value: &Value) -> EvalResult<()> {
        self.current.key = Some(key);
        self.value(value).map(|()| self.end_line())
    }

    fn value(&mut self, value: &Value) -> EvalResult<()> {
        if let Some(items) = value.items() {
            self.write("[", 1);
            for (position, item) in items.iter().enumerate() {
                self.write(if position == 0 { "" } else { ", " }, 0);
                self.value(item)?;
            }
            self.write("]", -1);
        } else if let Some(entries) = value.entries().filter(|all| !all.is_empty()) {
            self.write("{", 1);
            self.end_line();
            for (key, item) in entries {
                self.entry(if is_identifier(key) { key.clone() } else { quoted(key)? }, item)?;
            }
            self.write("}", -1);
        } else {
            self.write(&value.as_str().map_or_else(|| Ok(value.to_string()), quoted)?, 0);
        }
        Ok(())
    }

    /// Lays the lines out as `fmt` does, with one level for each line with open brackets, and
    /// aligned equals signs.
    fn laid_out(&self, environment: &Environment) -> EvalResult<String> {
        let is_aligned = |line: &Line| line.key.is_some() && line.opened == 0;
        let width = |line: &Line| line.key.as_ref().map_or(0, |key| key.graphemes(true).count());
        let mut text = String::new();
        // The depth of brackets before each line that is still open.
        let (mut levels, mut depth) = (Vec::new(), 0);
        for group in self.done.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
            let widest = group.iter().map(width).max().unwrap_or(0);
            for line in group {
                levels.retain(|before| *before < depth + line.opened);
                text += &"  ".repeat(levels.len());
                levels.extend((line.opened > 0).then_some(depth));
                depth += line.opened;
                if let Some(key) = &line.key {
                    text += &format!("{key}{} = ", " ".repeat(widest - width(line)));
                }
                append(&mut text, &format!("{}\n", line.text), environment)?;
            }
        }
        Ok(text)
    }
}

fn quoted(text: &str) -> EvalResult<String> {
    let escaped = text.chars().map(|character| match character {
        '\n' | '\r' | '\t' | '"' | '\\' => Ok(character.escape_default().to_string()),
        _ if character.is_control() => Ok(format!("\\u{:04x}", u32::from(character))),
        _ if character.is_ascii() || character.is_alphanumeric() => Ok(character.to_string()),
        _ => Err(EvalError::not_computable("the string has a symbol that an engine may escape")),
    });
    let escaped = escaped.collect::<EvalResult<String>>()?;
    Ok(format!("\"{}\"", escaped.replace("${", "$${").replace("%{", "%%{")))
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn values_are_written_and_read() {
        examples::tofu(
            r#"
            provider::terraform::encode_tfvars({ a = 1, bcd = "$${x}\n", e = [{ f = 1 }, { "g h" = {} }] }) => "a   = 1\nbcd = \"$${x}\\n\"\ne = [{\n  f = 1\n  }, {\n  \"g h\" = {}\n}]\n"
            provider::terraform::encode_tfvars({ "a b" = 1 }) => error
            provider::terraform::encode_expr([1, null, {}]) => "[1, null, {}]"
            provider::terraform::decode_tfvars("a = 1 + 1\nb = [true]") => {"a":2,"b":[true]}
            provider::terraform::decode_tfvars("a = b") => error
            provider::terraform::decode_tfvars("a {}") => error
            "#,
        );
    }
}
