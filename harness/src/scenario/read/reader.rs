//! Typed access to a block's keys, with errors that point into the file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;
use std::str::FromStr;

use tfprobe_config::syntax::{Block, Body, Expression, Span};
use tfprobe_model::{Value, Word};
use tfprobe_system::error::{Error, Result};

use crate::scenario::language::Names;

#[derive(Clone)]
pub(super) struct Reader<'a> {
    pub names: &'a Names,
    pub body: &'a Body,
    /// The block's opening word, or the start of the file.
    pub span: &'a Span,
}

/// An evaluated value and where it was written.
#[derive(Clone)]
pub(super) struct Item {
    pub value: Value,
    origin: Rc<Origin>,
}

enum Origin {
    Written(Span),
    /// Part of another item. Its text is searched for only when an error needs it, because a search
    /// for each entry of a large map would take quadratic time.
    PartOf {
        whole: Item,
        after: Option<Item>,
    },
}

impl<'a> Reader<'a> {
    pub fn enter(&self, block: &'a Block) -> Self {
        Self { body: &block.body, span: &block.kind_span, ..*self }
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::new(message).at_span(self.span)
    }

    pub fn line(&self) -> usize {
        self.span.line()
    }

    /// Refuses any other key or block.
    pub fn allow(&self, keys: &[&str], blocks: &[&str]) -> Result<()> {
        let written_keys = self.body.attributes().map(|it| (&it.name_span, "key", keys, blocks));
        let written_blocks = self.body.blocks().map(|it| (&it.kind_span, "block", blocks, keys));
        for (span, what, allowed, others) in written_keys.chain(written_blocks) {
            let name = span.text();
            if allowed.contains(&name) {
                continue;
            }
            let error = Error::new(format!("there is no {what} `{name}` here"));
            let error = match (others.contains(&name), what) {
                (true, "key") => {
                    error.help(format!("it is a block: write `{name} {{ ... }}`, without `=`"))
                }
                (true, _) => error.help(format!("it is a key: write `{name} = ...`")),
                (false, _) => error.suggest(name, allowed.iter().chain(others)),
            };
            return Err(error.at_span(span));
        }
        Ok(())
    }

    /// The key's value; `None` when it is absent or null.
    pub fn get(&self, key: &str) -> Result<Option<Item>> {
        let Some(attribute) = self.body.attribute(key) else { return Ok(None) };
        Ok(Some(self.item(&attribute.value)?).filter(|item| !item.value.is_null()))
    }

    pub fn item(&self, expression: &Expression) -> Result<Item> {
        Ok(Item::written(self.names.evaluate(expression)?, &expression.span))
    }

    /// The key's value as source for an engine, rendered as a template file is.
    pub fn rendered(&self, key: &str) -> Result<Option<Item>> {
        let Some(attribute) = self.body.attribute(key) else { return Ok(None) };
        let value = self.names.render_inline(&attribute.value)?;
        Ok((!value.is_null()).then(|| Item::written(value, &attribute.value.span)))
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Item) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key)?.as_ref().map(read).transpose()
    }

    pub fn required(&self, key: &str) -> Result<Item> {
        self.get(key)?.ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.optional(key, Item::bool)?.unwrap_or(default))
    }

    /// The block's only label, or an error that shows `example`.
    pub fn label(&self, block: &Block, example: &str) -> Result<Item> {
        match &block.labels[..] {
            [label] if !label.text.is_empty() => {
                Ok(Item::written(label.text.as_str().into(), &label.span))
            }
            _ => Err(self.error(format!(
                "this block takes one label: {} \"{example}\" {{ ... }}",
                block.kind.as_str()
            ))),
        }
    }

    pub fn no_label(&self, block: &Block) -> Result<()> {
        match !block.labels.is_empty() {
            true => Err(self.error(format!("`{}` takes no label", block.kind.as_str()))),
            false => Ok(()),
        }
    }
}

