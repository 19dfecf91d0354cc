//! Applies the module in a session, and asks every question from that state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Address, EngineVersion, Key, Value};
use tfprobe_results::{Observation, Redactor};
use tfprobe_session::configuration::{Configuration, GivenFiles, Inputs, Unit};
use tfprobe_session::engine::{Engine, GivenState, PlanOptions, WorkspaceName};
use tfprobe_session::{Audience, ClusterNeed, Ended, Lab, Needs, Session, Setup, Summary};
use tfprobe_simulator::Upstream;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::progress::{self, plural};

use super::inputs::{Input, inputs_of};
use super::questions::{Baseline, Question, replacements};
use super::stored::{Change, FORMAT, Impact};
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::commands::guard::Guard;
use crate::commands::old_side::{OldSide, adapt, invention_warning};
use crate::report::problem::error_lines;

/// What logs and errors call the two parts of the work.
const APPLY: &str = "apply";
const PLAN: &str = "plan each change";

/// What the user asks for.
#[derive(Clone)]
pub struct Study {
    pub folder: PathBuf,
    /// What Terragrunt has made of the folder, if it is a unit, and its simulated dependencies.
    pub unit: Option<(Unit, Upstream)>,
    pub inputs: Inputs,
    pub state: Option<Arc<GivenState>>,
    /// Each variable's name with a value to try, as `-var` would take it.
    pub given: Vec<(String, String)>,
    /// The subjects to ask about, or none for all.
    pub only: Vec<String>,
    pub guard: Guard,
    pub workspace: WorkspaceName,
    pub jobs: usize,
}

/// A study whose module has been read.
struct Inquiry<'a> {
    study: &'a Study,
    guard: Guard,
    engine: EngineVersion,
    inputs: Vec<Input>,
    given: BTreeMap<String, Vec<Value>>,
}

struct Measured {
    objects: BTreeMap<Address, Vec<Address>>,
    always_destroyed: Vec<Address>,
    changes: Vec<Change>,
    invented_variables: BTreeMap<String, Value>,
    warning: Option<String>,
}

impl Study {
    fn configuration(&self, namespace: Option<&str>) -> Result<Configuration> {
        match &self.unit {
            Some((unit, _)) => unit.configuration(),
            None => Configuration::as_written(&self.folder, namespace),
        }
    }

