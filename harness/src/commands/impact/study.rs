//! The case behind `tfprobe impact`: it applies the module, and asks every question beside a plan that
//! changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, EngineVersion, Key, Value};
use tfprobe_results::{Combination, Observation, Redactor, ScenarioInfo, StepCommand, Verdict};
use tfprobe_session::configuration::{Configuration, GivenFiles, Inputs};
use tfprobe_session::engine::WorkspaceName;
use tfprobe_session::in_parallel;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::progress::{self, plural};
use tfprobe_system::sync::lock;

use super::inputs::{Input, inputs_of};
use super::questions::{Baseline, Question};
use super::stored::{Change, Impact};
use crate::commands::guard::Guard;
use crate::report::describe_problem;
use crate::scenario::run::{CaseHooks, Runner, RunningCase, Selection, run_all};
use crate::scenario::{ClusterNeed, Scenario, Script, Step};

/// Data sources of these providers write files while planning, which plans at the same time would share.
const WRITING_PROVIDERS: [&str; 2] = ["archive", "external"];

/// What the user asks for.
#[derive(Clone)]
pub struct Study {
    pub folder: PathBuf,
    pub inputs: Inputs,
    /// Each variable's name with a value to try, as `-var` would take it.
    pub given: Vec<(String, String)>,
    /// The subjects to ask about, or none for all.
    pub only: Vec<String>,
    pub guard: Guard,
    pub workspace: WorkspaceName,
    pub jobs: usize,
}

struct ImpactScript {
    folder: PathBuf,
    inputs: Inputs,
    files: GivenFiles,
    has_cluster: bool,
}

impl Script for ImpactScript {
    fn steps(&self, _: &Combination, namespace: &str) -> Result<Vec<Step>> {
        let mut configuration =
            Configuration::as_written(&self.folder, self.has_cluster.then_some(namespace))?;
        let values = self.inputs.give_to(&mut configuration, &self.files)?;
        let configuration = Arc::new(configuration);
        let step = |(name, command): (&str, _)| {
            Step::new(name.to_owned(), command, configuration.clone())
                .with_private_variables(values.clone())
        };
        Ok([("apply", StepCommand::Apply), ("plan each change", StepCommand::Plan)]
            .map(step)
            .into())
    }

    fn arguments(&self, _: &Combination) -> Vec<String> {
        vec!["impact".to_owned(), self.folder.display().to_string()]
    }
}

struct ImpactHooks<'a> {
    study: &'a Study,
    guard: Guard,
    engine: EngineVersion,
    inputs: Vec<Input>,
    given: BTreeMap<String, Vec<Value>>,
    measured: Mutex<Measured>,
}

#[derive(Default)]
struct Measured {
    objects: BTreeMap<Address, Vec<Address>>,
    always_destroyed: Vec<Address>,
    changes: Vec<Change>,
}

