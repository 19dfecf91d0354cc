//! The scenario behind `tfprobe upgrade`: apply a commit's configuration, then plan today's.

use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_results::{Combination, ScenarioInfo, StepCommand, without_var_values};
use tfprobe_session::configuration::{
    Configuration, GivenFiles, Inputs, Repository, Side, UserVariableFile,
};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::{files, progress};

use super::hooks::UpgradeHooks;
use super::release;
use crate::commands::guard::Guard;
use crate::commands::why::gate::Allowed;
use crate::scenario::{ClusterNeed, Scenario, Script, Step};

/// The matrix key under which a case names its variable files.
const VAR_FILE: &str = "var_file";

pub struct Upgrade {
    pub from: String,
    pub folder: PathBuf,
    pub inputs: Inputs,
    pub allowed: Vec<Allowed>,
    pub guard: Guard,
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
    /// The examples in a simulation of a folder that is no root module, and else the folder.
    Unstated,
}

/// The one case of a root module.
struct FolderCase {
    upgrade: Upgrade,
    repository: Repository,
    /// The variable files as the commit has them. Today's stands in for one that the commit lacks.
    old_files: GivenFiles,
    new_files: GivenFiles,
    needs_cluster: bool,
}

impl Upgrade {
    /// What follows `tfprobe` in the command that checks these examples, or else the folder.
    pub(super) fn arguments(&self, examples: impl Iterator<Item = String>) -> Vec<String> {
        let mut words = ["upgrade", "--from", &self.from, &self.folder.to_string_lossy()]
            .map(str::to_owned)
            .to_vec();
        words.extend(examples.flat_map(|name| ["--example".to_owned(), name]));
        words.extend(self.inputs.arguments());
        words.extend(self.allowed.iter().flat_map(|it| ["--allow".to_owned(), it.to_string()]));
        words.extend(self.guard.allows_real.then(|| "--allow-real".to_owned()));
        words
    }

    /// A simulated kubernetes provider needs no cluster.
    pub(super) fn needs_cluster(&self, configurations: &[Configuration]) -> bool {
        let uses_one = configurations.iter().any(|it| it.requirements.cluster_user.is_some());
        self.wants_cluster || uses_one && !self.guard.is_simulated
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
            command: without_var_values(command, |_| true),
            digest: files::digest(serde_json::json!(sums).to_string()),
            ..ScenarioInfo::default()
        })
    }

    /// Reads all that the cases need, and refuses what must not be applied.
    pub fn into_scenario(mut self) -> Result<(Scenario, UpgradeHooks)> {
        let repository = Repository::open(&self.folder, &self.from)?;
        let has_examples = !repository.examples(Side::Commit).is_empty();
        let checks_examples = match self.subject {
            UpgradeSubject::Folder => false,
            UpgradeSubject::Examples => has_examples || !self.examples.is_empty(),
            UpgradeSubject::Unstated if !has_examples || repository.is_a_root_module()? => false,
            UpgradeSubject::Unstated => {
                if !self.guard.is_simulated {
                    self.guard.simulate_if_needed(&self.sides(&repository, None)?);
                }
                self.guard.is_simulated
            }
        };
        if checks_examples {
            return release::scenario(self, repository);
        }
        if self.subject == UpgradeSubject::Examples {
            let from = &self.from;
            progress::note(&format!("{from} has no examples, so the module itself is applied"));
        }
        self.scenario_of_the_folder(repository)
    }

    fn scenario_of_the_folder(
        mut self,
        repository: Repository,
    ) -> Result<(Scenario, UpgradeHooks)> {
        let new_files = self.inputs.read_files(&self.folder)?;
        let mut old_files = new_files.clone();
        for (path, file) in &mut old_files {
            if let Some(real) = repository.file_at_commit(path) {
                *file = UserVariableFile::given(path, real, &self.folder)
                    .map_err(|error| error.context(format_args!("at {}", self.from)))?;
            }
        }
        let both = self.sides(&repository, None)?;
        self.guard.simulate_if_needed(&both);
        for (configuration, name) in both.iter().zip(self.side_names()) {
            let checked = self.guard.check_source(&configuration.requirements);
            checked.map_err(|error| error.context(name))?;
        }
        self.inputs.check_names(&both, &new_files)?;
        let names = Vec::from_iter(self.inputs.files().map(|path| path.display().to_string()));
        let mut combination = Combination::new();
        if !names.is_empty() {
            combination.insert(VAR_FILE.to_owned(), names.join(" + ").into());
        }
        let (name, question) = match self.subject {
            UpgradeSubject::Examples => {
                (ScenarioInfo::RELEASE_CHECK, release::question(&self.from))
            }
            _ => ("upgrade", format!("Is it safe to go from {} to the working tree?", self.from)),
        };
        let info = self.info(name, question, self.arguments(std::iter::empty()), &both)?;
        let needs_cluster = self.needs_cluster(&both);
        // The engines take turns at the cluster, because each creates the same cluster-wide objects.
        let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
        let hooks = UpgradeHooks::new(&self, Arc::default());
        let simulate = self.guard.simulate();
        let script = FolderCase { upgrade: self, repository, old_files, new_files, needs_cluster };
        Ok((Scenario::built(info, cluster, simulate, vec![combination], Box::new(script)), hooks))
    }

    fn side_names(&self) -> [String; 2] {
        [format!("the configuration at {}", self.from), "the working tree".to_owned()]
    }

    /// The folder's configuration at the commit and in the working tree.
    fn sides(
        &self,
        repository: &Repository,
        namespace: Option<&str>,
    ) -> Result<[Configuration; 2]> {
        let read = |side, name| {
            repository.configuration(side, namespace).map_err(|error: Error| error.context(name))
        };
        let [old, new] = self.side_names();
        Ok([read(Side::Commit, old)?, read(Side::WorkingTree, new)?])
    }
}

impl Script for FolderCase {
    fn steps(&self, _: &Combination, namespace: &str) -> Result<Vec<Step>> {
        let Self { upgrade, repository, .. } = self;
        let [mut old, mut new] =
            upgrade.sides(repository, self.needs_cluster.then_some(namespace))?;
        let old_values = upgrade.inputs.give_to(&mut old, &self.old_files)?;
        let new_values = upgrade.inputs.give_to(&mut new, &self.new_files)?;
        for path in self.new_files.keys().filter(|path| repository.file_at_commit(path).is_none()) {
            let (from, path) = (&upgrade.from, path.display());
            new.warnings.insert(format!("{from} does not have {path}, so both sides got today's"));
        }
        let warnings = repository.warnings([&old, &new]);
        new.warnings.extend(warnings);
        let apply = Step::new(format!("apply {}", upgrade.from), StepCommand::Apply, Arc::new(old));
        let plan = Step::new("plan the working tree".to_owned(), StepCommand::Plan, Arc::new(new));
        Ok(vec![apply.with_private_variables(old_values), plan.with_private_variables(new_values)])
    }

    fn arguments(&self, _: &Combination) -> Vec<String> {
        self.upgrade.arguments(std::iter::empty())
    }
}
