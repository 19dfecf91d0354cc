//! One step: configuration, outside changes, state commands, plan, apply.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;
use tfprobe_analysis::Asked;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Value, Word};
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::StepCommand;
use tfprobe_session::engine::{PlanMode, PlanOptions, StateCommand};
use tfprobe_session::{Audience, Checkpoint, FurtherPlan, Reimported, Session};
use tfprobe_system::error::{Context, Result};

use super::case_run::Carried;
use super::outside::{change_outside, perform_during_apply, run_command};
use crate::scenario::judge::Values;
use crate::scenario::{Check, LateNames, Observed, Reimport, Step};

pub(super) struct StepRun<'s, 'a> {
    pub session: &'s mut Session<'a>,
    pub step: &'s Step,
    pub carried: &'s mut Carried,
    /// Gets what the step's checks may look at.
    pub values: &'s mut Values,
    /// Whether the step is only a part of another's trial, so that nobody reads why it destroys.
    pub is_quiet: bool,
    /// Gets a checkpoint of the step's plan, if it is given and a checkpoint can hold everything.
    pub checkpoint: Option<&'s mut Option<Checkpoint>>,
}

/// How much of a step has been done already.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Beginning,
    /// All that comes before the plan.
    Prepared,
    /// Its plan too, which this checkpoint holds.
    Planned(&'a Checkpoint),
}

impl StepRun<'_, '_> {
    /// A command that fails ends the step, and is no error: the session has recorded it.
    pub fn run(mut self, start: Start) -> Result<()> {
        if let Start::Planned(checkpoint) = start {
            self.session.restore(checkpoint)?;
        }
        self.note_before()?;
        self.session.inject(&self.step.faults);
        let plan = match start {
            Start::Beginning if !self.prepare()? => None,
            Start::Beginning | Start::Prepared => self.plan()?,
            Start::Planned(checkpoint) => checkpoint.plan(),
        };
        if plan.is_some() && self.step.command != StepCommand::Plan {
            self.apply()?;
        }
        self.session.settle()?;
        self.session.check_faults_fired()?;
        self.note_after()?;
        self.follow_up(plan.as_deref())
    }

    fn plan(&mut self) -> Result<Option<Arc<Plan>>> {
        let Some(plan) = self.session.plan(&plan_options(self.step), Audience::User)? else {
            return Ok(None);
        };
        if !self.is_quiet && plan.may_destroy() {
            self.session.observation().why = self.session.explain(&plan, Asked::Destroyed)?;
        }
        // A command after the apply could change what no checkpoint holds.
        if let Some(slot) = &mut self.checkpoint
            && self.step.exec_after.is_none()
            && !self.session.has_real_objects()
        {
            **slot = Some(self.session.checkpoint()?);
        }
        Ok(Some(plan))
    }

    fn note_before(&mut self) -> Result<()> {
        let state = self.session.state();
        self.values.outputs_before.clone_from(&state.outputs);
        self.values.instances_before = state.current().into_keys().cloned().collect();
        if self.step.reads(Observed::Previous) {
            self.values.previous = self.session.instance_values()?;
        }
        // An object that a check names by the state may have had that name before the step.
        let mut names = self.values.late_names();
        names.insert(Observed::State.to_string(), names[Observed::Previous.word()].clone());
        self.watch_objects_named_by(&names);
        for (name, object) in self.read_watched_objects()?.0 {
            self.values.uids_before.insert(name, object["metadata"]["uid"].clone());
        }
        Ok(())
    }

    fn watch_objects_named_by(&mut self, names: &LateNames) {
        for check in self.step.checks() {
            if let Check::Late(late) = check
                && let Some(object) = late.object(names)
            {
                self.carried.watched.entry(object).or_default();
            }
        }
    }

