//! Whether applying a configuration could reach anything beyond the working copy and its cluster.

use tfprobe_config::syntax::{Block, ExpressionKind, Item};
use tfprobe_model::ProviderSource;

use super::requirements::Requirements;
use super::sources::ModuleSources;
use crate::error::{Error, Result};
use crate::providers::Serving;

/// HashiCorp's providers that need no account anywhere.
const CONTAINED: [&str; 6] = ["kubernetes", "helm", "time", "null", "random", "local"];

/// Whether a `provider` block for kubernetes or helm says which cluster to use.
fn names_a_cluster(provider: &Block, source: &ProviderSource) -> bool {
    let is_about_access = |setting: &Item| {
        let name = setting.name();
        let is_empty = match setting {
            Item::Attribute(it) => {
                matches!(&it.value.kind, ExpressionKind::Object(it) if it.is_empty())
            }
            Item::Block(it) => it.body.items.is_empty(),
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

pub(super) fn in_files(sources: &ModuleSources) -> impl Iterator<Item = String> {
    // The parser's message is left out, since it quotes the file, which may hold secrets.
    let errors = sources.0.values().filter_map(|file| file.parsed.as_ref().err());
    errors
        .map(|it| format!("a file that cannot be checked, since it does not parse at {}", it.span))
}

pub(super) fn in_provider(source: &ProviderSource) -> Option<String> {
    let is_hashicorps = *source == ProviderSource::implied_by(&source.name);
    let is_built_in =
        source.name == "terraform" && (is_hashicorps || source.namespace == "builtin");
    let is_contained = Serving::of(source) == Serving::Stub
        || is_built_in
        || is_hashicorps && CONTAINED.contains(&source.name.as_str());
    (!is_contained).then(|| format!("the provider {source}"))
}

pub(super) fn in_block(block: &Block, source: &ProviderSource) -> Option<String> {
    match (block.kind.as_str(), block.label(0)) {
        ("provider", name) => names_a_cluster(block, source)
            .then(|| format!("a provider block for {name} that points at a cluster of its own")),
        (_, name @ ("terraform_remote_state" | "local_command")) => Some(format!("a {name}")),
        _ => None,
    }
}

/// The error for a configuration that has these things, unless it has none.
pub fn refuse_side_effects(reasons: impl IntoIterator<Item = String>) -> Result<()> {
    let reasons: Vec<_> = reasons.into_iter().collect();
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("it has {}, so nothing was applied", reasons.join(" and "))).help(
        "`upgrade` really applies and then destroys; give --allow-real only if all that this can \
         reach is disposable",
    ))
}

impl Requirements {
    pub fn check_no_side_effects(&self) -> Result<()> {
        let flagged =
            [(self.has_imports, "an import block"), (self.has_provisioners, "a provisioner")];
        let flagged = flagged.into_iter().filter(|(is_so, _)| *is_so).map(|(_, it)| it.to_owned());
        refuse_side_effects(self.reaches_out.iter().cloned().chain(flagged))
    }
}
