//! Whether applying a configuration could reach anything beyond the working copy and its cluster.

use hcl_edit::structure::{Block, Structure};

use super::needs::Needs;
use super::provider::ProviderSource;
use crate::error::{Error, Result};

/// HashiCorp's providers that need no account anywhere.
const CONTAINED: [&str; 6] = ["kubernetes", "helm", "time", "null", "random", "local"];

/// Whether a `provider` block for kubernetes or helm says which cluster to use.
pub(super) fn names_a_cluster(provider: &Block, source: &ProviderSource) -> bool {
    let is_about_access = |setting: &Structure| {
        let (name, is_empty) = match setting {
            Structure::Attribute(it) => {
                (it.key.as_str(), it.value.as_object().is_some_and(|it| it.is_empty()))
            }
            Structure::Block(it) => (it.ident.as_str(), it.body.is_empty()),
        };
        match source.name.as_str() {
            "helm" => matches!(name, "kubernetes" | "dynamic") && !is_empty,
            _ => {
                !matches!(name, "alias" | "version" | "for_each" | "experiments")
                    && !name.starts_with("ignore_")
            }
        }
    };
    source.talks_to_a_cluster() && provider.body.iter().any(is_about_access)
}

impl Needs {
    pub fn check_harmless(&self) -> Result<()> {
        let is_contained = |it: &&ProviderSource| {
            **it == ProviderSource::implied_by(&it.name) && CONTAINED.contains(&it.name.as_str())
        };
        let others = self.real_providers().map(|(source, _)| source).filter(|it| !is_contained(it));
        let mut reasons: Vec<_> = others.map(|source| format!("the provider {source}")).collect();
        reasons.extend(self.reaches_out.iter().cloned());
        reasons.extend(self.has_imports.then(|| "an import block".to_owned()));
        reasons.extend(self.has_provisioners.then(|| "a provisioner".to_owned()));
        if reasons.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("it has {}, so nothing was applied", reasons.join(" and "))).help(
            "`upgrade` really applies and then destroys; give --allow-real only if all that this can reach is disposable",
        ))
    }
}
