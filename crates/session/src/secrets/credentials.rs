//! The settings of providers, backends and state encryption, which no plan prints.
//!
//! Schemas do not mark every credential: `aws` marks neither `secret_key` nor `token`. So a setting
//! is withheld unless its name says that it is a place or a label.

use tfprobe_analysis::names_a_secret;
use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Item};

use super::flow::{Flow, Relation, Scope};
use super::modules::ModuleTree;
use crate::configuration::STATE_SETTINGS;

/// The last words of settings that say where a credential is kept.
const FILES: [&str; 5] = ["path", "paths", "file", "files", "dir"];

/// The last words of further credentials, beside the words that any name of a secret may have.
const CREDENTIALS: [&str; 7] =
    ["key", "auth", "jwt", "pat", "conn_str", "connection_string", "external_id"];

/// The last words of settings that place or label objects, or choose among configurations.
const OPEN: [&str; 30] = [
    "alias",
    "annotations",
    "arn",
    "bucket",
    "cluster",
    "command",
    "context",
    "datacenter",
    "environment",
    "experiments",
    "features",
    "for_each",
    "id",
    "ids",
    "labels",
    "location",
    "mode",
    "name",
    "namespace",
    "organization",
    "owner",
    "prefix",
    "profile",
    "project",
    "region",
    "table",
    "tags",
    "version",
    "workspaces",
    "zone",
];

/// How a setting of this name is treated, or `None` if it may be shown.
fn relation_of(name: &str) -> Option<Relation> {
    let ends_in = |words: &[&str]| {
        words
            .iter()
            .filter_map(|word| name.strip_suffix(word))
            .any(|start| start.is_empty() || start.ends_with('_'))
    };
    if ends_in(&FILES) {
        None
    } else if names_a_secret(name) || ends_in(&CREDENTIALS) {
        Some(Relation::Credential)
    } else if ends_in(&OPEN) {
        None
    } else {
        Some(Relation::Private)
    }
}

pub(super) fn mark_credentials<'a>(tree: &'a ModuleTree, flow: &mut Flow<'a>) {
    for (folder, block) in tree.blocks() {
        let scope = Scope::of(folder, block);
        match (block.kind.as_str(), block.label(0)) {
            ("provider", _) => mark_block(flow, &scope, block),
            ("terraform", _) => {
                let settings =
                    block.body.blocks().filter(|it| STATE_SETTINGS.contains(&it.kind.as_str()));
                settings.for_each(|settings| mark_block(flow, &scope, settings));
            }
            ("data", "terraform_remote_state") => {
                if let Some(config) = block.body.attribute("config") {
                    mark_setting(flow, &scope, "config", &config.value, true);
                }
            }
            _ => {}
        }
    }
}

fn mark_block<'a>(flow: &mut Flow<'a>, scope: &Scope<'a>, block: &'a Block) {
    for item in &block.body.items {
        match item {
            Item::Attribute(setting) => {
                mark_setting(flow, scope, &setting.name, &setting.value, block.kind == "backend");
            }
            Item::Block(inner) if relation_of(&inner.kind).is_some() => {
                mark_block(flow, &scope.inside(inner), inner);
            }
            Item::Block(_) => {}
        }
    }
}

fn mark_setting<'a>(
    flow: &mut Flow<'a>,
    scope: &Scope<'a>,
    name: &str,
    value: &'a Expression,
    is_of_a_backend: bool,
) {
    // A backend's `key` is the path of the state.
    let Some(relation) = relation_of(name).filter(|_| !(is_of_a_backend && name == "key")) else {
        return;
    };
    match &value.kind {
        // An object may be a nested block in another form, with settings of its own.
        ExpressionKind::Object(entries) if relation == Relation::Private => {
            for (key, value) in entries {
                let name = key.as_literal().and_then(|key| key.as_str()).unwrap_or_default();
                mark_setting(flow, scope, &name.to_lowercase(), value, is_of_a_backend);
            }
        }
        _ => flow.mark(scope, value, &[], relation),
    }
}
