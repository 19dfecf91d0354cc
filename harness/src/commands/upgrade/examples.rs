//! A module's release check: each example of the last release is applied, and then planned
//! unchanged against the working tree's module. An edited module that no example calls gets a caller.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_analysis::FreeInputs;
use tfprobe_config::eval::Environment;
use tfprobe_model::{EngineName, EngineVersion, Value};
use tfprobe_results::{Combination, ScenarioInfo, label, value_label};
use tfprobe_session::Setup;
use tfprobe_session::configuration::{self, Configuration, Example, GivenFiles, Repository};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::progress;

use super::check::{Cases, UpgradeCheck};
use super::coverage::inputs_at;
use super::request::Upgrade;
use super::sides::{Role, Side, Sides};

/// The matrix key under which each example is a case.
const EXAMPLE: &str = "example";

#[derive(Default)]
pub(super) struct Examples {
    /// Each example by its path from the module. That of a caller is the called module's.
    names: Vec<String>,
    /// The arguments of each caller, by its name.
    callers: BTreeMap<String, BTreeMap<String, Value>>,
    /// Each case by its label. An example that cannot be read is an error of its own case alone.
    prepared: BTreeMap<String, Result<Example>>,
    /// The files of `--var-file`, which both sides get as they are today.
    files: GivenFiles,
}

pub(super) fn question(from: &str) -> String {
    format!("Does the release after {from} need a new major version?")
}

fn combination_of(name: &str) -> Combination {
    Combination::from([(EXAMPLE.into(), name.into())])
}

/// Reads the examples that are to be checked.
pub(super) fn check(mut upgrade: Upgrade, repository: Repository) -> Result<UpgradeCheck> {
    let (from, all) = (&upgrade.from, repository.examples(configuration::Side::Commit));
    let modules = repository.edited_modules_without_caller(&[]);
    let (mut examples, mut notes) = (Examples::default(), Vec::new());
    let mut names = Vec::new();
    for given in upgrade.examples.iter().map(|given| given.trim_end_matches('/')) {
        match all
            .iter()
            .find(|name| *name == given || name.strip_prefix("examples/") == Some(given))
        {
            Some(name) => names.push(name.clone()),
            None if modules.iter().any(|module| module == given) => {
                examples.add_caller(&repository, given)
            }
            None => {
                return Err(
                    Error::new(format!("{from} has no example {given}")).suggest(given, &all)
                );
            }
        }
    }
    if upgrade.examples.is_empty() {
        let today = repository.examples(configuration::Side::WorkingTree);
        let added = today.into_iter().filter(|name| !all.contains(name));
        notes.extend(added.map(|name| format!("{name} is not checked: {from} does not have it")));
        names = all;
    }
    for name in names {
        match repository.example(&name, None) {
            Ok(example) if !example.calls_the_module => {
                notes.push(format!("{name} is not checked: it does not call this module"));
            }
            example => examples.add(name, example),
        }
    }
    notes.iter().for_each(|note| progress::note(note));
    if examples.names.is_empty() {
        bail!("no example of {from} calls this module, so there is nothing to check");
    }
    let mut sides = examples.configurations();
    if upgrade.examples.is_empty() {
        for module in repository.edited_modules_without_caller(&sides) {
            examples.add_caller(&repository, &module);
        }
        if !examples.callers.is_empty() {
            sides = examples.configurations();
        }
    }

    upgrade.guard.simulate_if_needed(&sides);
    examples.files = upgrade.inputs.read_files(&upgrade.folder)?;
    upgrade.inputs.check_names(&sides, &examples.files)?;
    let needs_cluster = upgrade.needs_cluster(&sides);
    let command = upgrade.arguments(examples.names.iter().cloned());
    let info = upgrade.info(ScenarioInfo::RELEASE_CHECK, question(from), command, &sides)?;
    Ok(UpgradeCheck::new(upgrade, repository, Cases::Examples(examples), info, needs_cluster))
}

