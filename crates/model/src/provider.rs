//! Provider source addresses.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use crate::{EngineName, Word};

crate::words! {
    /// The registries in which the engines look for a source that names no host. A provider has one
    /// identity in both, so that a state can go from one engine to the other.
    PublicRegistry {
        Terraform = "registry.terraform.io",
        OpenTofu = "registry.opentofu.org",
    }
}

impl PublicRegistry {
    pub fn of(engine: EngineName) -> Self {
        match engine {
            EngineName::Terraform => Self::Terraform,
            EngineName::Tofu => Self::OpenTofu,
        }
    }

    /// The registry that a source such as `registry.terraform.io/acme/db` starts with.
    pub fn named_in(source: &str) -> Option<Self> {
        Self::from_word(&source.split('/').next()?.to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderSource {
    /// `None` for either public host.
    pub host: Option<String>,
    pub namespace: String,
    pub name: String,
}

impl ProviderSource {
    /// The provider that a local name stands for when `required_providers` does not say.
    pub fn implied_by(name: &str) -> Self {
        Self { host: None, namespace: "hashicorp".to_owned(), name: name.to_lowercase() }
    }

    /// The provider in the address of a provider's configuration, such as
    /// `module.db.provider["registry.opentofu.org/acme/db"].west`.
    pub(crate) fn of_configuration(address: &str) -> Option<Self> {
        address.split_once("provider[\"")?.1.split_once('"')?.0.parse().ok()
    }

    /// Reads a `provider_name`. One that is no source, as from before Terraform 0.13, is `None`.
    pub(crate) fn deserialize_name<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Self>, D::Error> {
        Ok(Option::<String>::deserialize(from)?.and_then(|name| name.parse().ok()))
    }

    /// Whether it is the provider of `terraform_data`, which is part of each engine.
    pub fn is_built_in(&self) -> bool {
        self.host.as_deref() == Some("terraform.io") && self.namespace == "builtin"
    }

    pub fn talks_to_a_cluster(&self) -> bool {
        self.reach() == crate::Reach::Cluster
    }

    /// This provider in one registry only, for finding its program.
    pub fn in_registry(&self, registry: PublicRegistry) -> Self {
        Self { host: Some(registry.to_string()), ..self.clone() }
    }

    /// Every `host/namespace/name` under which an engine may ask for it.
    pub fn full_names(&self) -> Vec<String> {
        let hosts =
            self.host.as_deref().map_or(PublicRegistry::words().collect(), |host| vec![host]);
        hosts.iter().map(|host| format!("{host}/{}/{}", self.namespace, self.name)).collect()
    }
}

impl FromStr for ProviderSource {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.to_lowercase();
        let parts: Vec<_> = text.split('/').collect();
        // The parts become folder names in the cache.
        if parts.iter().any(|part| !part.starts_with(char::is_alphanumeric)) {
            return Err(());
        }
        let (host, namespace, name) = match parts[..] {
            [name] => return Ok(Self::implied_by(name)),
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (
                Some(host).filter(|host| PublicRegistry::from_word(host).is_none()),
                namespace,
                name,
            ),
            _ => return Err(()),
        };
        Ok(Self {
            host: host.map(str::to_owned),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
