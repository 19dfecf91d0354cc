//! How each provider of a case is served. Whatever depends on that asks the case's table about the
//! provider that the plan or the state names for an object, and never looks at the object's type.

use std::collections::BTreeMap;

use tfprobe_model::{Constraint, ProviderSource};

const STUB_NAME: &str = "stub";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serving {
    /// The engine attaches to the case's stub, which journals its calls.
    Stub,
    /// tfprobe launches the provider's own program, and passes on and journals each call.
    Relayed,
    /// The provider's own program plans, in a sandbox, and tfprobe fakes the rest.
    Simulated,
    /// The engine launches the provider's own program.
    Direct,
}

impl Serving {
    /// How a provider is served unless a case asks for something else.
    pub fn of(source: &ProviderSource) -> Self {
        if source.name == STUB_NAME { Self::Stub } else { Self::Relayed }
    }

    pub fn is_journalled(self) -> bool {
        self != Self::Direct
    }
}

/// Whether a scenario means this provider by `name`, which is a type such as `aws` or a whole source.
pub fn is_called(source: &ProviderSource, name: &str) -> bool {
    source.name == name || name.contains('/') && name.parse().as_ref() == Ok(source)
}

/// Every provider that any configuration of a case has required so far, since the state may still
/// need one that the present configuration does not.
#[derive(Clone, Debug)]
pub struct ProviderTable(BTreeMap<ProviderSource, (Serving, Constraint)>);

/// The stub needs no `required_providers`, so it is always there under its bare name.
impl Default for ProviderTable {
    fn default() -> Self {
        let bare = ProviderSource::implied_by(STUB_NAME);
        Self([(bare, (Serving::Stub, Constraint::default()))].into())
    }
}

impl ProviderTable {
    /// A later constraint on a provider takes the place of the earlier one.
    pub fn require(&mut self, required: impl IntoIterator<Item = (ProviderSource, Constraint)>) {
        for (source, versions) in required {
            let serving = Serving::of(&source);
            self.require_as(source, serving, versions);
        }
    }

    pub fn require_as(&mut self, source: ProviderSource, serving: Serving, versions: Constraint) {
        self.0.insert(source, (serving, versions));
    }

    /// Every provider but the stub.
    pub fn real(&self) -> impl Iterator<Item = (&ProviderSource, &Constraint)> {
        let entries = self.0.iter().filter(|(_, (serving, _))| *serving != Serving::Stub);
        entries.map(|(source, (_, versions))| (source, versions))
    }

    /// `provider` is what a plan or a state names for an object. The engine sees to any provider
    /// that the table lacks, such as its built-in one.
    pub fn serving(&self, provider: Option<&ProviderSource>) -> Serving {
        provider.and_then(|source| self.0.get(source)).map_or(Serving::Direct, |entry| entry.0)
    }

    pub fn stubs(&self) -> Vec<&ProviderSource> {
        self.served(Serving::Stub).map(|(source, _)| source).collect()
    }

    pub fn served(&self, how: Serving) -> impl Iterator<Item = (&ProviderSource, &Constraint)> {
        let entries = self.0.iter().filter(move |(_, (serving, _))| *serving == how);
        entries.map(|(source, (_, versions))| (source, versions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stubs_that_the_engine_is_told_of_count_as_stubs() {
        let source = |text: &str| text.parse::<ProviderSource>().unwrap();
        let mut table = ProviderTable::default();
        table.require(["acme/stub", "acme/stubborn"].map(|it| (source(it), Constraint::default())));
        assert_eq!(table.stubs(), [&source("acme/stub"), &source("hashicorp/stub")]);
        let serving = |text| table.serving(Some(&source(text)));
        assert_eq!(serving("registry.opentofu.org/acme/stub"), Serving::Stub);
        assert_eq!(serving("acme/stubborn"), Serving::Relayed);
        assert_eq!(serving("example.com/acme/stub"), Serving::Direct);
        assert_eq!(table.serving(None), Serving::Direct);
    }
}
