//! Addresses of resource instances and modules, and patterns over them.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tfprobe_provider_stub::cluster::Segment;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Index(u64),
    Name(String),
    /// `[*]`, in a pattern only.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Part {
    name: String,
    key: Option<Key>,
}

/// A resource instance such as `module.app["a"].data.stub_lookup.zone[0]`, or a module instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address(Box<[Part]>);

/// An address in which `*` matches within one name or key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(Address);

impl Address {
    /// The parts after the module path: none, `TYPE NAME`, or `data TYPE NAME`.
    fn resource(&self) -> &[Part] {
        let mut parts = &self.0[..];
        while let [first, _, rest @ ..] = parts
            && first.name == "module"
        {
            parts = rest;
        }
        parts
    }

    pub fn is_module(&self) -> bool {
        self.resource().is_empty()
    }

    pub fn is_managed(&self) -> bool {
        self.resource().len() == 2
    }

    pub fn type_name(&self) -> &str {
        self.resource().iter().nth_back(1).map_or("", |part| &part.name)
    }

    /// The last name, without its key.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", |part| &part.name)
    }

    pub fn is_ephemeral(&self) -> bool {
        matches!(self.resource(), [mode, _, _] if mode.name == "ephemeral")
    }

    /// A root output is written `output.NAME`, which no provider's type can be.
    pub fn is_output(&self) -> bool {
        self.0.len() == 2 && self.type_name() == "output"
    }

    pub fn key(&self) -> Option<&Key> {
        self.0.last()?.key.as_ref()
    }

    /// Those of its modules, and then its own.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Key> {
        self.0.iter().filter_map(|part| part.key.as_ref())
    }

    /// Its innermost key, if that comes from a `count`.
    pub fn last_index(&self) -> Option<u64> {
        match self.keys().next_back()? {
            Key::Index(index) => Some(*index),
            _ => None,
        }
    }

    /// The name and key of each module that it is in, from the root down.
    pub fn module_path(&self) -> impl Iterator<Item = (&str, Option<&Key>)> {
        let modules = &self.0[..self.0.len() - self.resource().len()];
        modules.iter().skip(1).step_by(2).map(|part| (part.name.as_str(), part.key.as_ref()))
    }

    /// What its block is called within its module, such as `data.a.b`.
    pub fn block_name(&self) -> String {
        self.resource().iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(".")
    }

    /// Each module call and module instance around it, and then its own block: the widest first.
    pub fn enclosing(&self) -> impl Iterator<Item = Self> {
        let ends = (1..=self.module_path().count()).map(|depth| 2 * depth).chain([self.0.len()]);
        ends.map(|end| Self(self.0[..end].into())).flat_map(|it| [it.clone().with_key(None), it])
    }

    pub fn with_key(mut self, key: Option<Key>) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.key = key;
        }
        self
    }

    /// The block in the configuration that this is an instance of.
    pub fn without_keys(&self) -> Self {
        Self(self.0.iter().map(|part| Part { name: part.name.clone(), key: None }).collect())
    }

    /// Whether `other` is this, an instance of this, or inside this module.
    pub fn contains(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self.0.iter().zip(&other.0).all(|(outer, inner)| {
                outer.name == inner.name && (outer.key.is_none() || outer.key == inner.key)
            })
    }

    /// Where this address goes when `from` is moved to `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        if !from.contains(self) {
            return None;
        }
        let (last, rest) = (&self.0[from.0.len() - 1], &self.0[from.0.len()..]);
        let keeps_key = from.0.last()?.key.is_none() && last.key.is_some();
        let head = if keeps_key { to.clone().with_key(last.key.clone()) } else { to.clone() };
        Some(Self(head.0.iter().chain(rest).cloned().collect()))
    }

    /// Rewrites each string key, which is the only place where a value can get into an address.
    pub fn map_keys(&mut self, mut change: impl FnMut(&mut String)) {
        for part in &mut self.0 {
            if let Some(Key::Name(key)) = &mut part.key {
                change(key);
            }
        }
    }
}

impl Pattern {
    /// Reads a pattern from the start of `text`, and returns what follows it.
    pub fn parse_prefix(text: &str) -> Result<(Self, &str), String> {
        match parse_prefix(text) {
            Some((address, rest)) if !address.is_module() => Ok((Self(address), rest)),
            _ => Err(malformed(text)),
        }
    }