    pub fn run(&self, lab: &Lab, spec: &EngineSpec) -> Result<Impact> {
        let configuration = self.configuration(None)?;
        let mut guard = self.guard;
        guard.simulate_if_needed(std::slice::from_ref(&configuration));
        guard.check_source(&configuration.requirements)?;
        let engine = lab.engine(spec)?;
        let release = engine.id.release();
        let environment = Environment::new(release.clone());
        let inputs = inputs_of(&configuration.root_module(&release)?, &environment);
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
        let cluster = if has_cluster { ClusterNeed::Shared } else { ClusterNeed::None };
        let upstream = self.unit.as_ref().map(|(_, upstream)| upstream.clone());
        let needs = Needs { cluster, simulate: guard.simulate(), upstream, ..Needs::default() };
        lab.check_can_simulate([&needs])?;
        let digest = configuration.digest_with(&var_files)?;
        let inquiry = Inquiry { study: self, guard, engine: release, inputs, given };
        let (
            Measured { objects, always_destroyed, changes, invented_variables, warning },
            mut summary,
        ) = inquiry.run(lab, &engine, &needs, &files)?;

        let mut warnings = Vec::from_iter(configuration.warnings);
        warnings.extend(summary.warnings.drain(..).chain(warning));
        let redactor = summary.redactor();
        warnings.iter_mut().for_each(|warning| redactor.text(warning));
        Ok(Impact {
            format: FORMAT.version,
            tfprobe: env!("CARGO_PKG_VERSION").to_owned(),
            folder: self.folder.display().to_string(),
            var_files: var_files.iter().map(|it| it.display().to_string()).collect(),
            given_variables,
            invented_variables: invented_variables
                .into_iter()
                .map(|(name, value)| (name, value.to_json()))
                .collect(),
            undeclared_variables: undeclared.into_iter().collect(),
            workspace: (!self.workspace.is_default()).then(|| self.workspace.to_string()),
            digest,
            files_read: summary.files_read,
            only: self.only.clone(),
            engine: Some(engine.id),
            providers: summary.builds.swap_remove(0),
            simulated: summary.simulated,
            warnings,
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
            let Some(value) = read.ok().and_then(|value| input.converted(&value)) else {
                let ty = input
                    .constraint
                    .as_ref()
                    .map(|value| value.ty().to_string())
                    .unwrap_or_default();
                bail!("--set: the value for `{name}` is not of its type, {ty}");
            };
            all.entry(name.to_owned()).or_default().push(value);
        }
        Ok(all)
    }
}

impl Inquiry<'_> {
    fn run(
        &self,
        lab: &Lab,
        engine: &Engine,
        needs: &Needs,
        files: &GivenFiles,
    ) -> Result<(Measured, Summary)> {
        let mut secrets = lab.known_secrets();
        secrets.met.public.add(&self.study.folder.display().to_string());
        secrets.met.public.add(&lab.options.rerun_flags.join(" "));
        let mut last = Observation::default();
        let Ended { result, teardown, summary } =
            lab.with_session("impact", engine, needs, secrets, |session| {
                let namespace = session.namespace.as_ref().map(|namespace| namespace.name.as_str());
                let mut configuration = self.study.configuration(namespace)?;
                let values = self.study.inputs.give_to(&mut configuration, files)?;
                let setup = Setup::new(Arc::new(configuration)).with_private_variables(values);
                session.secrets.note_setups(&[&setup]);
                session.keep_secrets_whole();
                session.account_for_edits(true);
                check_variables_are_read(session, [(APPLY, &setup)])?;
                in_step(APPLY, self.establish(session, &setup, &mut last))?;
                in_step(PLAN, self.measure(session, &setup, &mut last))
            });
        match result.and_then(|measured| teardown.map(|()| measured)) {
            Ok(measured) => Ok((measured, summary)),
            Err(error) => {
                let redactor = summary.redactor();
                let mut reason = error.with_help();
                redactor.text(&mut reason);
                redactor.observation(&mut last);
                let lines = [vec![reason], error_lines(&last)].concat();
                Err(Error::new(lines.join("\n")).with_kind(error.kind))
            }
        }
    }

    /// Applies the module, or plans it from the given state. `last` gets what the engine said.
    fn establish(
        &self,
        session: &mut Session,
        setup: &Setup,
        last: &mut Observation,
    ) -> Result<()> {
        self.guard.check_modules(session, setup, false)?;
        adapt(session, self.guard, self.study.state.as_ref());
        let old =
            OldSide { name: APPLY, setup, later: &[], guard: self.guard, audience: Audience::User };
        session.retry_while_learning(|session| {
            let (recording, ended) = old.establish(session);
            *last = recording.observation;
            ended
        })?;
        session.enter_side(true);
        Ok(())
    }

    /// Plans without a change, and then asks every question. `last` gets what the engine said of the first.
    fn measure(
        &self,
        session: &mut Session,
        setup: &Setup,
        last: &mut Observation,
    ) -> Result<Measured> {
        let (recording, ended) = observe_step(session, PLAN, |session| {
            if !session.load(setup)? {
                return Ok(None);
            }
            let plan = session.plan(&PlanOptions::default(), Audience::User)?;
            plan.map(|plan| self.ask_all(session, &plan)).transpose()
        });
        *last = recording.observation;
        ended?.ok_or_else(|| Error::new(last.failure().unwrap_or_default()))
    }

