//! The command that `exec` or `exec_after` runs.

use std::fmt;

use tfprobe_system::error::Result;

use super::late::{LateExpression, LateNames, Observed};
use super::reader::Reader;

#[derive(Clone, Debug)]
pub enum CommandLine {
    Fixed(Vec<String>),
    /// Some of its words come from the state.
    Late(Box<LateExpression>),
}

impl CommandLine {
    pub(super) fn read(reader: &Reader, key: &str, may_use: &[Observed]) -> Result<Option<Self>> {
        if let Some(attribute) = reader.body.attribute(key)
            && LateExpression::is_needed_for(&attribute.value)
        {
            let late = LateExpression::read(&attribute.value, reader.names, may_use)?;
            return Ok(Some(Self::Late(late.into())));
        }
        reader.optional(key, |item| {
            if item.value.as_str().is_some() {
                return Err(item
                    .error(format!("`{key}` takes a list of words"))
                    .help(r#"for a shell, write ["sh", "-c", "..."]"#));
            }
            match item.list(|word| word.str().map(str::to_owned))? {
                words if words.is_empty() => Err(item.error("this names no program")),
                words => Ok(Self::Fixed(words)),
            }
        })
    }

    pub fn late(&self) -> Option<&LateExpression> {
        match self {
            Self::Fixed(_) => None,
            Self::Late(expression) => Some(expression),
        }
    }

    /// The program and its arguments.
    pub fn words(&self, late: impl FnOnce() -> LateNames) -> Result<Vec<String>> {
        match self {
            Self::Fixed(words) => Ok(words.clone()),
            Self::Late(expression) => expression.words(&late()),
        }
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(words) => f.write_str(&words.join(" ")),
            Self::Late(expression) => expression.fmt(f),
        }
    }
}