impl Examples {
    fn add(&mut self, name: String, example: Result<Example>) {
        if self.prepared.insert(label(&combination_of(&name)), example).is_none() {
            self.names.push(name);
            self.names.sort();
        }
    }

    /// Adds an example that calls this module with a sample for each required variable.
    fn add_caller(&mut self, repository: &Repository, module: &str) {
        let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
        let inputs = inputs_at(repository, &repository.place_of_module(module), &environment);
        let samples = inputs.iter().filter(|input| input.is_required).filter_map(|input| {
            Some((
                input.name.clone(),
                input.other_values(Value::MISSING, &environment).into_iter().next()?,
            ))
        });
        let arguments = samples.collect();
        self.add(module.to_owned(), repository.caller_of(module, &arguments, None));
        self.callers.insert(module.to_owned(), arguments);
    }

    /// Prepares a case in which one of the examples gives its call other inputs.
    pub fn add_variant(
        &mut self,
        repository: &Repository,
        combination: &Combination,
        inputs: &FreeInputs,
    ) {
        let name = Self::name_in(combination).unwrap_or_default();
        let example = match self.callers.get(&name) {
            Some(arguments) => repository.caller_of(&name, arguments, Some(inputs)),
            None => repository.example(&name, Some(inputs)),
        };
        self.prepared.insert(label(combination), example);
    }

    /// Returns both sides of each example that can be read.
    fn configurations(&self) -> Vec<Configuration> {
        self.prepared.values().flatten().flat_map(|example| example.sides(None)).flatten().collect()
    }

    pub fn combinations(&self) -> Vec<Combination> {
        self.names.iter().map(|name| combination_of(name)).collect()
    }

    pub fn name_in(combination: &Combination) -> Option<String> {
        combination.get(EXAMPLE).map(value_label)
    }

    pub fn is_a_caller(&self, combination: &Combination) -> bool {
        Self::name_in(combination).is_some_and(|name| self.callers.contains_key(&name))
    }

    pub fn sides(
        &self,
        upgrade: &Upgrade,
        combination: &Combination,
        namespace: Option<&str>,
    ) -> Result<Sides<'_>> {
        let example = self.prepared[&label(combination)].as_ref().map_err(Clone::clone)?;
        let [mut old, new] = example.sides(namespace)?;
        upgrade.guard.check_source(&old.requirements)?;
        upgrade.guard.check_source(&new.requirements)?;
        old.warnings.extend(example.warnings.clone());

        let side = |role, mut configuration| -> Result<Side> {
            let values = upgrade.inputs.give_to(&mut configuration, &self.files)?;
            let is_own = matches!(role, Role::NewExample);
            configuration.give_first(example.variable_file(is_own));
            let setup = Setup::new(Arc::new(configuration)).with_private_variables(values);
            Ok(Side::new(role, setup, &upgrade.from))
        };
        let old = side(Role::Applied(Some(example)), old)?;
        let mut sides = Sides { old, new: Vec::new(), gaps: Vec::new() };
        // With a conflict, no provider could be installed for the example as it is.
        if example.conflicts.is_empty() {
            sides.new.push(side(Role::Example(example), new)?);
        }
        if let Some(adapted) = example.adapted(namespace)? {
            let mut adapted = side(Role::AdaptedExample(example), adapted)?;
            for block in &example.incompatible_blocks {
                adapted.adaptations.push(format!("leave out {block}"));
            }
            for (source, _) in &example.conflicts {
                adapted.adaptations.push(format!("take any version of {source}"));
            }
            sides.new.push(adapted);
        }
        let rewritten = example.rewritten(namespace).filter(|configuration| {
            upgrade.guard.check_source(&configuration.requirements).is_ok()
        });
        sides
            .new
            .extend(rewritten.and_then(|configuration| side(Role::NewExample, configuration).ok()));
        Ok(sides)
    }
}
