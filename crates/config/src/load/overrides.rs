//! How the engines merge a block of an override file into the block that it overrides.

use std::collections::HashSet;

use super::LoadError;
use crate::syntax::{Block, Body, ExpressionKind, Item};

/// What the engines accept in an override's `lifecycle` block, and then do not use.
const IGNORED_IN_LIFECYCLE: [&str; 2] = ["replace_triggered_by", "enabled"];
/// The engines refuse these blocks in an override file.
const CONDITIONS: [&str; 3] = ["precondition", "postcondition", "validation"];
/// A module has at most one of these.
const STATE_STORAGE: [&str; 3] = ["backend", "cloud", "state_store"];

/// Merges an overriding body into a block. An argument replaces the one of its name, and the nested
/// blocks of a kind replace all of that kind, `dynamic` ones included. Only `lifecycle` is merged
/// argument by argument.
pub(super) fn merge(base: &mut Block, overriding: Body) -> Result<(), LoadError> {
    let is_resource = matches!(base.kind.as_str(), "resource" | "data" | "ephemeral");
    let mut items = Vec::new();
    for item in overriding.items {
        match (base.kind.as_str(), item) {
            ("variable" | "output", Item::Block(block)) if CONDITIONS.contains(&&*block.kind) => {
                return Err(cannot_override(&Item::Block(block)));
            }
            (_, Item::Block(block)) if is_resource && block.kind == "lifecycle" => {
                merge_lifecycle(&mut base.body, block)?;
            }
            (kind, item) if kind != "provider" && item.name() == "depends_on" => {
                if !is_empty(&item) {
                    return Err(cannot_override(&item));
                }
            }
            ("module", item) if item.name() == "providers" && is_empty(&item) => {}
            (_, item) => items.push(item),
        }
    }
    replace_items(&mut base.body, items);
    Ok(())
}

fn cannot_override(item: &Item) -> LoadError {
    LoadError::invalid(item.span(), format!("an override file cannot set `{}`", item.name()))
}

/// Replaces the items that have the same names as the new ones. Arguments and blocks share their
/// names, because the JSON syntax writes a block as an argument.
fn replace_items(base: &mut Body, items: Vec<Item>) {
    fn name(item: &Item) -> &str {
        match item {
            Item::Block(block) if block.kind == "dynamic" => block.label(0),
            other => other.name(),
        }
    }
    let replaced: HashSet<_> = items.iter().map(name).collect();
    base.items.retain(|item| !replaced.contains(name(item)));
    base.items.extend(items);
}

fn merge_lifecycle(resource: &mut Body, mut overriding: Block) -> Result<(), LoadError> {
    let mut items = std::mem::take(&mut overriding.body.items);
    if let Some(condition) = items.iter().find(|item| CONDITIONS.contains(&item.name())) {
        return Err(cannot_override(condition));
    }
    items.retain(|item| !IGNORED_IN_LIFECYCLE.contains(&item.name()));
    let base = resource.items.iter_mut().find_map(|item| match item {
        Item::Block(block) if block.kind == "lifecycle" => Some(&mut block.body),
        _ => None,
    });
    let Some(base) = base else {
        resource.items.push(Item::Block(Block { body: Body { items }, ..overriding }));
        return Ok(());
    };
    // An empty list takes nothing back, and no list takes back `all`.
    let ignores_all = base.attribute("ignore_changes").is_some_and(
        |list| matches!(&list.value.kind, ExpressionKind::Variable(word) if word == "all"),
    );
    items.retain(|item| item.name() != "ignore_changes" || !(ignores_all || is_empty(item)));
    replace_items(base, items);
    Ok(())
}

fn is_empty(item: &Item) -> bool {
    let Item::Attribute(attribute) = item else { return false };
    match &attribute.value.kind {
        ExpressionKind::Tuple(items) => items.is_empty(),
        ExpressionKind::Object(entries) => entries.is_empty(),
        _ => false,
    }
}

/// What the `terraform` blocks of override files take out of earlier ones.
#[derive(Default)]
pub(super) struct ReplacedSettings {
    settings: HashSet<String>,
    providers: HashSet<String>,
}

impl ReplacedSettings {
    pub fn add(&mut self, overriding: &Body) {
        self.settings.extend(overriding.attributes().map(|setting| setting.name.clone()));
        if overriding.blocks().any(|block| STATE_STORAGE.contains(&block.kind.as_str())) {
            self.settings.extend(STATE_STORAGE.map(str::to_owned));
        }
        let providers =
            overriding.blocks_of("required_providers").flat_map(|list| &list.body.items);
        self.providers.extend(providers.map(|entry| entry.name().to_owned()));
    }

    pub fn remove_from(&self, earlier: &mut Body) {
        earlier.items.retain_mut(|item| {
            if let Item::Block(block) = item
                && block.kind == "required_providers"
            {
                block.body.items.retain(|entry| !self.providers.contains(entry.name()));
            }
            !self.settings.contains(item.name())
        });
    }
}
