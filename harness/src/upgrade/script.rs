//! The scenario behind `tfprobe upgrade`: apply a commit's configuration, then plan today's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_model::Value;

use super::allowed::Allowed;
use crate::configuration::{Checkouts, Configuration, share_untracked_variables};
use crate::error::{Context, Error, Result};
use crate::files;
use crate::hcl::{Names, parse_file, read_source};
use crate::results::{Combination, ScenarioInfo, StepCommand, label, value_label};
use crate::scenario::{ClusterNeed, SOME_NAMESPACE, Scenario, Script, Step};

/// The matrix key under which each fixture is a case.
const FIXTURE: &str = "var_file";

pub struct Upgrade {
    pub from: String,
    pub folder: PathBuf,
    pub var_files: Vec<PathBuf>,
    pub allowed: Vec<Allowed>,
    pub allows_real: bool,
    /// Whether the user asked for a cluster, which only a fetched module may turn out to need.
    pub wants_cluster: bool,
}

struct Prepared {
    upgrade: Upgrade,
    /// The folder as it was, and as it is.
    folders: [PathBuf; 2],
    fixtures: BTreeMap<String, BTreeMap<String, Value>>,
    /// Keeps the old folder on disk.
    _checkouts: Checkouts,
}

fn read_variables(path: &Path) -> Result<BTreeMap<String, Value>> {
    let source = read_source(&path.display().to_string(), path)?;
    if path.extension().is_some_and(|it| it == "json") {
        return serde_json::from_str(source.text()).cannot("parse", path);
    }
    // The error leaves out the file's text, which may hold secrets.
    let tersely =
        |error: Error| Error::new(error).context(format_args!("cannot parse {}", source.name()));
    let body = parse_file(&source).map_err(tersely)?;
    let names = Names::new(path.parent().unwrap_or(path), "");
    if let Some(block) = body.blocks().next() {
        return Err(tersely(Error::new(format!(
            "it has a `{}` block, and not only values",
            block.kind
        ))));
    }
    let read = body.attributes().map(|it| Ok((it.name.clone(), names.evaluate(&it.value)?)));
    read.collect::<Result<_>>().map_err(tersely)
}

impl Upgrade {
    fn arguments(&self, fixtures: impl Iterator<Item = String>) -> Vec<String> {
        let mut words = ["upgrade", "--from", &self.from, &self.folder.to_string_lossy()]
            .map(str::to_owned)
            .to_vec();
        words.extend(fixtures.flat_map(|file| ["--var-file".to_owned(), file]));
        words.extend(self.allowed.iter().flat_map(|it| ["--allow".to_owned(), it.to_string()]));
        words.extend(self.allows_real.then(|| "--allow-real".to_owned()));
        words
    }

    /// Reads both configurations and every fixture, and refuses what must not be applied.
    pub fn into_scenario(self) -> Result<Scenario> {
        let checkouts = Checkouts::default();
        let folders = [checkouts.folder(&self.folder, ".", &self.from)?, self.folder.clone()];
        share_untracked_variables(&folders[1], &folders[0])?;
        let fixtures =
            self.var_files.iter().map(|it| Ok((it.display().to_string(), read_variables(it)?)));
        let fixtures = fixtures.collect::<Result<_>>()?;
        let prepared = Prepared { upgrade: self, folders, fixtures, _checkouts: checkouts };
        let (upgrade, both) = (&prepared.upgrade, prepared.configurations(None)?);
        for (configuration, name) in
            both.iter().zip(prepared.names()).filter(|_| !upgrade.allows_real)
        {
            configuration
                .requirements
                .check_no_side_effects()
                .map_err(|error| error.context(name))?;
        }
        let declared = || both.iter().flat_map(|it| it.variables.keys());
        for (file, variables) in
            prepared.fixtures.iter().filter(|_| both.iter().all(|it| it.is_understood))
        {
            // The engine would only warn, and the fixture would not test what it was meant to.
            if let Some(name) = variables.keys().find(|name| !declared().any(|it| it == *name)) {
                let error = Error::new(format!(
                    "{file} sets `{name}`, which neither configuration declares"
                ));
                return Err(error.suggest(name, declared()));
            }
        }
        let mut combinations: Vec<_> = prepared
            .fixtures
            .keys()
            .map(|file| Combination::from([(FIXTURE.to_owned(), file.as_str().into())]))
            .collect();
        combinations.resize(combinations.len().max(1), Combination::new());
        let needs_cluster =
            upgrade.wants_cluster || both.iter().any(|it| it.requirements.cluster_user.is_some());
        let folder = upgrade.folder.display().to_string();
        let sums = [both[0].checksums()?, both[1].checksums()?];
        let info = ScenarioInfo {
            name: "upgrade".to_owned(),
            question: format!("Is it safe to go from {} to the working tree?", upgrade.from),
            file: folder.clone(),
            argument: folder,
            command: upgrade.arguments(prepared.fixtures.keys().cloned()),
            digest: files::sha256(serde_json::json!(sums).to_string())[..16].to_owned(),
            combinations: combinations.iter().map(label).collect(),
            racy: false,
            link: None,
            claims: BTreeMap::new(),
        };
        // The cases take turns at the cluster, because each fixture creates the same cluster-wide objects.
        let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
        let script = Box::new(Cases { prepared, needs_cluster });
        Ok(Scenario::built(info, cluster, combinations, script))
    }
}

impl Prepared {
    fn names(&self) -> [String; 2] {
        [format!("the configuration at {}", self.upgrade.from), "the working tree".to_owned()]
    }

    fn configurations(&self, namespace: Option<&str>) -> Result<[Configuration; 2]> {
        let read = |at: usize| {
            let names = Names::new(&self.folders[at], namespace.unwrap_or(SOME_NAMESPACE));
            Configuration::read(&self.folders[at], &names, namespace)
                .map_err(|error| error.context(&self.names()[at]))
        };
        Ok([read(0)?, read(1)?])
    }
}

struct Cases {
    prepared: Prepared,
    needs_cluster: bool,
}

impl Script for Cases {
    fn steps(&self, combination: &Combination, namespace: &str) -> Result<Vec<Step>> {
        let Prepared { upgrade, fixtures, .. } = &self.prepared;
        let fixture = combination.get(FIXTURE).and_then(|file| fixtures.get(file.as_str()?));
        let step = |name: String, command, configuration: Configuration| {
            let given = fixture.into_iter().flatten();
            let declared = given.filter(|(name, _)| {
                !configuration.is_understood || configuration.variables.contains_key(*name)
            });
            Step {
                variables: declared.map(|(name, value)| (name.clone(), value.clone())).collect(),
                ..Step::new(name, command, Arc::new(configuration))
            }
        };
        let [old, new] = self.prepared.configurations(self.needs_cluster.then_some(namespace))?;
        let plan = step("plan the working tree".to_owned(), StepCommand::Plan, new);
        Ok(vec![step(format!("apply {}", upgrade.from), StepCommand::Apply, old), plan])
    }

    fn arguments(&self, combination: &Combination) -> Vec<String> {
        self.prepared.upgrade.arguments(combination.values().map(value_label))
    }
}
