//! What a configuration asks of the harness, as far as its source shows.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::load::TwinRule;
use tfprobe_config::syntax::{Attribute, Block, ExpressionKind};
use tfprobe_config::tree::{CallBlock, WrittenModule, with_scoped_data};
use tfprobe_model::{Constraint, ProviderSource, PublicRegistry};

use super::literals::text;
use super::side_effects;
use crate::providers::Serving;

#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// Every provider that some module names, the stub included.
    pub providers: BTreeMap<ProviderSource, Constraint>,
    /// The public registry that a provider's `source` names, if it names one.
    pub hosts: BTreeMap<ProviderSource, PublicRegistry>,
    /// Each name that some module declares for a provider.
    pub local_names: BTreeSet<(String, ProviderSource)>,
    /// The type of every resource, data source, ephemeral resource and action.
    pub types: BTreeSet<String>,
    pub has_modules: bool,
    /// Whether the engine has to fetch some module, whose own needs are not yet known.
    pub has_remote_modules: bool,
    pub has_provisioners: bool,
    pub has_imports: bool,
    /// What could reach a service and can be simulated, in words.
    pub services: BTreeSet<String>,
    /// Whatever else in the configuration could reach beyond the case, in words.
    pub(super) reaches_out: BTreeSet<String>,
    /// A resource type or provider that cannot work without a cluster.
    pub cluster_user: Option<String>,
}

impl Requirements {
    /// Adds what the module asks of whichever engine reads it, and all that is written in it.
    pub(super) fn add_for_any_engine(&mut self, module: &WrittenModule) {
        self.reaches_out.extend(side_effects::in_files(module));
        self.add_module(&Vec::from_iter(module.blocks()));
        for rule in TwinRule::ALL {
            self.add_module(&Vec::from_iter(&module.merged(rule).blocks));
        }
    }

    pub(super) fn add_module(&mut self, blocks: &[&Block]) {
        let entries = Vec::from_iter(
            (blocks.iter().filter(|block| block.kind == "terraform"))
                .flat_map(|block| block.body.blocks_of("required_providers"))
                .flat_map(|block| block.body.attributes()),
        );
        for entry in &entries {
            if let Some(host) = field(entry, "source").and_then(PublicRegistry::named_in) {
                self.hosts.insert(requirement(entry).0, host);
            }
        }
        let declared =
            Vec::from_iter(entries.iter().map(|entry| (entry.name.as_str(), requirement(entry))));
        // Each counts here, since an override or a `.tofu` file may give a name another source.
        self.services.extend(
            declared.iter().filter_map(|(_, (source, _))| side_effects::in_provider(source)),
        );
        let declared: BTreeMap<_, _> = declared.into_iter().collect();
        declared.values().for_each(|(source, constraint)| self.require(source, constraint));
        self.local_names
            .extend(declared.iter().map(|(name, required)| ((*name).into(), required.0.clone())));

        for &block in blocks {
            let kind = block.kind.as_str();
            if let Some(call) = CallBlock::of(block) {
                self.has_modules = true;
                self.has_remote_modules |=
                    block.body.attribute("source").is_some() && call.local_source().is_none();
            }
            self.has_imports |= kind == "import";
            self.has_provisioners |= block.body.blocks_of("provisioner").next().is_some();
            for user in with_scoped_data(block) {
                let Some(name) = local_provider_name(user) else { continue };
                self.types.extend((user.kind != "provider").then(|| user.label(0).to_owned()));
                let implied = (ProviderSource::implied_by(name), Constraint::default());
                let (source, constraint) = declared.get(name).unwrap_or(&implied);
                self.require(source, constraint);
                // A `provider` block's own `version` is deprecated, but it still holds.
                if kind == "provider"
                    && let Some(version) = user.body.attribute("version")
                    && let Some(own) = text(&version.value).and_then(|text| text.parse().ok())
                {
                    self.require(source, &own);
                }
                self.services.extend(
                    side_effects::in_provider(source)
                        .or_else(|| side_effects::in_provider_block(user, source)),
                );
                self.services.extend(side_effects::in_remote_state(user));
                self.reaches_out.extend(side_effects::in_type(user));
                if source.talks_to_a_cluster()
                    || Serving::of(source) == Serving::Stub
                        && matches!(user.label(0), "stub_object" | "stub_wait")
                {
                    self.cluster_user.get_or_insert_with(|| user.label(0).to_owned());
                }
            }
        }
    }

    fn require(&mut self, source: &ProviderSource, constraint: &Constraint) {
        if source.name != "terraform" {
            self.providers.entry(source.clone()).or_default().narrow(constraint);
        }
    }
}

fn field<'a>(entry: &'a Attribute, name: &str) -> Option<&'a str> {
    let ExpressionKind::Object(fields) = &entry.value.kind else { return None };
    text(&fields.iter().rfind(|(key, _)| text(key) == Some(name))?.1)
}

/// Reads an entry of `required_providers`. What is malformed is left for the engine to report.
pub(super) fn requirement(entry: &Attribute) -> (ProviderSource, Constraint) {
    let source = field(entry, "source").and_then(|text| text.parse().ok());
    let constraint =
        field(entry, "version").or(text(&entry.value)).and_then(|text| text.parse().ok());
    let implied = || ProviderSource::implied_by(&entry.name);
    (source.unwrap_or_else(implied), constraint.unwrap_or_default())
}

/// Returns the name that the block's provider has in its module.
fn local_provider_name(block: &Block) -> Option<&str> {
    match block.kind.as_str() {
        "provider" => return Some(block.label(0)),
        "resource" | "data" | "ephemeral" | "action" => {}
        _ => return None,
    }
    let Some(named) = block.body.attribute("provider") else {
        return block.label(0).split('_').next();
    };
    let mut reference = &named.value;
    while let ExpressionKind::Operation(_, operands) = &reference.kind {
        reference = operands.first()?;
    }
    match &reference.kind {
        ExpressionKind::Variable(name) => Some(name),
        // The engines still accept the reference in quotes.
        _ => text(reference)?.trim().split(['.', '[']).next(),
    }
}
