//! Whether applying a configuration could reach anything beyond the working copy and its cluster.

use std::collections::BTreeSet;
use std::path::Path;

use tfprobe_config::syntax::{Block, ExpressionKind, Item};
use tfprobe_config::tree::WrittenModule;
use tfprobe_model::plan::{Change, Plan};
use tfprobe_model::{Address, ProviderSource, Value};
use tfprobe_simulator::REMOTE_STATE;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

use super::requirements::Requirements;
use crate::providers::Serving;

/// Types that reach out although their providers do not.
const REACHING_TYPES: [&str; 2] = [REMOTE_STATE, LOCAL_COMMAND];
const LOCAL_COMMAND: &str = "local_command";
const IMPORT: &str = "an import block";
const PROVISIONER: &str = "a provisioner";

/// Whether a `provider` block for kubernetes or helm says which cluster to use.
fn names_a_cluster(provider: &Block, source: &ProviderSource) -> bool {
    let is_about_access = |setting: &Item| {
        let name = setting.name();
        let is_empty = match setting {
            Item::Attribute(attribute) => {
                matches!(&attribute.value.kind, ExpressionKind::Object(entries) if entries.is_empty())
            }
            Item::Block(block) => block.body.items.is_empty(),
        };
        match source.name.as_str() {
            "helm" => matches!(name, "kubernetes" | "dynamic" | "_") && !is_empty,
            _ => {
                !matches!(name, "alias" | "version" | "for_each" | "experiments")
                    && !name.starts_with("ignore_")
            }
        }
    };
    source.talks_to_a_cluster() && provider.body.items.iter().any(is_about_access)
}

pub(super) fn in_files(module: &WrittenModule) -> impl Iterator<Item = String> {
    // The parser's message is left out, since it quotes the file, which may hold secrets.
    module.errors().map(|error| {
        format!("a file that cannot be checked, since it does not parse at {}", error.span)
    })
}

pub(super) fn in_provider(source: &ProviderSource) -> Option<String> {
    let is_contained =
        Serving::of(source) == Serving::Stub || source.trusted_reach().can_be_contained();
    (!is_contained).then(|| format!("the provider {source}"))
}

pub(super) fn in_provider_block(block: &Block, source: &ProviderSource) -> Option<String> {
    (block.kind == "provider" && names_a_cluster(block, source)).then(|| {
        format!("a provider block for {} that points at a cluster of its own", block.label(0))
    })
}

pub(super) fn in_type(block: &Block) -> Option<String> {
    let name = block.label(0);
    (block.kind != "provider" && name == LOCAL_COMMAND).then(|| format!("a {name}"))
}

pub(super) fn in_remote_state(block: &Block) -> Option<String> {
    (block.kind == "data" && block.label(0) == REMOTE_STATE).then(|| format!("a {REMOTE_STATE}"))
}

/// Returns the resources whose planned file is not known to be inside `folder`. Their providers
/// overwrite a file that is there, and delete it when it is destroyed. Names are from `root`.
pub fn files_outside<'a>(plan: &'a Plan, root: &Path, folder: &Path) -> Vec<&'a Address> {
    let is_inside = |name: &str| {
        files::resolved(root, Path::new(name)).is_some_and(|path| path.starts_with(folder))
    };
    let outside = plan.resource_changes.iter().filter(|entry| {
        let argument = match entry.address.type_name() {
            "local_file" | "local_sensitive_file" => "filename",
            "archive_file" => "output_path",
            _ => return false,
        };
        let Change { before, after, .. } = &entry.change;
        let object = if after.is_null() { before } else { after };
        entry.address.is_managed()
            && !object.get(argument).and_then(Value::as_str).is_some_and(is_inside)
    });
    outside.map(|entry| &entry.address).collect()
}

/// Returns what the engine's own plan shows to reach out, whatever we made of the source.
pub fn side_effects_in_plan(plan: &Plan) -> BTreeSet<String> {
    let used = plan.resource_changes.iter().filter_map(|entry| entry.provider.as_ref());
    let providers = plan.configuration.providers.iter().chain(used);
    let mut found = BTreeSet::from_iter(providers.filter_map(in_provider));
    if plan.resource_changes.iter().any(|entry| entry.change.is_import) {
        found.insert(IMPORT.to_owned());
    }
    for (_, module) in plan.configuration.modules() {
        for resource in &module.resources {
            if !resource.provisioners.is_empty() {
                found.insert(PROVISIONER.to_owned());
            }
            if REACHING_TYPES.contains(&resource.type_name.as_str()) {
                found.insert(format!("a {}", resource.type_name));
            }
        }
    }
    found
}

/// Returns the error for a configuration that has these things, unless it has none.
pub fn refuse_side_effects(reasons: impl IntoIterator<Item = String>) -> Result<()> {
    let reasons: Vec<_> = reasons.into_iter().collect();
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("it has {}, so nothing was applied", reasons.join(" and "))).help(
        "this command really applies and then destroys; give --allow-real only if all that this can \
         reach is disposable",
    ))
}

impl Requirements {
    /// Refuses what a simulation cannot contain. A simulation has no network and leaves
    /// provisioners out, so only a command of the user's still reaches anything.
    pub fn check_no_side_effects_when_simulated(&self) -> Result<()> {
        refuse_side_effects(self.types.get(LOCAL_COMMAND).map(|name| format!("a {name}"))).map_err(
            |error| {
                error.help(
                    "that cannot be simulated; --allow-real lets it run, still with no network",
                )
            },
        )
    }

    pub fn check_no_side_effects(&self) -> Result<()> {
        let flagged = [(self.has_imports, IMPORT), (self.has_provisioners, PROVISIONER)];
        let flagged =
            flagged.into_iter().filter(|(is_so, _)| *is_so).map(|(_, reason)| reason.to_owned());
        refuse_side_effects(self.reaches_out.union(&self.services).cloned().chain(flagged))
    }
}
