//! Reading and writing an address as engines do.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::str::FromStr;

use super::instance::{Address, Key, Part};

pub(super) fn malformed(text: &str) -> String {
    format!(
        r#"`{text}` is not an address like stub_resource.db, stub_resource.db["a"] or module.app.stub_resource.db[0]"#
    )
}

pub(super) fn parse_prefix(mut text: &str) -> Option<(Address, &str)> {
    let mut parts = Vec::new();
    loop {
        let first = take_part(&mut text, parts.is_empty()).filter(|part| part.key.is_none())?;
        let is_module = first.name == "module";
        let has_mode = matches!(&*first.name, "data" | "ephemeral");
        parts.push(first);
        if has_mode {
            parts.push(take_part(&mut text, false).filter(|part| part.key.is_none())?);
        }
        parts.push(take_part(&mut text, false)?);
        if !is_module || text.is_empty() {
            return Some((Address(parts.into()), text));
        }
    }
}

fn take_part(text: &mut &str, is_first: bool) -> Option<Part> {
    let rest = if is_first { *text } else { text.strip_prefix('.')? };
    let ends_name = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-*".contains(c);
    let (name, mut rest) = rest.split_at(rest.find(ends_name).unwrap_or(rest.len()));
    let mut key = None;
    if let Some(quoted) = rest.strip_prefix("[\"") {
        let (name, after) = unquote(quoted)?;
        (key, rest) = (Some(Key::Name(name)), after.strip_prefix(']')?);
    } else if let Some(bare) = rest.strip_prefix('[') {
        let (index, after) = bare.split_once(']')?;
        (key, rest) =
            (Some(if index == "*" { Key::Any } else { Key::Index(index.parse().ok()?) }), after);
    }
    *text = rest;
    (!name.is_empty() && !name.starts_with('-')).then(|| Part { name: name.to_owned(), key })
}

/// Reads an HCL string up to its closing quote.
fn unquote(mut text: &str) -> Option<(String, &str)> {
    let mut out = String::new();
    loop {
        let mut chars = text.chars();
        match chars.next()? {
            '"' => return Some((out, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => out.push('\n'),
                'r' => out.push('\r'),
                't' => out.push('\t'),
                form @ ('u' | 'U') => {
                    let (digits, rest) =
                        chars.as_str().split_at_checked(if form == 'u' { 4 } else { 8 })?;
                    out.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
                    chars = rest.chars();
                }
                other => out.push(other),
            },
            _ if text.starts_with("$${") || text.starts_with("%%{") => {}
            other => out.push(other),
        }
        text = chars.as_str();
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_wild = |part: &Part| part.name.contains('*') || part.key == Some(Key::Any);
        match parse_prefix(text) {
            Some((address, "")) if !address.0.iter().any(is_wild) => Ok(address),
            Some((_, "")) => Err(format!("`{text}` has a wildcard, which only checks can take")),
            _ => Err(malformed(text)),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, part) in self.0.iter().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { "." }, part.name)?;
            part.key.iter().try_for_each(|key| key.fmt(f))?;
        }
        Ok(())
    }
}

/// A key is shown with its brackets.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = match self {
            Self::Any => return f.write_str("[*]"),
            Self::Index(index) => return write!(f, "[{index}]"),
            Self::Name(key) => key,
        };
        f.write_str("[\"")?;
        for c in key.replace("${", "$${").replace("%{", "%%{").chars() {
            match c {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", c.escape_default())?,
                _ if c.is_control() => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_str("\"]")
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl schemars::JsonSchema for Address {
    fn schema_name() -> Cow<'static, str> {
        "Address".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
