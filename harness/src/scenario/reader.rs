//! Typed access to a block's keys, with errors that point into the file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use hcl_edit::Span;
use hcl_edit::structure::{Block, Body};
use serde_json::Value as Json;
use tfprobe_model::Word;

use crate::error::{Error, Result};
use crate::hcl::{Names, Source};

#[derive(Clone)]
pub(super) struct Reader<'a> {
    pub source: &'a Source,
    pub names: &'a Names,
    pub body: &'a Body,
    /// The block's opening word.
    pub span: Option<Range<usize>>,
}

/// An evaluated value and where it was written.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub json: Json,
    source: &'a Source,
    span: Option<Range<usize>>,
}

impl<'a> Reader<'a> {
    pub fn enter(&self, block: &'a Block) -> Self {
        Self { body: &block.body, span: block.ident.span(), ..*self }
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.source.place(Error::new(message), self.span.clone())
    }

    pub fn line(&self) -> usize {
        self.source.line(self.span.clone())
    }

    /// Refuses any other key or block.
    pub fn allow(&self, keys: &[&str], blocks: &[&str]) -> Result<()> {
        let written_keys = self.body.attributes().map(|it| (&it.key, "key", keys, blocks));
        let written_blocks = self.body.blocks().map(|it| (&it.ident, "block", blocks, keys));
        for (ident, what, allowed, others) in written_keys.chain(written_blocks) {
            let name = ident.as_str();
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
            return Err(self.source.place(error, ident.span()));
        }
        Ok(())
    }

    /// The key's value; `None` when it is absent or null.
    pub fn get(&self, key: &str) -> Result<Option<Item<'a>>> {
        let Some(attribute) = self.body.get_attribute(key) else { return Ok(None) };
        let json = self.names.evaluate(self.source, &attribute.value)?;
        Ok((!json.is_null()).then(|| Item {
            json,
            source: self.source,
            span: attribute.value.span(),
        }))
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key)?.as_ref().map(read).transpose()
    }

    /// The entries of a map whose order matters, as they were written.
    pub fn in_order<T>(
        &self,
        key: &str,
        mut read: impl FnMut(&Item, &Item) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Some(attribute) = self.body.get_attribute(key) else { return Ok(Vec::new()) };
        let order = self.names.keys(self.source, &attribute.value)?;
        let mut entries = self.required(key)?.map(|key, value| {
            Ok((order.iter().position(|it| key.json == it.as_str()), read(key, value)?))
        })?;
        entries.sort_by_key(|(position, _)| *position);
        Ok(entries.into_iter().map(|(_, entry)| entry).collect())
    }

    pub fn required(&self, key: &str) -> Result<Item<'a>> {
        self.get(key)?.ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.optional(key, Item::bool)?.unwrap_or(default))
    }

    /// The block's only label, or an error that shows `example`.
    pub fn label(&self, block: &Block, example: &str) -> Result<Item<'a>> {
        match &block.labels[..] {
            [label] if !label.as_str().is_empty() => {
                Ok(Item { json: label.as_str().into(), source: self.source, span: label.span() })
            }
            _ => Err(self.error(format!(
                "this block takes one label: {} \"{example}\" {{ ... }}",
                block.ident.as_str()
            ))),
        }
    }

    pub fn no_label(&self, block: &Block) -> Result<()> {
        match block.is_labeled() {
            true => Err(self.error(format!("`{}` takes no label", block.ident.as_str()))),
            false => Ok(()),
        }
    }
}

impl Item<'_> {
    pub fn place(&self, error: Error) -> Error {
        self.source.place(error, self.span.clone())
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.place(Error::new(message))
    }

    fn mistyped(&self, wanted: &str) -> Error {
        self.error(format!("{wanted} is needed here, not {}", self.json))
    }

    /// A part of this value, pointing at its own text where that can be found.
    fn part(&self, json: Json, from: Option<usize>) -> Self {
        let within = self.span.clone().map(|span| from.unwrap_or(span.start)..span.end);
        let quoted = json.to_string();
        let needle = [quoted.as_str(), quoted.trim_matches('"')].into_iter().find_map(|needle| {
            self.source
                .narrow(within.clone(), needle)
                .filter(|found| Some(found) != within.as_ref())
        });
        Self { span: needle.or(self.span.clone()), json, source: self.source }
    }

    pub fn str(&self) -> Result<&str> {
        self.json.as_str().ok_or_else(|| self.mistyped("a string"))
    }

    pub fn text(&self) -> Result<String> {
        match self.str()? {
            text if text.trim().is_empty() => Err(self.error("this must not be empty")),
            text => Ok(text.to_owned()),
        }
    }

    pub fn bool(&self) -> Result<bool> {
        self.json.as_bool().ok_or_else(|| self.mistyped("true or false"))
    }

    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.str()?.parse().map_err(|problem| self.error(problem))
    }

    pub fn unknown_word<S: AsRef<str>>(
        &self,
        what: &str,
        choices: impl IntoIterator<Item = S>,
    ) -> Error {
        let given = self.json.as_str().unwrap_or_default();
        self.place(Error::new(format!("{} is not {what}", self.json)).suggest(given, choices))
    }

    pub fn word<T: Word>(&self, what: &str) -> Result<T> {
        T::from_word(self.str()?).ok_or_else(|| self.unknown_word(what, T::words()))
    }

    pub fn list<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.json.as_array().ok_or_else(|| self.mistyped("a list"))?;
        items
            .iter()
            .map(|json| self.part(json.clone(), None))
            .collect::<Vec<_>>()
            .iter()
            .map(read)
            .collect()
    }

    pub fn map<T>(&self, mut read: impl FnMut(&Self, &Self) -> Result<T>) -> Result<Vec<T>> {
        let entries = self.json.as_object().ok_or_else(|| self.mistyped("a map"))?;
        let entry = |(key, value): (&String, &Json)| {
            let key = self.part(key.as_str().into(), None);
            read(&key, &self.part(value.clone(), key.span.as_ref().map(|span| span.start)))
        };
        entries.iter().map(entry).collect()
    }

    /// A map whose keys must be among `known`.
    pub fn map_among(&self, what: &str, known: &[&str]) -> Result<BTreeMap<String, Json>> {
        let entries = self.map(|key, value| match key.str()? {
            name if known.contains(&name) => Ok((name.to_owned(), value.json.clone())),
            _ => Err(key.unknown_word(what, known)),
        });
        Ok(entries?.into_iter().collect())
    }
}
