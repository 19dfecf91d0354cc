//! The scenario behind `tfprobe upgrade`: apply a commit's configuration, then plan today's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::hooks::UpgradeHooks;
use super::release;
use crate::configuration::{Configuration, Repository, Side, VariableFile};
use crate::error::{Error, Result};
use crate::gate::Allowed;
use crate::guard::Guard;
use crate::results::{Combination, ScenarioInfo, StepCommand, value_label};
use crate::scenario::{ClusterNeed, Scenario, Script, Step};
use crate::{files, progress};

/// The matrix key under which each fixture is a case.
const FIXTURE: &str = "var_file";

pub struct Upgrade {
    pub from: String,
    pub folder: PathBuf,
    pub var_files: Vec<PathBuf>,
    pub allowed: Vec<Allowed>,
    pub allows_real: bool,
    pub is_simulated: bool,
    pub subject: UpgradeSubject,
    /// The examples to check, or none for all of them.
    pub examples: Vec<String>,
    /// Whether the user asked for a cluster, which only a fetched module may turn out to need.
    pub wants_cluster: bool,
}

/// What is applied and planned.
#[derive(Clone, Copy, PartialEq)]
pub enum UpgradeSubject {
    Folder,
    /// The folder's examples, or the folder itself if the commit has none.
    Examples,
    /// The same, unless the folder is a root module.
    ExamplesOfAModule,
}

struct Prepared {
    upgrade: Upgrade,
    repository: Repository,
    fixtures: BTreeMap<String, Fixture>,
}

/// A `--var-file`.
struct Fixture {
    /// `None` if the commit does not have the file, so that today's serves both sides.
    at_commit: Option<Arc<VariableFile>>,
    today: Arc<VariableFile>,
}

impl Upgrade {
    /// What follows `tfprobe` in the command that runs some cases: `flag` with each of `values`.
    pub(super) fn arguments(
        &self,
        flag: &str,
        values: impl Iterator<Item = String>,
    ) -> Vec<String> {
        let mut words = ["upgrade", "--from", &self.from, &self.folder.to_string_lossy()]
            .map(str::to_owned)
            .to_vec();
        words.extend(values.flat_map(|value| [flag.to_owned(), value]));
        words.extend(self.allowed.iter().flat_map(|it| ["--allow".to_owned(), it.to_string()]));
        words.extend(self.allows_real.then(|| "--allow-real".to_owned()));
        words
    }

    pub(super) fn guard(&self) -> Guard {
        Guard::new(self.allows_real, self.is_simulated)
    }

    /// A simulated kubernetes provider needs no cluster.
    pub(super) fn needs_cluster(&self, configurations: &[Configuration]) -> bool {
        let uses_one = configurations.iter().any(|it| it.requirements.cluster_user.is_some());
        self.wants_cluster || uses_one && !self.is_simulated
    }

    /// What results say of the scenario. Its digest changes with any of the `configurations`.
    pub(super) fn info(
        &self,
        name: &str,
        question: String,
        command: Vec<String>,
        configurations: &[Configuration],
    ) -> Result<ScenarioInfo> {
        let sums =
            configurations.iter().map(Configuration::checksums).collect::<Result<Vec<_>>>()?;
        let folder = self.folder.display().to_string();
        Ok(ScenarioInfo {
            name: name.to_owned(),
            question,
            file: folder.clone(),
            argument: folder,
            command,
            digest: files::digest(serde_json::json!(sums).to_string()),
            ..ScenarioInfo::default()
        })
    }

    /// Reads all that the cases need, and refuses what must not be applied.
    pub fn into_scenario(self) -> Result<(Scenario, UpgradeHooks)> {
        let repository = Repository::open(&self.folder, &self.from)?;
        let hooks = UpgradeHooks::new(&self);
        let has_examples = !repository.examples(Side::Commit).is_empty();
        let checks_examples = match self.subject {
            UpgradeSubject::Folder => false,
            UpgradeSubject::Examples => has_examples || !self.examples.is_empty(),
            UpgradeSubject::ExamplesOfAModule => has_examples && !repository.is_a_root_module()?,
        };
        if checks_examples {
            let (scenario, examples) = release::scenario(self, repository)?;
            return Ok((scenario, hooks.with_examples(examples)));
        }
        if self.subject == UpgradeSubject::Examples {
            let from = &self.from;
            progress::note(&format!("{from} has no examples, so the module itself is applied"));
        }
        Ok((self.scenario_of_the_folder(repository)?, hooks))
    }

