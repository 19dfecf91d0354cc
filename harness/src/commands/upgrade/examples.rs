//! A module's release check: each example of the last release is applied, and then planned
//! unchanged against the working tree's module.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_results::{Combination, ScenarioInfo, value_label};
use tfprobe_session::Setup;
use tfprobe_session::configuration::{self, Example, GivenFiles, Repository};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::progress;

use super::check::{Cases, UpgradeCheck};
use super::request::Upgrade;
use super::sides::{Role, Side, Sides};

/// The matrix key under which each example is a case.
const EXAMPLE: &str = "example";

pub(super) struct Examples {
    repository: Repository,
    /// Each example by its path from the module. One that cannot be read is an error of its own
    /// case alone.
    examples: BTreeMap<String, Result<Example>>,
}

pub(super) fn question(from: &str) -> String {
    format!("Does the release after {from} need a new major version?")
}

/// Reads the examples that are to be checked.
pub(super) fn check(mut upgrade: Upgrade, repository: Repository) -> Result<UpgradeCheck> {
    let (from, all) = (&upgrade.from, repository.examples(configuration::Side::Commit));
    let mut notes = Vec::new();
    let mut names = Vec::new();
    for given in upgrade.examples.iter().map(|it| it.trim_end_matches('/')) {
        let found =
            all.iter().find(|it| *it == given || it.strip_prefix("examples/") == Some(given));
        let unknown = || Error::new(format!("{from} has no example {given}")).suggest(given, &all);
        names.push(found.ok_or_else(unknown)?.clone());
    }
    if names.is_empty() {
        let added = repository
            .examples(configuration::Side::WorkingTree)
            .into_iter()
            .filter(|it| !all.contains(it));
        notes.extend(added.map(|it| format!("{it} is not checked: {from} does not have it")));
        names = all;
    }
    let mut examples = BTreeMap::new();
    for name in names {
        match repository.example(&name) {
            Ok(example) if !example.calls_the_module => {
                notes.push(format!("{name} is not checked: it does not call this module"));
            }
            example => drop(examples.insert(name, example)),
        }
    }
    notes.iter().for_each(|note| progress::note(note));
    if examples.is_empty() {
        bail!("no example of {from} calls this module, so there is nothing to check");
    }

    let sides = Vec::from_iter(examples.values().flatten().flat_map(|it| it.sides(None)).flatten());

    upgrade.guard.simulate_if_needed(&sides);
    upgrade.inputs.check_names(&sides, &GivenFiles::new())?;
    let needs_cluster = upgrade.needs_cluster(&sides);
    let command = upgrade.arguments(examples.keys().cloned());
    let info = upgrade.info(ScenarioInfo::RELEASE_CHECK, question(from), command, &sides)?;
    Ok(UpgradeCheck::new(
        upgrade,
        Cases::Examples(Examples { repository, examples }),
        info,
        needs_cluster,
    ))
}

impl Examples {
    pub fn combinations(&self) -> Vec<Combination> {
        let names = self.examples.keys();
        names.map(|name| Combination::from([(EXAMPLE.into(), name.as_str().into())])).collect()
    }

    pub fn sides(
        &self,
        upgrade: &Upgrade,
        combination: &Combination,
        namespace: Option<&str>,
    ) -> Result<Sides<'_>> {
        let example =
            self.examples[&value_label(&combination[EXAMPLE])].as_ref().map_err(Clone::clone)?;
        let [mut old, new] = example.sides(namespace)?;
        upgrade.guard.check_source(&old.requirements)?;
        upgrade.guard.check_source(&new.requirements)?;
        let warnings = self.repository.warnings([&old, &new]);
        old.warnings.extend(warnings.into_iter().chain(example.warnings.clone()));

        let side = |role, mut configuration| -> Result<Side> {
            let values = upgrade.inputs.give_to(&mut configuration, &GivenFiles::new())?;
            let setup = Setup::new(Arc::new(configuration)).with_private_variables(values);
            Ok(Side::new(role, setup, &upgrade.from))
        };
        let mut sides = Sides { old: side(Role::Applied(Some(example)), old)?, new: Vec::new() };
        // With a conflict, no provider could be installed for the example as it is.
        if example.conflicts.is_empty() {
            sides.new.push(side(Role::Example(example), new)?);
        }
        if let Some(adapted) = example.adapted(namespace)? {
            let mut adapted = side(Role::AdaptedExample(example), adapted)?;
            for misfit in &example.misfits {
                adapted.adaptations.push(format!("leave out {misfit}"));
            }
            for (source, _) in &example.conflicts {
                adapted.adaptations.push(format!("take any version of {source}"));
            }
            sides.new.push(adapted);
        }
        Ok(sides)
    }
}
