//! What a caller asks of a session: what it needs when it opens, and what is loaded into it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;
use tfprobe_model::Value;
use tfprobe_provider_stub::Declarations;
use tfprobe_simulator::Upstream;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};

use crate::configuration::Configuration;
use crate::engine::WorkspaceName;
use crate::simulation::Mocks;

/// What a session must have from its start.
#[derive(Clone, Default)]
pub struct Needs {
    pub cluster: ClusterNeed,
    /// `None` if its providers really apply, unless the whole run is simulated.
    pub simulate: Option<Simulate>,
    /// These two take the place of the run's.
    pub workspace: Option<WorkspaceName>,
    pub mocks: Option<Arc<Mocks>>,
    /// The roots whose outputs it reads, if it is one of several.
    pub upstream: Option<Upstream>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClusterNeed {
    #[default]
    None,
    Shared,
    /// No other session may use the cluster meanwhile.
    Exclusive,
}

/// Which providers of a session are simulated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Simulate {
    /// All that could reach a service.
    All,
    /// The providers with these names, such as `aws`, or these sources.
    Named(Vec<String>),
}

/// A configuration, with everything else that an engine needs to plan it.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Two setups that share this `Arc` are known to have the same files.
    pub configuration: Arc<Configuration>,
    /// The values of variables that the configuration declares.
    pub variables: BTreeMap<String, Value>,
    /// Whether the variables come from flags, the environment or an ignored file, and so stand in
    /// no source that reports may show.
    pub has_private_variables: bool,
    /// The engine to switch to. Later setups keep it.
    pub engine: Option<EngineSpec>,
    /// The builds to switch to, each with the name of its provider. Later setups keep them.
    pub providers: Vec<(String, ProviderChoice)>,
    /// The stub's declared types.
    pub declarations: Arc<Declarations>,
}

impl Setup {
    pub fn new(configuration: Arc<Configuration>) -> Self {
        Self {
            configuration,
            variables: BTreeMap::new(),
            has_private_variables: false,
            engine: None,
            providers: Vec::new(),
            declarations: Arc::default(),
        }
    }

    /// Whether the variable gets a value from anywhere but its default.
    pub fn gives(&self, variable: &str) -> bool {
        self.variables.contains_key(variable)
            || self.configuration.variable_files().any(|file| file.contents.sets(variable))
    }

    pub fn with_private_variables(self, variables: BTreeMap<String, Value>) -> Self {
        Self { variables, has_private_variables: true, ..self }
    }
}

/// A build of a provider that the user has named.
#[derive(Clone, Debug)]
pub enum ProviderChoice {
    Release(Version),
    /// A binary, or a folder that holds it.
    Build(PathBuf),
}

impl ProviderChoice {
    /// A path is taken from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        match text.strip_prefix('v').unwrap_or(text).parse() {
            _ if text.contains('/') => Ok(Self::Build(folder.join(text))),
            Ok(version) => Ok(Self::Release(version)),
            Err(_) => Err(Error::new(format!("{text:?} is neither a release nor a path")).help(
                "write one whole version, such as \"3.1.0\", or a path with a slash, such as \
                 \"./terraform-provider-acme\"",
            )),
        }
    }
}