    fn questions<'a>(
        &'a self,
        baseline: &Baseline,
        objects: &'a [Address],
    ) -> Result<Vec<Question<'a>>> {
        let only = &self.study.only;
        let names = Vec::from_iter(self.inputs.iter().map(|it| format!("var.{}", it.name)));
        let covers = |entry: &String, address: &Address| {
            entry.parse::<Address>().is_ok_and(|outer| outer.contains(address))
        };
        let is_known =
            |entry: &&String| names.contains(entry) || objects.iter().any(|it| covers(entry, it));
        if let Some(unknown) = only.iter().find(|entry| !is_known(entry)) {
            let error = Error::new(format!("--only: there is no variable or object {unknown}"));
            return Err(error.suggest(
                unknown,
                names.iter().cloned().chain(objects.iter().map(Address::to_string)),
            ));
        }
        let inputs = self
            .inputs
            .iter()
            .zip(&names)
            .filter(|(_, name)| only.is_empty() || only.contains(name));
        let of_inputs = inputs.flat_map(|(input, _)| {
            baseline.questions_about(input, self.given.get(&input.name).map_or(&[], Vec::as_slice))
        });
        let of_objects = match only.is_empty() {
            true => Vec::from_iter(
                objects
                    .chunk_by(|one, other| one.without_keys() == other.without_keys())
                    .flat_map(replacements),
            ),
            false => objects
                .chunks(1)
                .filter(|one| only.iter().any(|entry| covers(entry, &one[0])))
                .map(Question::Replace)
                .collect(),
        };
        Ok(of_inputs.chain(of_objects).collect())
    }

    fn ask_all(&self, session: &mut Session, plan: &Plan) -> Result<Measured> {
        let redactor = Redactor::new(&session.secrets.met.without_private(), Vec::new());
        let shown = |address: &Address| {
            let mut address = address.clone();
            redactor.address(&mut address);
            address
        };
        let instances = session
            .state()
            .current()
            .into_values()
            .filter(|instance| instance.address.is_managed());
        let (mut addresses, objects): (Vec<_>, BTreeMap<_, _>) = instances
            .map(|instance| {
                (
                    instance.address.clone(),
                    (shown(&instance.address), instance.dependencies.clone()),
                )
            })
            .unzip();
        addresses.sort_by_cached_key(Address::without_keys);
        let destroyed = plan.resource_changes.iter().filter(|it| it.change.action.destroys());
        let always_destroyed = Vec::from_iter(destroyed.clone().map(|entry| shown(&entry.address)));
        let is_simulated = |entry: &&ResourceChange| {
            self.study.state.is_none() && session.is_simulated_object(&entry.address)
        };
        let restless = destroyed
            .filter(is_simulated)
            .map(|entry| (entry.address.clone(), entry.change.after.clone()))
            .collect();
        let value = |input: &Input| {
            Some((input.name.clone(), input.converted(plan.variables.get(&input.name)?)?))
        };
        let mut keys = BTreeMap::<_, usize>::new();
        for key in objects.keys().flat_map(Address::keys) {
            if let Key::Name(name) = key {
                *keys.entry(name).or_default() += 1;
            }
        }
        let baseline = Baseline {
            instance_key: keys
                .into_iter()
                .rev()
                .max_by_key(|(_, count)| *count)
                .map(|(key, _)| key.clone()),
            values: self.inputs.iter().filter_map(value).collect(),
            always_destroyed,
            restless,
            environment: Environment::new(self.engine.clone()),
            redactor,
            private_redactor: Redactor::new(&session.secrets.met, Vec::new()),
        };
        let questions = self.questions(&baseline, &addresses)?;

        let bar = progress::count(
            &format!("planning {}", plural(questions.len(), "change")),
            questions.len(),
        );
        let mut changes = session.plan_each(&questions, self.study.jobs, |question, planner| {
            let change = baseline.answer(question, planner);
            bar.inc(1);
            change
        })?;
        for same in changes.chunk_by_mut(|a, b| a.subject == b.subject) {
            same.iter_mut()
                .zip(1..)
                .for_each(|(change, number)| change.id = format!("{}/{number}", change.subject));
        }
        changes.sort_by_cached_key(|change| {
            (
                std::cmp::Reverse((change.sure_count(), change.unsure_count())),
                !change.is_of_an_input(),
            )
        });
        let (invented_variables, warning) =
            (session.invented_variables(), invention_warning(session));
        Ok(Measured {
            objects,
            always_destroyed: baseline.always_destroyed,
            changes,
            invented_variables,
            warning,
        })
    }
}