impl Study {
    pub fn run(&self, runner: &Runner, spec: &EngineSpec) -> Result<Impact> {
        let configuration = Configuration::as_written(&self.folder, None)?;
        let mut guard = self.guard;
        guard.simulate_if_needed(std::slice::from_ref(&configuration));
        guard.check_source(&configuration.requirements)?;
        let engine = runner.engine(spec)?.id.release();
        let environment = Environment::new(engine.clone());
        let inputs = inputs_of(&configuration.root_module(&engine)?, &environment);
        let files = self.inputs.read_files(&self.folder)?;
        self.inputs.check_names(std::slice::from_ref(&configuration), &files)?;
        let given_variables =
            self.inputs.give_to(&mut configuration.clone(), &files)?.into_keys().collect();
        let keys = files.values().flat_map(|file| file.contents.assignments.keys());
        let undeclared = BTreeSet::from_iter(
            keys.filter(|name| !configuration.variables.contains(*name)).cloned(),
        );
        let var_files = Vec::from_iter(self.inputs.files().cloned());
        let given = self.given_values(&inputs, &environment)?;

        let has_cluster = configuration.requirements.cluster_user.is_some() && !guard.is_simulated;
        let (folder, digest) =
            (self.folder.display().to_string(), configuration.digest_with(&var_files)?);
        let info = ScenarioInfo {
            name: "impact".to_owned(),
            question: "What does each change destroy?".to_owned(),
            file: folder.clone(),
            argument: folder.clone(),
            digest: digest.clone(),
            ..ScenarioInfo::default()
        };
        let cluster = if has_cluster { ClusterNeed::Shared } else { ClusterNeed::None };
        let steps = Box::new(ImpactScript {
            folder: self.folder.clone(),
            inputs: self.inputs.clone(),
            files,
            has_cluster,
        });
        let scenarios =
            [Scenario::built(info, cluster, guard.simulate(), vec![Combination::new()], steps)];
        let hooks =
            ImpactHooks { study: self, guard, engine, inputs, given, measured: Mutex::default() };
        let selection = Selection::new(&scenarios, &[], None)?.with_hooks(&hooks);
        let mut results = run_all(runner, &selection, std::slice::from_ref(spec), 1)?;
        let mut case =
            results.cases.pop().filter(|_| !results.interrupted).ok_or_else(Error::interrupted)?;
        if !matches!(case.verdict, Verdict::Pass | Verdict::Unsure) {
            case.rerun.clear();
            bail!("{}", describe_problem(&case, &scenarios[0].info));
        }
        let Measured { objects, always_destroyed, changes } =
            hooks.measured.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Impact {
            format: 1,
            tfprobe: env!("CARGO_PKG_VERSION").to_owned(),
            folder,
            var_files: var_files.iter().map(|it| it.display().to_string()).collect(),
            given_variables,
            undeclared_variables: undeclared.into_iter().collect(),
            workspace: (!self.workspace.is_default()).then(|| self.workspace.to_string()),
            digest,
            engine: Some(case.engine),
            providers: case.steps.swap_remove(0).providers,
            simulated: case.simulated,
            warnings: case.warnings,
            objects,
            always_destroyed,
            changes,
        })
    }

    fn given_values(
        &self,
        inputs: &[Input],
        environment: &Environment,
    ) -> Result<BTreeMap<String, Vec<Value>>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for (name, text) in &self.given {
            let name = name.strip_prefix("var.").unwrap_or(name);
            let Some(input) = inputs.iter().find(|it| it.name == name) else {
                let error = Error::new(format!("--set: the module has no variable `{name}`"));
                return Err(error.suggest(name, inputs.iter().map(|it| &it.name)));
            };
            let read = TypeConstraint::read_argument(input.constraint.as_ref(), text, environment);
            // The value may be a secret, so the error does not quote it.
            let Some(value) = read.ok().and_then(|it| input.converted(&it)) else {
                let ty =
                    input.constraint.as_ref().map(|it| it.ty().to_string()).unwrap_or_default();
                bail!("--set: the value for `{name}` is not of its type, {ty}");
            };
            all.entry(name.to_owned()).or_default().push(value);
        }
        Ok(all)
    }
}

