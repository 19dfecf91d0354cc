//! What the user asks of `tfprobe upgrade`, and whether that means a folder or its examples.

use std::path::PathBuf;

use tfprobe_results::{ScenarioInfo, Secrets, without_var_values};
use tfprobe_session::Needs;
use tfprobe_session::configuration::{Configuration, Gap, Inputs, Repository, Side, UnitInputs};
use tfprobe_system::error::Result;
use tfprobe_system::{files, progress};

use super::check::UpgradeCheck;
use super::{examples, folder};
use crate::cli::input_flags::NamedState;
use crate::commands::guard::Guard;
use crate::commands::why::gate::Allowed;

pub struct Upgrade {
    pub from: String,
    pub folder: PathBuf,
    pub inputs: Inputs,
    pub state: Option<NamedState>,
    pub allowed: Vec<Allowed>,
    pub guard: Guard,
    pub subject: UpgradeSubject,
    /// The examples to check, or none for all of them.
    pub examples: Vec<String>,
    /// Whether the user asked for a cluster, which only a fetched module may turn out to need.
    pub wants_cluster: bool,
    /// If not, the verdict has to hold in any workspace.
    pub is_workspace_chosen: bool,
    pub deployed: Deployed,
}

/// What `check` knows of a root that is one of several.
#[derive(Default)]
pub struct Deployed {
    pub needs: Needs,
    /// What Terragrunt gives to each side.
    pub unit_inputs: [UnitInputs; 2],
    pub gaps: Vec<Gap>,
    /// The secrets of the roots that it reads.
    pub secrets: Secrets,
    /// Whether only its outputs are wanted, so that nothing is planned after the old side.
    pub is_only_read: bool,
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

impl Upgrade {
    /// What follows `tfprobe` in the command that checks these examples, or else the folder.
    pub fn arguments(&self, examples: impl Iterator<Item = String>) -> Vec<String> {
        let mut words = ["upgrade", "--from", &self.from, &self.folder.to_string_lossy()]
            .map(str::to_owned)
            .to_vec();
        words.extend(examples.flat_map(|name| ["--example".to_owned(), name]));
        words.extend(
            self.state
                .iter()
                .flat_map(|given| ["--state".to_owned(), given.path.display().to_string()]),
        );
        words.extend(self.inputs.arguments());
        words.extend(self.allowed.iter().flat_map(|it| ["--allow".to_owned(), it.to_string()]));
        words.extend(self.guard.allows_real.then(|| "--allow-real".to_owned()));
        words
    }

    /// A simulated kubernetes provider needs no cluster.
    pub fn needs_cluster(&self, configurations: &[Configuration]) -> bool {
        let uses_one = configurations.iter().any(|it| it.requirements.cluster_user.is_some());
        self.wants_cluster || uses_one && !self.guard.is_simulated
    }

    /// What results say of the scenario. Its digest changes with any of the `configurations`.
    pub fn info(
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
    pub fn into_check(mut self, repository: Repository) -> Result<UpgradeCheck> {
        let has_examples = !repository.examples(Side::Commit).is_empty();
        let checks_examples = match self.subject {
            UpgradeSubject::Folder => false,
            UpgradeSubject::Examples => has_examples || !self.examples.is_empty(),
            UpgradeSubject::Unstated if !has_examples || repository.is_a_root_module()? => false,
            UpgradeSubject::Unstated => {
                if !self.guard.is_simulated {
                    self.guard.simulate_if_needed(&folder::configurations(
                        &self,
                        &repository,
                        None,
                    )?);
                }
                self.guard.is_simulated
            }
        };
        if checks_examples {
            return examples::check(self, repository);
        }
        if self.subject == UpgradeSubject::Examples {
            let from = &self.from;
            progress::note(&format!("{from} has no examples, so the module itself is applied"));
        }
        folder::check(self, repository)
    }
}