impl Item {
    pub fn written(value: Value, span: &Span) -> Self {
        Self { value, origin: Origin::Written(span.clone()).into() }
    }

    pub fn place(&self, error: Error) -> Error {
        error.at_span(&self.span())
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.place(Error::new(message))
    }

    fn mistyped(&self, wanted: &str) -> Error {
        self.error(format!("{wanted} is needed here, not {}", self.value))
    }

    /// A part of this value. `after` is an item whose text comes before the part's own.
    fn part(&self, value: Value, after: Option<&Self>) -> Self {
        Self { value, origin: Origin::PartOf { whole: self.clone(), after: after.cloned() }.into() }
    }

    /// Returns where the item is written, or else where the whole value is.
    fn span(&self) -> Span {
        let (whole, after) = match &*self.origin {
            Origin::Written(span) => return span.clone(),
            Origin::PartOf { whole, after } => (whole.span(), after),
        };
        let start = after.as_ref().map_or(whole.range.start, |it| it.span().range.start);
        let (text, quoted) = (&whole.source.text()[start..whole.range.end], self.value.to_string());
        let found = [quoted.as_str(), quoted.trim_matches('"')].into_iter().find_map(|needle| {
            let at = start + text.find(needle).filter(|_| !needle.is_empty())?;
            Some(whole.source.span(at..at + needle.len()))
        });
        found.unwrap_or(whole)
    }

    pub fn str(&self) -> Result<&str> {
        self.value.as_str().ok_or_else(|| self.mistyped("a string"))
    }

    pub fn text(&self) -> Result<String> {
        match self.str()? {
            text if text.trim().is_empty() => Err(self.error("this must not be empty")),
            text => Ok(text.to_owned()),
        }
    }

    pub fn bool(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.mistyped("true or false"))
    }

    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.str()?.parse().map_err(|problem| self.error(problem))
    }

    pub fn unknown_word<S: AsRef<str>>(
        &self,
        what: &str,
        choices: impl IntoIterator<Item = S>,
    ) -> Error {
        let given = self.value.as_str().unwrap_or_default();
        self.place(Error::new(format!("{} is not {what}", self.value)).suggest(given, choices))
    }

    pub fn word<T: Word>(&self, what: &str) -> Result<T> {
        T::from_word(self.str()?).ok_or_else(|| self.unknown_word(what, T::words()))
    }

    pub fn list<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.value.items().ok_or_else(|| self.mistyped("a list"))?;
        items
            .iter()
            .map(|value| self.part(value.clone(), None))
            .collect::<Vec<_>>()
            .iter()
            .map(read)
            .collect()
    }

    /// Reads the entries in the order of their keys.
    pub fn map<T>(&self, read: impl FnMut(&Self, &Self) -> Result<T>) -> Result<Vec<T>> {
        self.read_entries(self.value.entries().into_iter().flatten(), read)
    }

    /// Reads the entries in the order in which they were written.
    pub fn map_as_written<T>(
        &self,
        names: &Names,
        read: impl FnMut(&Self, &Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.read_entries(names.written_entries(&self.value).into_iter(), read)
    }

    fn read_entries<'a, T>(
        &self,
        entries: impl Iterator<Item = (&'a String, &'a Value)>,
        mut read: impl FnMut(&Self, &Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.value.entries().ok_or_else(|| self.mistyped("a map"))?;
        let entry = |(key, value): (&String, &Value)| {
            let key = self.part(key.as_str().into(), None);
            read(&key, &self.part(value.clone(), Some(&key)))
        };
        entries.map(entry).collect()
    }

    /// A map whose keys must be among `known`.
    pub fn map_among(&self, what: &str, known: &[&str]) -> Result<BTreeMap<String, Value>> {
        let entries = self.map(|key, value| match key.str()? {
            name if known.contains(&name) => Ok((name.to_owned(), value.value.clone())),
            _ => Err(key.unknown_word(what, known)),
        });
        Ok(entries?.into_iter().collect())
    }
}
