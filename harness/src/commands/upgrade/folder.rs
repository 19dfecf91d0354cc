//! The upgrade of one root module: the commit's is applied, and the working tree's is planned.

use std::sync::Arc;

use tfprobe_analysis::FreeInputs;
use tfprobe_results::{Combination, ScenarioInfo};
use tfprobe_session::Setup;
use tfprobe_session::configuration::{
    self, Configuration, Gap, GivenFiles, Repository, UserVariableFile,
};
use tfprobe_system::error::{Context, Result};

use super::check::{Cases, UpgradeCheck};
use super::examples;
use super::request::{Upgrade, UpgradeSubject};
use super::sides::{Role, Side, Sides};

/// The matrix key under which a case names its variable files.
const VAR_FILE: &str = "var_file";

pub(super) struct Folder {
    gaps: Vec<Gap>,
    /// The variable files as the commit has them. Today's stands in for one that the commit lacks.
    old_files: GivenFiles,
    new_files: GivenFiles,
}

/// Reads all that the case needs, and refuses what must not be applied.
pub(super) fn check(mut upgrade: Upgrade, repository: Repository) -> Result<UpgradeCheck> {
    let new_files = upgrade.inputs.read_files(&upgrade.folder)?;
    let mut old_files = new_files.clone();
    let mut gaps = upgrade.deployed.gaps.clone();
    for (path, file) in &mut old_files {
        if let Some(real) = repository.file_at_commit(path) {
            *file = UserVariableFile::given(path, real, &upgrade.folder)
                .context(format_args!("at {}", upgrade.from))?;
        } else if !repository.is_the_users_own(path) {
            let reason = format!(
                "{} does not have it, so both sides got today's. If it is your own, have git ignore it",
                upgrade.from
            );
            gaps.push(Gap::new(path.display(), reason));
        }
    }
    let both = configurations(&upgrade, &repository, None)?;
    upgrade.guard.simulate_if_needed(&both);
    for (configuration, name) in both.iter().zip(side_names(&upgrade)) {
        upgrade.guard.check_source(&configuration.requirements).context(name)?;
    }
    upgrade.inputs.check_names(&both, &new_files)?;

    gaps.extend(repository.edits_to_unloaded_files(both.each_ref(), !new_files.is_empty()));
    if upgrade.subject == UpgradeSubject::Examples {
        let reason = "it is edited, and the module does not call it. Check it by its own folder, or add an example";
        gaps.extend(
            repository
                .edited_modules_without_caller(&both)
                .iter()
                .map(|module| Gap::new(module, reason)),
        );
    }

    let (name, question) = match upgrade.subject {
        UpgradeSubject::Examples => {
            (ScenarioInfo::RELEASE_CHECK, examples::question(&upgrade.from))
        }
        _ => ("upgrade", format!("Is it safe to go from {} to the working tree?", upgrade.from)),
    };
    let info = upgrade.info(name, question, upgrade.arguments(std::iter::empty()), &both)?;
    let needs_cluster = upgrade.needs_cluster(&both);
    let of_files =
        old_files.values().chain(new_files.values()).flat_map(|file| file.contents.values());
    let mut values = Vec::from_iter(of_files.map(|(_, value)| value.clone()));
    upgrade
        .deployed
        .unit_inputs
        .iter()
        .for_each(|unit| values.extend(upgrade.inputs.with_unit(unit).values()));
    let repository = repository.narrowed_to(&both, &values);
    let folder = Folder { gaps, old_files, new_files };
    Ok(UpgradeCheck::new(upgrade, repository, Cases::Folder(folder), info, needs_cluster))
}

fn side_names(upgrade: &Upgrade) -> [String; 2] {
    [format!("the configuration at {}", upgrade.from), "the working tree".to_owned()]
}

/// Returns the folder's configuration at the commit and in the working tree.
pub(super) fn configurations(
    upgrade: &Upgrade,
    repository: &Repository,
    namespace: Option<&str>,
) -> Result<[Configuration; 2]> {
    let [old, new] = side_names(upgrade);
    Ok([
        repository.configuration(configuration::Side::Commit, namespace).context(old)?,
        repository.configuration(configuration::Side::WorkingTree, namespace).context(new)?,
    ])
}

impl Folder {
    pub fn combination(upgrade: &Upgrade) -> Combination {
        let names = Vec::from_iter(upgrade.inputs.files().map(|path| path.display().to_string()));
        let mut combination = Combination::new();
        if !names.is_empty() {
            combination.insert(VAR_FILE.to_owned(), names.join(" + ").into());
        }
        combination
    }

    /// `chosen` are values that take the place of the user's.
    pub fn sides(
        &self,
        upgrade: &Upgrade,
        repository: &Repository,
        chosen: Option<&FreeInputs>,
        namespace: Option<&str>,
    ) -> Result<Sides<'_>> {
        let from = &upgrade.from;
        let [mut old, mut new] = configurations(upgrade, repository, namespace)?;
        let [old_inputs, new_inputs] =
            upgrade.deployed.unit_inputs.each_ref().map(|unit| upgrade.inputs.with_unit(unit));
        let mut old_values = old_inputs.give_to(&mut old, &self.old_files)?;
        let mut new_values = new_inputs.give_to(&mut new, &self.new_files)?;
        for (name, value) in chosen.iter().flat_map(|inputs| &inputs.values) {
            old_values.extend(value.clone().map(|value| (name.clone(), value)));
            new_values.extend(
                value
                    .clone()
                    .filter(|_| new.variables.contains(name))
                    .map(|value| (name.clone(), value)),
            );
        }

        let old = Setup::new(Arc::new(old)).with_private_variables(old_values);
        let new = Setup::new(Arc::new(new)).with_private_variables(new_values);
        let role = if upgrade.state.is_some() { Role::Deployed } else { Role::Applied(None) };
        Ok(Sides {
            old: Side::new(role, old, from),
            new: Vec::from_iter(
                (!upgrade.deployed.is_only_read).then(|| Side::new(Role::WorkingTree, new, from)),
            ),
            gaps: self.gaps.clone(),
        })
    }
}
