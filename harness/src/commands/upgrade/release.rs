//! A module's release check: each example of the last release is applied, and then planned
//! unchanged against the working tree's module.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_results::{Combination, ScenarioInfo, StepCommand, value_label};
use tfprobe_session::configuration::{Example, GivenFiles, Repository, Side};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::progress;

use super::hooks::UpgradeHooks;
use super::script::Upgrade;
use crate::scenario::{ClusterNeed, Scenario, Script, Step};

/// The matrix key under which each example is a case.
const EXAMPLE: &str = "example";
pub(super) const PLAN_UNCHANGED: &str = "plan it with the new module";
const PLAN_ADAPTED: &str = "plan what still fits the new module";

/// By their path from the module. One that cannot be read is an error of its own case alone.
pub(super) type Examples = BTreeMap<String, Result<Example>>;

struct ExampleCases {
    upgrade: Upgrade,
    repository: Repository,
    examples: Arc<Examples>,
    needs_cluster: bool,
}

pub(super) fn question(from: &str) -> String {
    format!("Does the release after {from} need a new major version?")
}

pub(super) fn scenario(
    mut upgrade: Upgrade,
    repository: Repository,
) -> Result<(Scenario, UpgradeHooks)> {
    let (from, all) = (&upgrade.from, repository.examples(Side::Commit));
    let mut notes = Vec::new();
    let mut names = Vec::new();
    for given in upgrade.examples.iter().map(|it| it.trim_end_matches('/')) {
        let found =
            all.iter().find(|it| *it == given || it.strip_prefix("examples/") == Some(given));
        let unknown = || Error::new(format!("{from} has no example {given}")).suggest(given, &all);
        names.push(found.ok_or_else(unknown)?.clone());
    }
    if names.is_empty() {
        let added =
            repository.examples(Side::WorkingTree).into_iter().filter(|it| !all.contains(it));
        notes.extend(added.map(|it| format!("{it} is not checked: {from} does not have it")));
        names = all;
    }
    let mut examples = Examples::new();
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
    let combination = |name: &String| Combination::from([(EXAMPLE.into(), name.as_str().into())]);
    let combinations = Vec::from_iter(examples.keys().map(combination));
    let command = upgrade.arguments(examples.keys().cloned());
    let info = upgrade.info(ScenarioInfo::RELEASE_CHECK, question(from), command, &sides)?;
    let cluster = if needs_cluster { ClusterNeed::Exclusive } else { ClusterNeed::None };
    let examples = Arc::new(examples);
    let hooks = UpgradeHooks::new(&upgrade, examples.clone());
    let simulate = upgrade.guard.simulate();
    let script = ExampleCases { upgrade, repository, examples, needs_cluster };
    Ok((Scenario::built(info, cluster, simulate, combinations, Box::new(script)), hooks))
}

impl Script for ExampleCases {
    fn steps(&self, combination: &Combination, namespace: &str) -> Result<Vec<Step>> {
        let name = combination.values().map(value_label).next().unwrap_or_default();
        let example = self.examples[&name].as_ref().map_err(Clone::clone)?;
        let namespace = self.needs_cluster.then_some(namespace);
        let [mut old, new] = example.sides(namespace)?;
        [&old, &new].iter().try_for_each(|it| self.upgrade.guard.check_source(&it.requirements))?;
        let warnings = self.repository.warnings([&old, &new]);
        old.warnings.extend(warnings.into_iter().chain(example.warnings.clone()));

        let step = |name: String, command, mut configuration| {
            let values = self.upgrade.inputs.give_to(&mut configuration, &GivenFiles::new())?;
            let step =
                Step::new(name, command, Arc::new(configuration)).with_private_variables(values);
            Ok::<_, Error>(Step { may_fail: command == StepCommand::Plan, ..step })
        };
        let plan =
            |name: &str, configuration| step(name.to_owned(), StepCommand::Plan, configuration);
        let mut steps =
            vec![step(format!("apply {}", self.upgrade.from), StepCommand::Apply, old)?];
        // No provider could be installed for the example as it is.
        if example.conflicts.is_empty() {
            steps.push(plan(PLAN_UNCHANGED, new)?);
        }
        if let Some(adapted) = example.adapted(namespace)? {
            let lifted = example.conflicts.iter().map(|it| format!("take any version of {}", it.0));
            let does = example.misfits.iter().map(|it| format!("leave out {it}")).chain(lifted);
            steps.push(Step { does: does.collect(), ..plan(PLAN_ADAPTED, adapted)? });
        }
        Ok(steps)
    }

    fn arguments(&self, combination: &Combination) -> Vec<String> {
        self.upgrade.arguments(combination.values().map(value_label))
    }
}