    /// Does all that comes before the plan. Returns whether every command succeeded.
    fn prepare(&mut self) -> Result<bool> {
        let step = self.step;
        if !self.session.load(&step.setup)? {
            return Ok(false);
        }
        for outside in &step.outside {
            if !change_outside(self.session, outside, self.values)? {
                return Ok(false);
            }
        }
        if !step.outside.is_empty() {
            self.session.reload()?;
        }
        for command in &step.state_commands {
            if !self.change_state(command.clone())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn change_state(&mut self, mut command: StateCommand) -> Result<bool> {
        if let StateCommand::Import(address, id) = &mut command
            && let Some(expression) = self.step.import_ids.get(address)
        {
            *id = expression.text(&self.values.late_names()).context("import")?;
        }
        if !self.session.change_state(&command)? {
            return Ok(false);
        }
        match command {
            StateCommand::Import(address, _) => self.values.imported.push(address),
            StateCommand::Move(from, to) => self.values.moves.push((from, to)),
            _ => {}
        }
        Ok(true)
    }

    fn apply(&mut self) -> Result<()> {
        let (step, engine) = (self.step, self.session.workspace.engine.id.clone());
        let succeeded = self.session.apply_with(
            &|address, action| step.agrees_to_destroy(address, action, &engine),
            |session, is_over| perform_during_apply(session, &step.outside, is_over),
        )?;
        if succeeded && step.target.is_empty() {
            let reading = step.setup.configuration.read_by(&engine.release());
            self.carried.declared_outputs.clone_from(&reading.outputs);
        }
        Ok(())
    }

    fn note_after(&mut self) -> Result<()> {
        let state = self.session.state();
        self.values.instances = state.current().into_keys().cloned().collect();
        let identified = state.current().into_values().filter(|stored| !stored.identity.is_null());
        self.values.identities =
            identified.map(|stored| (stored.address.clone(), stored.identity.clone())).collect();
        // A state does not keep an output that is null.
        let declared = self.carried.declared_outputs.iter();
        self.values.outputs = declared.map(|name| (name.clone(), Value::NULL)).collect();
        self.values.outputs.extend(state.outputs.clone());
        if self.step.reads(Observed::State) {
            self.values.state = self.session.instance_values()?;
        }
        self.watch_objects_named_by(&self.values.late_names());
        (self.values.objects, self.values.unknown_kinds) = self.read_watched_objects()?;
        let seen = self.carried.watched.iter().filter(|(_, was_seen)| **was_seen);
        self.values.ever_seen = seen.map(|(name, _)| name.clone()).collect();
        Ok(())
    }

    /// Runs `exec_after`, and then what the step's checks need beyond its own commands.
    fn follow_up(&mut self, plan: Option<&Plan>) -> Result<()> {
        let (step, engine) = (self.step, self.session.workspace.engine.id.clone());
        if let Some(command) = &step.exec_after
            && !self.session.has_failed()
        {
            run_command(self.session, "exec_after", command, self.values)?;
            self.session.read_state()?;
        }
        for check in step.checks_on(&engine) {
            if let Check::Reimport(check) = check
                && !self.session.has_failed()
                && let Some(imported) =
                    self.reimport(check).context(format_args!("reimport {}", check.address))?
            {
                self.values.reimported.insert(check.position, imported);
            }
        }
        // Only among real objects can the delete of one take another with it.
        if step.checks_on(&engine).any(|check| matches!(check, Check::AlwaysPresent(_)))
            && self.session.has_real_objects()
            && self.session.has_deleted()
        {
            self.values.vanished =
                Some(self.session.find_vanished().context("the refresh after the step")?);
        }
        if step.checks_on(&engine).any(|check| matches!(check, Check::Converges(_))) {
            self.values.further_plan = Some(self.plan_further(plan).context("the further plan")?);
        }
        Ok(())
    }

    /// Returns `None` if the state has no such object, or no id for it.
    fn reimport(&mut self, check: &Reimport) -> Result<Option<Reimported>> {
        let Some(stored) = self.values.state.get(&check.address) else { return Ok(None) };
        let id = match (&check.id, stored.get("id").filter(|id| !id.is_null())) {
            (Some(id), _) => id.text(&self.values.late_names())?,
            (None, Some(id)) => id.as_str().map_or_else(|| id.to_string(), str::to_owned),
            (None, None) => return Ok(None),
        };
        self.session.reimport(&check.address, &id).map(Some)
    }

    /// Plans without the step's `target` and `replace`, unless its own plan was just such a one.
    fn plan_further(&mut self, own: Option<&Plan>) -> Result<FurtherPlan> {
        let step = self.step;
        let is_plain = step.refresh && step.replace.is_empty() && step.target.is_empty();
        match (step.command, own) {
            (StepCommand::Plan, Some(own)) if is_plain => FurtherPlan::of(own),
            (StepCommand::Destroy, _) => self.session.plan_further(PlanMode::Destroy),
            _ => self.session.plan_further(PlanMode::Normal),
        }
    }

    /// Returns the watched objects that exist, and those whose kind the cluster does not serve.
    fn read_watched_objects(&mut self) -> Result<(BTreeMap<ObjectRef, Json>, Vec<ObjectRef>)> {
        let mut found = BTreeMap::new();
        let mut unknown_kinds = Vec::new();
        let Some(namespace) = &self.session.namespace else { return Ok((found, unknown_kinds)) };
        for (name, was_seen) in &mut self.carried.watched {
            match namespace.read_object(name, &self.session.workspace.deadline)? {
                None => unknown_kinds.push(name.clone()),
                Some(None) => {}
                Some(Some(object)) => {
                    *was_seen = true;
                    found.insert(name.clone(), object);
                }
            }
        }
        Ok((found, unknown_kinds))
    }
}

fn plan_options(step: &Step) -> PlanOptions {
    let mode = match step.command {
        StepCommand::Refresh => PlanMode::RefreshOnly,
        StepCommand::Destroy => PlanMode::Destroy,
        StepCommand::Apply | StepCommand::Plan => PlanMode::Normal,
    };
    PlanOptions {
        accepts_cycle: false,
        mode,
        skip_refresh: !step.refresh,
        replace: step.replace.clone(),
        target: step.target.clone(),
    }
}