impl ImpactHooks<'_> {
    fn questions<'a>(
        &'a self,
        baseline: &Baseline,
        objects: &'a [Address],
    ) -> Result<Vec<Question<'a>>> {
        let only = &self.study.only;
        let names = Vec::from_iter(self.inputs.iter().map(|it| format!("var.{}", it.name)));
        let covers = |entry: &String, address: &Address| {
            entry.parse::<Address>().is_ok_and(|it| it.contains(address))
        };
        let is_known =
            |entry: &&String| names.contains(entry) || objects.iter().any(|it| covers(entry, it));
        if let Some(unknown) = only.iter().find(|it| !is_known(it)) {
            let error = Error::new(format!("--only: there is no variable or object {unknown}"));
            return Err(error.suggest(
                unknown,
                names.iter().cloned().chain(objects.iter().map(Address::to_string)),
            ));
        }
        let inputs =
            self.inputs.iter().zip(&names).filter(|it| only.is_empty() || only.contains(it.1));
        let of_inputs = inputs.flat_map(|(input, _)| {
            baseline.questions_about(input, self.given.get(&input.name).map_or(&[], Vec::as_slice))
        });
        let objects = objects
            .iter()
            .filter(|it| only.is_empty() || only.iter().any(|entry| covers(entry, it)));
        Ok(of_inputs.chain(objects.map(Question::Replace)).collect())
    }

    fn ask_all(&self, case: &mut RunningCase, step: &Step, plan: &Plan) -> Result<Measured> {
        let redactor = Redactor::new(&case.secrets().without_private(), Vec::new());
        let shown = |address: &Address| {
            let mut address = address.clone();
            redactor.address(&mut address);
            address
        };
        let instances = case.state().current().into_values().filter(|it| it.address.is_managed());
        let (addresses, objects): (Vec<_>, BTreeMap<_, _>) = instances
            .map(|it| (it.address.clone(), (shown(&it.address), it.dependencies.clone())))
            .unzip();
        let destroyed = plan.resource_changes.iter().filter(|it| it.change.action.destroys());
        let always_destroyed = Vec::from_iter(destroyed.map(|it| shown(&it.address)));
        let value =
            |it: &Input| Some((it.name.clone(), it.converted(plan.variables.get(&it.name)?)?));
        let mut keys = BTreeMap::<_, usize>::new();
        for key in objects.keys().flat_map(Address::keys) {
            if let Key::Name(name) = key {
                *keys.entry(name).or_default() += 1;
            }
        }
        let baseline = Baseline {
            instance_key: keys.into_iter().rev().max_by_key(|it| it.1).map(|it| it.0.clone()),
            step,
            values: self.inputs.iter().filter_map(value).collect(),
            always_destroyed,
            environment: Environment::new(self.engine.clone()),
            redactor,
            private_redactor: Redactor::new(case.secrets(), Vec::new()),
        };
        let questions = self.questions(&baseline, &addresses)?;

        let mut providers = step.configuration.requirements.providers.keys();
        let writes_files = providers.any(|it| WRITING_PROVIDERS.contains(&it.name.as_str()));
        let jobs = if writes_files { 1 } else { self.study.jobs.min(questions.len()) };
        let bar = progress::count(
            &format!("planning {}", plural(questions.len(), "change")),
            questions.len(),
        );
        let mut changes = case.with_side_planners(jobs, |planners| {
            let idle = Mutex::new(planners);
            let idle = || lock(&idle);
            in_parallel(&questions, jobs, |question| {
                let spare = idle().pop();
                let mut planner =
                    spare.ok_or_else(|| Error::new("there are more jobs than planners"))?;
                let change = baseline.answer(question, &mut planner);
                idle().push(planner);
                bar.inc(1);
                change
            })
        })?;
        for same in changes.chunk_by_mut(|a, b| a.subject == b.subject) {
            same.iter_mut()
                .zip(1..)
                .for_each(|(it, number)| it.id = format!("{}/{number}", it.subject));
        }
        changes.sort_by_cached_key(|it| {
            (std::cmp::Reverse((it.victims().count(), it.unsure.len())), !it.is_of_an_input())
        });
        Ok(Measured { objects, always_destroyed: baseline.always_destroyed, changes })
    }
}

impl CaseHooks for ImpactHooks<'_> {
    fn before_case(&self, case: &mut RunningCase, step: &Step) -> Result<()> {
        match step.command {
            StepCommand::Apply => self.guard.check_modules(case, step),
            _ => Ok(()),
        }
    }

    fn after_plan(
        &self,
        case: &mut RunningCase,
        step: &Step,
        plan: &Plan,
        _: &mut Observation,
    ) -> Result<()> {
        if step.command == StepCommand::Apply {
            return self.guard.check_before_apply(plan, case);
        }
        *lock(&self.measured) = self.ask_all(case, step, plan)?;
        Ok(())
    }

    fn after_step(&self, case: &mut RunningCase, observation: &Observation) -> Result<()> {
        case.check_has_objects(observation)
    }
}
