//! The one table of what each well-known provider does on the machine that runs it.

use crate::ProviderSource;

/// What a provider's resources and data sources touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the state.
    State,
    /// The resources touch only the state, but a data source reaches a service.
    StateAndLookups,
    /// The files that a plan names.
    NamedFiles,
    /// The provider renders text, from files or into files that no plan need name.
    Templates,
    /// The data sources write files or run programs, even while planning.
    FilesWhilePlanning,
    /// A Kubernetes cluster.
    Cluster,
    /// Anything at all. Every provider that the table lacks has this reach.
    Service,
}

impl Reach {
    /// Returns the reach of the provider with this namespace and name, whichever host has it.
    pub fn of(namespace: &str, name: &str) -> Self {
        match (namespace, name) {
            ("hashicorp" | "opentofu" | "builtin", _) => Self::of_official(name),
            _ => Self::Service,
        }
    }

    /// Returns the reach of the provider that HashiCorp or OpenTofu publishes under this name.
    pub fn of_official(name: &str) -> Self {
        match name {
            "terraform" | "null" | "random" | "time" => Self::State,
            "tls" => Self::StateAndLookups,
            "local" => Self::NamedFiles,
            "cloudinit" | "template" => Self::Templates,
            "archive" | "external" => Self::FilesWhilePlanning,
            "kubernetes" | "helm" => Self::Cluster,
            _ => Self::Service,
        }
    }

    /// Whether the provider does all of its work locally, so that a simulation runs it for real.
    pub fn is_local(self) -> bool {
        matches!(self, Self::State | Self::NamedFiles | Self::Templates | Self::FilesWhilePlanning)
    }

    /// Whether a real apply stays within a working copy and a cluster of tfprobe's own, once the
    /// plan's file names have been checked.
    pub fn can_be_contained(self) -> bool {
        matches!(self, Self::State | Self::NamedFiles | Self::Cluster)
    }

    /// Whether the provider's objects exist nowhere but in the state.
    pub fn keeps_nothing(self) -> bool {
        matches!(self, Self::State | Self::StateAndLookups)
    }
}

impl ProviderSource {
    /// Returns the reach that the namespace and name imply. That is enough for a sandboxed provider.
    pub fn reach(&self) -> Reach {
        Reach::of(&self.namespace, &self.name)
    }

    /// Returns the known reach only if the provider is surely HashiCorp's own, because any other host
    /// can publish under that name.
    pub fn trusted_reach(&self) -> Reach {
        if self.is_built_in() || *self == Self::implied_by(&self.name) {
            self.reach()
        } else {
            Reach::Service
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_well_known_name_is_trusted_only_from_its_maker() {
        let reaches = |text: &str| {
            let source: ProviderSource = text.parse().unwrap();
            (source.reach(), source.trusted_reach())
        };
        assert_eq!(reaches("hashicorp/null"), (Reach::State, Reach::State));
        assert_eq!(reaches("terraform.io/builtin/terraform"), (Reach::State, Reach::State));
        assert_eq!(reaches("example.com/hashicorp/null"), (Reach::State, Reach::Service));
        assert_eq!(reaches("acme/null"), (Reach::Service, Reach::Service));
        assert_eq!(reaches("hashicorp/aws"), (Reach::Service, Reach::Service));
    }
}
