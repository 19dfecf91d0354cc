//! One step: configuration, outside changes, state commands, plan, apply.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Value};
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::{Observation, Phase, StepCommand, hidden};
use tfprobe_session::calls::CallLog;
use tfprobe_session::engine::{PlanMode, PlanOptions, Ran, StateCommand};
use tfprobe_session::observed_plan::ObservedPlan;
use tfprobe_session::witness;
use tfprobe_simulator::Doubt;
use tfprobe_system::error::{Error, Result};

use super::hooks::RunningCase;
use super::probe::Probe;
use crate::scenario::judge::{Seen, Values};
use crate::scenario::{Check, Observed, Step};

/// What a step has shown so far.
struct StepRecord {
    observation: Observation,
    values: Values,
    calls: CallLog,
    plan: Option<ObservedPlan>,
    whole_plan: Option<Plan>,
    /// The simulated providers' doubts about the step's own plan.
    doubts: Vec<Doubt>,
}

impl Probe<'_> {
    /// Returns what was seen, and an error if tfprobe itself could not finish the step.
    pub(super) fn run_step(&mut self, step: &Step) -> (Seen, Result<()>) {
        let (_span, started) =
            (tracing::info_span!("step", name = step.name).entered(), Instant::now());
        let mut record = StepRecord {
            observation: Observation::default(),
            values: Values::default(),
            calls: CallLog::start(),
            plan: None,
            whole_plan: None,
            doubts: Vec::new(),
        };
        record.calls.learn_state(&self.state, &self.provider_table);
        record.values.outputs_before.clone_from(&self.state.outputs);
        record.values.instances_before = self.state.current().into_keys().cloned().collect();
        let ended = self
            .execute(step, &mut record)
            .and_then(|()| self.record_state(step, &mut record))
            .and_then(|()| self.follow_up(step, &mut record));
        // A dead cluster or a broken stub would otherwise pass for the engine's behaviour.
        let alive =
            self.namespace.as_ref().map_or(Ok(()), |namespace| namespace.cluster.check_alive());
        let ended = alive.and(self.stub.fault().map_or(ended, |fault| Err(Error::new(fault))));

        let StepRecord { mut observation, mut values, calls, plan, whole_plan, doubts } = record;
        if let Some(plans) = whole_plan.as_ref().zip(plan.as_ref()) {
            self.find_unsure(plans, &doubts, &mut observation);
        }
        let (took, failed) = (started.elapsed(), observation.failed.as_deref());
        tracing::info!(?took, failed, "the step ended");
        observation.calls = calls.calls();
        observation.diagnostics.sort_by(|a, b| {
            (a.severity, &a.place, &a.address).cmp(&(b.severity, &b.place, &b.address))
        });
        if let Some(plan) = plan {
            observation.drift = plan.drift;
            values.moves.extend(BTreeSet::from_iter(plan.moves));
            let changes = observation.changes.insert(Vec::new());
            for object in plan.objects {
                values.before.entry(object.change.address.clone()).or_insert(object.before);
                values.planned.entry(object.change.address.clone()).or_insert(object.after);
                changes.push(object.change);
            }
        }
        (
            Seen {
                engine: self.workspace.engine.id.clone(),
                observation,
                values,
                plan: whole_plan,
            },
            ended,
        )
    }

    /// Returns as soon as a command fails, leaving that in the record.
    fn execute(&mut self, step: &Step, record: &mut StepRecord) -> Result<()> {
        let before = self.read_watched_objects(&mut Vec::new())?;
        record.values.uids_before = before
            .into_iter()
            .map(|(name, object)| (name, object["metadata"]["uid"].clone()))
            .collect();
        if step.reads(Observed::Previous) {
            record.values.previous = self.read_instances(false)?;
        }
        if let Some(ran) = self.configure(step)?
            && !self.note(record, Phase::State, ran)
        {
            return Ok(());
        }
        for outside in &step.outside {
            if let Some(ran) = self.change_outside(outside, &record.values)?
                && !self.note(record, Phase::State, ran)
            {
                return Ok(());
            }
        }
        if !step.outside.is_empty() {
            // A program may have removed or damaged the state, which the engine must not hide.
            self.workspace.state()?;
            // It may also have built a provider anew.
            self.providers.served.forget_schemas();
            self.use_configuration(&step.configuration)?.map(Ran::or_error).transpose()?;
        }

        for command in &step.state_commands {
            let command = &match command {
                StateCommand::Import(address, _) if step.import_ids.contains_key(address) => {
                    let id = step.import_ids[address].text(&record.values.late_names());
                    StateCommand::Import(address.clone(), id.map_err(|it| it.context("import"))?)
                }
                other => other.clone(),
            };
            self.ownership.before_state_command(command);
            if self.accepted.is_none() {
                self.accept(step);
            }
            record.calls.expect(command);
            let ran = self.workspace.change_state(command)?;
            if !self.note(record, Phase::State, ran) {
                return Ok(());
            }
            match command.clone() {
                StateCommand::Import(address, _) => record.values.imported.push(address),
                StateCommand::Move(from, to) => record.values.moves.push((from, to)),
                _ => {}
            }
        }
        self.state = self.workspace.state()?;
        record.calls.learn_state(&self.state, &self.provider_table);
        self.ownership.note_identities(&self.state);

        self.take_doubts();
        // The exit status decides: a failed plan can leave a file that shows nothing but no-ops.
        if !self.note(record, Phase::Plan, self.workspace.plan(&plan_options(step))?) {
            return Ok(());
        }
        record.doubts = self.take_doubts();
        let shown = self.workspace.show_plan()?;
        let whole_plan = shown.succeeded.then(|| shown.shown_plan());
        self.note(record, Phase::Plan, shown);
        let Some(whole_plan) = whole_plan.transpose()? else { return Ok(()) };
        let whole_plan = record.whole_plan.insert(whole_plan);
        whole_plan.remember_reads(&self.state);
        self.secrets.met.add_plan(whole_plan);
        if self.hooks.is_users_plan(step) {
            self.secrets.met.public.add_plan(whole_plan);
        } else {
            self.secrets.met.public.add_keys(whole_plan);
        }
        self.keep_secrets_whole();
        let plan = record.plan.insert(ObservedPlan::of(whole_plan)?);
        record.calls.learn_plan(plan, &self.provider_table);
        let hooks = self.hooks;
        hooks.after_plan(&mut RunningCase(self), step, whole_plan, &mut record.observation)?;
        check_plan_options(step, plan)?;
        if step.command == StepCommand::Plan {
            return Ok(());
        }

        self.check_simulated_files(whole_plan)?;
        self.ownership.check_spares_imports(step, &self.workspace.engine.id, plan, &self.state)?;
        self.accept(step);
        self.ownership.before_apply(plan);
        self.note_real_objects(whole_plan)?;
        let applied = self.apply(step).map_err(|error| self.note_broken_apply(error))?;
        self.ownership.after_apply(&applied, &self.workspace.state()?);
        if self.note(record, Phase::Apply, applied) && step.target.is_empty() {
            let reading = step.configuration.read_by(&self.workspace.engine.id.release());
            self.declared_outputs.clone_from(&reading.outputs);
        }
        Ok(())
    }

    /// Notes that the step is about to write the state, so that teardown goes back to it.
    fn accept(&mut self, step: &Step) {
        self.accepted = Some(step.clone());
        self.providers.accept();
    }

    /// Records what a command gave. Returns whether it succeeded.
    fn note(&self, record: &mut StepRecord, phase: Phase, mut ran: Ran) -> bool {
        self.advise_on_inventions(&mut ran);
        let relayed = self.providers.served.take_calls();
        record.calls.add(phase, self.stub.take_calls(), relayed, ran.events);
        record.observation.diagnostics.extend(ran.diagnostics);
        record.values.has_folded_warnings |= ran.has_folded_warnings;
        if !ran.succeeded {
            record.observation.failed.get_or_insert_with(|| ran.command.to_owned());
        }
        ran.succeeded
    }

    /// Records how things stand after the step, and compares the two witnesses.
    fn record_state(&mut self, step: &Step, record: &mut StepRecord) -> Result<()> {
        let before = std::mem::replace(&mut self.state, self.workspace.state()?);
        record.calls.learn_state(&self.state, &self.provider_table);
        let current = self.state.current();
        record.values.instances = current.keys().copied().cloned().collect();
        record.observation.tainted =
            current.values().filter(|it| it.tainted).map(|it| it.address.clone()).collect();
        record.observation.outputs =
            self.state.outputs.iter().map(|(name, value)| (name.clone(), hidden(value))).collect();
        record.values.outputs =
            self.declared_outputs.iter().map(|name| (name.clone(), Value::NULL)).collect();
        for (name, value) in &self.state.outputs {
            record.values.outputs.insert(name.clone(), value.clone());
            if value.is_sensitive() {
                self.secrets.met.add_value(value);
            }
        }

        let was_applied = step.command != StepCommand::Plan && record.plan.is_some();
        if let Some(plan) = &mut record.plan {
            let earlier = before.current();
            for change in plan.objects.iter_mut().map(|object| &mut object.change) {
                let instance = current.get(&change.address).or(earlier.get(&change.address));
                change.dependencies.extend(instance.iter().flat_map(|it| it.dependencies.clone()));
                change.dependencies.sort();
                change.dependencies.dedup();
            }
            if was_applied && record.observation.failed.is_none() {
                let (table, is_alone) = (&self.provider_table, !self.ownership.has_provisioners);
                witness::compare(plan, &record.calls.journal, &self.state, table)?;
                witness::compare_unnamed(plan, &record.calls, &self.state, table, is_alone)?;
            }
        }

        let has_new_secrets =
            was_applied && record.plan.as_ref().is_some_and(ObservedPlan::may_produce_secrets);
        if has_new_secrets || step.reads(Observed::State) {
            let is_current = was_applied && record.observation.failed.is_none();
            record.values.state = self.read_instances(is_current && step.target.is_empty())?;
            if let Some(plan) = &record.plan {
                plan.secrets_in(&record.values.state)
                    .iter()
                    .for_each(|it| self.secrets.met.add_value(it));
            }
        }
        record.values.objects = self.read_watched_objects(&mut record.values.unknown_kinds)?;
        record.values.ever_seen = self
            .watched
            .iter()
            .filter(|(_, was_seen)| **was_seen)
            .map(|(name, _)| name.clone())
            .collect();
        Ok(())
    }

    /// Runs `exec_after`, and then what the step's checks need beyond its own commands.
    fn follow_up(&mut self, step: &Step, record: &mut StepRecord) -> Result<()> {
        self.keep_secrets_whole();
        if let Some(command) = &step.exec_after
            && record.observation.failed.is_none()
        {
            let ran = self.run_command("exec_after", command, &record.values)?;
            self.note(record, Phase::State, ran);
            self.state = self.workspace.state()?;
        }
        for check in step.checks_on(&self.workspace.engine.id.clone()) {
            if let Check::Reimport(check) = check
                && record.observation.failed.is_none()
            {
                let imported = self.reimport(check, &record.values);
                let imported =
                    imported.map_err(|it| it.context(format!("reimport {}", check.address)))?;
                record.values.reimported.extend(imported.map(|it| (check.position, it)));
            }
        }
        if step.checks_on(&self.workspace.engine.id).any(|it| matches!(it, Check::Converges(_))) {
            let planned = self.plan_further(step, record.whole_plan.as_ref());
            record.values.further_plan =
                Some(planned.map_err(|error| error.context("the further plan"))?);
        }
        Ok(())
    }

    /// Each instance in the state as the engine shows it, with its secrets marked and noted.
    /// `is_current` says that the providers in use wrote all of it.
    fn read_instances(&mut self, is_current: bool) -> Result<BTreeMap<Address, Value>> {
        let mut instances = BTreeMap::new();
        if self.state.instances.is_empty() && self.state.reads.is_empty() {
            return Ok(instances);
        }
        let shown = self.workspace.show_state()?;
        // An engine refuses to show an object that has another schema version than its provider.
        // The secrets in it were noted when it was written.
        if !shown.succeeded && !is_current {
            let stored =
                self.state.instances.iter().chain(&self.state.reads).filter(|it| !it.deposed);
            let shaped =
                stored.map(|it| (it.address.clone(), it.attributes_shaped_like(Value::MISSING)));
            return Ok(shaped.collect());
        }
        let shown = shown.or_error().map_err(|error| error.context("cannot read the state"))?;
        for resource in shown.shown_state()?.resources() {
            resource.values.sensitive_parts().iter().for_each(|it| self.secrets.met.add_value(it));
            if !resource.deposed {
                instances.insert(resource.address.clone(), resource.values.clone());
            }
        }
        Ok(instances)
    }

    fn read_watched_objects(
        &mut self,
        unknown_kinds: &mut Vec<ObjectRef>,
    ) -> Result<BTreeMap<ObjectRef, Json>> {
        let mut found = BTreeMap::new();
        let Some(namespace) = &self.namespace else { return Ok(found) };
        for (name, was_seen) in &mut self.watched {
            match namespace.read_object(name, &self.workspace.deadline)? {
                None => unknown_kinds.push(name.clone()),
                Some(None) => {}
                Some(Some(object)) => {
                    *was_seen = true;
                    found.insert(name.clone(), object);
                }
            }
        }
        Ok(found)
    }
}

fn plan_options(step: &Step) -> PlanOptions {
    let mode = match step.command {
        StepCommand::Refresh => PlanMode::RefreshOnly,
        StepCommand::Destroy => PlanMode::Destroy,
        StepCommand::Apply | StepCommand::Plan => PlanMode::Normal,
    };
    PlanOptions {
        mode,
        skip_refresh: !step.refresh,
        replace: step.replace.clone(),
        target: step.target.clone(),
    }
}

/// Engines pass over a `-replace` or `-target` that names nothing, and the step would then show
/// that nothing happens.
fn check_plan_options(step: &Step, plan: &ObservedPlan) -> Result<()> {
    let planned = || plan.objects.iter().map(|object| &object.change);
    for (key, addresses) in [("replace", &step.replace), ("target", &step.target)] {
        let is_meant = |given: &Address, it: &Address| {
            if key == "replace" { given == it } else { given.contains(it) }
        };
        if let Some(given) =
            addresses.iter().find(|given| !planned().any(|change| is_meant(given, &change.address)))
        {
            let error = Error::new(format!("{key}: {given} matches nothing in the plan"));
            return Err(error
                .suggest(&given.to_string(), planned().map(|change| change.address.to_string())));
        }
    }
    Ok(())
}