    fn scenario_of_the_folder(self, repository: Repository) -> Result<Scenario> {
        let mut fixtures = BTreeMap::new();
        for path in &self.var_files {
            let name = path.display().to_string();
            let placed = |file: VariableFile| Arc::new(file.placed(&self.folder, path));
            let read = |path| VariableFile::read(&name, path).map(placed);
            let at_commit = repository.file_at_commit(path).map(read).transpose();
            let at_commit = at_commit.map_err(|it| it.context(format_args!("at {}", self.from)))?;
            fixtures.insert(name.clone(), Fixture { at_commit, today: read(path)? });
        }
        let prepared = Prepared { upgrade: self, repository, fixtures };
        let (upgrade, both) = (&prepared.upgrade, prepared.configurations(None)?);
        for (configuration, name) in both.iter().zip(prepared.names()) {
            let checked = upgrade.guard().check_source(&configuration.requirements);
            checked.map_err(|error| error.context(name))?;
        }
        let declared = || both.iter().flat_map(|it| &it.variables);
        for (file, fixture) in
            prepared.fixtures.iter().filter(|_| both.iter().all(|it| it.is_understood))
        {
            // The engine would only warn, and the fixture would not test what it was meant to.
            if let Some(name) =
                fixture.today.values.keys().find(|name| !declared().any(|it| it == *name))
            {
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
        let needs_cluster = upgrade.needs_cluster(&both);

        let (name, question) = match upgrade.subject {
            UpgradeSubject::Examples => {
                (ScenarioInfo::RELEASE_CHECK, release::question(&upgrade.from))
            }
            _ => {
                ("upgrade", format!("Is it safe to go from {} to the working tree?", upgrade.from))
            }
        };
        let command = upgrade.arguments("--var-file", prepared.fixtures.keys().cloned());
        let info = upgrade.info(name, question, command, &both)?;
        // The cases take turns at the cluster, because each fixture creates the same cluster-wide objects.
        let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
        let script = Box::new(FixtureCases { prepared, needs_cluster });
        Ok(Scenario::built(info, cluster, combinations, script))
    }
}

impl Prepared {
    fn names(&self) -> [String; 2] {
        [format!("the configuration at {}", self.upgrade.from), "the working tree".to_owned()]
    }

    fn configurations(&self, namespace: Option<&str>) -> Result<[Configuration; 2]> {
        let read = |side, name| {
            self.repository.configuration(side, namespace).map_err(|error| error.context(name))
        };
        let [old, new] = self.names();
        Ok([read(Side::Commit, old)?, read(Side::WorkingTree, new)?])
    }
}

struct FixtureCases {
    prepared: Prepared,
    needs_cluster: bool,
}

impl Script for FixtureCases {
    fn steps(&self, combination: &Combination, namespace: &str) -> Result<Vec<Step>> {
        let Prepared { upgrade, repository, fixtures } = &self.prepared;
        let [mut old, mut new] =
            self.prepared.configurations(self.needs_cluster.then_some(namespace))?;
        let chosen = combination.get(FIXTURE).and_then(|it| fixtures.get_key_value(it.as_str()?));
        if let Some((name, Fixture { at_commit, today })) = chosen {
            old = old.with_variable_file(at_commit.as_ref().unwrap_or(today).clone());
            new = new.with_variable_file(today.clone());
            new.warnings.extend(at_commit.is_none().then(|| {
                format!("{} does not have {name}, so both sides got today's", upgrade.from)
            }));
        }
        let warnings = repository.warnings([&old, &new]);
        new.warnings.extend(warnings);
        let step = |name, command, configuration| Step::new(name, command, Arc::new(configuration));
        let plan = step("plan the working tree".to_owned(), StepCommand::Plan, new);
        Ok(vec![step(format!("apply {}", upgrade.from), StepCommand::Apply, old), plan])
    }

    fn arguments(&self, combination: &Combination) -> Vec<String> {
        self.prepared.upgrade.arguments("--var-file", combination.values().map(value_label))
    }
}