    pub fn matches(&self, address: &Address) -> bool {
        let (ours, theirs) = (&self.0.0, &address.0);
        let key_matches = |ours: &Option<Key>, theirs: &Option<Key>| match (ours, theirs) {
            (Some(Key::Any), Some(_)) => true,
            (Some(Key::Name(glob)), Some(Key::Name(key))) => glob_matches(glob, key),
            _ => ours == theirs,
        };
        ours.len() == theirs.len()
            && self.0.resource().len() == address.resource().len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| {
                glob_matches(&ours.name, &theirs.name) && key_matches(&ours.key, &theirs.key)
            })
    }

    pub fn is_exactly(&self, address: &Address) -> bool {
        self.0 == *address
    }
}

fn glob_matches(glob: &str, text: &str) -> bool {
    let Some((head, tail)) = glob.split_once('*') else { return glob == text };
    let (middle, tail) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    middle.split('*').fold(inner, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
}

fn malformed(text: &str) -> String {
    format!(
        r#"`{text}` is not an address like stub_resource.db, stub_resource.db["a"] or module.app.stub_resource.db[0]"#
    )
}

fn parse_prefix(mut text: &str) -> Option<(Address, &str)> {
    let mut parts = Vec::new();
    loop {
        let first = take_part(&mut text, parts.is_empty()).filter(|part| part.key.is_none())?;
        let (is_module, has_mode) =
            (first.name == "module", matches!(&*first.name, "data" | "ephemeral"));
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

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::parse_prefix(text)? {
            (pattern, "") => Ok(pattern),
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

/// With its brackets.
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

impl From<&Segment> for Key {
    fn from(step: &Segment) -> Self {
        match step {
            Segment::Key(name) => Self::Name(name.clone()),
            Segment::Index(index) => Self::Index(*index as u64),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    fn matches(pattern: &str, text: &str) -> bool {
        pattern.parse::<Pattern>().unwrap().matches(&address(text))
    }

    #[test]
    fn a_star_stays_within_one_name_or_key() {
        assert!(matches("a.db_*", "a.db_one"));
        assert!(matches("a.b[*]", "a.b[3]"));
        assert!(matches(r#"a.b["x*z"]"#, r#"a.b["x.y]z"]"#));
        assert!(matches("module.*.a.b", "module.app.a.b"));
        assert!(!matches("a.*", "a.b[0]"));
        assert!(!matches("a.b[*]", "a.b"));
        assert!(!matches("*.*", "module.app.a.b"));
        assert!(!matches("*.*", "data.a.b"));
        assert!(!matches("a.ab*ba", "a.aba"));
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in
            ["", "a", "a.", "a.b.c", "a[0].b", "a.b[x]", "a.b[\"x]", "data.a", "-a.b", "a.*"]
        {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_move_carries_instances_and_module_contents() {
        let moved = |it, from, to| address(it).moved(&address(from), &address(to));
        assert_eq!(moved("a.b[1]", "a.b", "a.c"), Some(address("a.c[1]")));
        assert_eq!(moved("a.b[1]", "a.b[1]", "a.c"), Some(address("a.c")));
        assert_eq!(moved("a.b", "a.b", "a.c[0]"), Some(address("a.c[0]")));
        assert_eq!(
            moved("module.m[0].a.b", "module.m", "module.n"),
            Some(address("module.n[0].a.b"))
        );
        assert_eq!(moved("a.bc", "a.b", "a.c"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]

        #[test]
        fn any_key_reads_back_and_is_matched_by_a_star(key in r#"(\PC|[$%{"\\\n\x01*\]]){0,12}"#) {
            let keyed = address("module.m.a.b").with_key(Some(Key::Name(key)));
            let text = keyed.to_string();
            prop_assert_eq!(address(&text), keyed);
            prop_assert!(matches(&text, &text));
            prop_assert!(matches(r#"module.m.a.b["*"]"#, &text));
        }

        #[test]
        fn a_wildcard_matches_what_trying_every_split_matches(glob in "[aé**]{1,5}", name in "[aé]{1,5}") {
            fn by_splitting(glob: &[char], name: &[char]) -> bool {
                match glob {
                    [] => name.is_empty(),
                    ['*', rest @ ..] => (0..=name.len()).any(|at| by_splitting(rest, &name[at..])),
                    [first, rest @ ..] => name.first() == Some(first) && by_splitting(rest, &name[1..]),
                }
            }
            let expected = by_splitting(&Vec::from_iter(glob.chars()), &Vec::from_iter(name.chars()));
            prop_assert_eq!(matches(&format!("t.{glob}"), &format!("t.{name}")), expected);
            prop_assert_eq!(matches(&format!("t.n[\"{glob}\"]"), &format!("t.n[\"{name}\"]")), expected);
            for elsewhere in [format!("t.{name}[0]"), format!("module.m.t.{name}"), format!("data.t.{name}")] {
                prop_assert!(!matches(&format!("*.{glob}"), &elsewhere), "{}", elsewhere);
            }
        }
    }
}
