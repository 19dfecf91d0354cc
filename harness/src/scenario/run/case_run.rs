//! A case in progress: runs its steps in order, and decides after each whether to go on.

use std::collections::BTreeMap;

use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::StepCommand;
use tfprobe_session::{Checkpoint, CommonWork, Session};
use tfprobe_system::error::{Result, bail};

use super::inventions::{check_failure_is_real, find_inventions};
use super::step::{Start, StepRun};
use super::types::find_types;
use super::validity::check_validity;
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::scenario::each_fault::StepTrials;
use crate::scenario::judge::{StepObservation, Values};
use crate::scenario::{Check, Step};

pub struct CaseRun<'s, 'a> {
    pub session: &'s mut Session<'a>,
    carried: Carried,
}

/// What a step leaves to the next, beside what is in the session.
#[derive(Clone, Default)]
pub(super) struct Carried {
    /// The outputs that the last successful apply declared.
    pub declared_outputs: Vec<String>,
    /// The cluster objects that some check names, and whether each has existed yet.
    pub watched: BTreeMap<ObjectRef, bool>,
}

/// Whether the next step is to run: after a success, and after a failure that the step foresees.
fn goes_on(step: &Step, seen: &StepObservation) -> bool {
    seen.observation.failed.is_none()
        || seen.failed_by_a_fault()
        || !step.may_fail && step.expects_an_error(&seen.engine)
}

impl<'s, 'a> CaseRun<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, steps: &[Step]) -> Self {
        let mut carried = Carried::default();
        for check in steps.iter().flat_map(Step::checks) {
            if let Check::Objects(objects) = check {
                carried.watched.extend(objects.iter().map(|(object, _)| (object.clone(), false)));
            }
        }
        Self { session, carried }
    }

    /// Runs the steps, of which other cases have the first `common` ones too. `observed` gets each
    /// one that ran, even if it ended in an error. If `trials` is given, it gets the faults of each
    /// step, and those that a checkpoint can serve are tried.
    pub fn run(
        mut self,
        steps: &[Step],
        mut common: &[CommonWork],
        observed: &mut Vec<StepObservation>,
        mut trials: Option<&mut Vec<StepTrials>>,
    ) -> Result<()> {
        check_variables_are_read(
            self.session,
            steps.iter().map(|step| (&*step.name, &step.setup)),
        )?;
        for (position, step) in steps.iter().enumerate() {
            let mut checkpoint = None;
            let slot = trials.is_some().then_some(&mut checkpoint);
            let (mut seen, mut ended) = match in_step(&step.name, self.share(step, &mut common))? {
                Some(shared) => shared,
                None => self.observe(step, Start::Beginning, false, slot),
            };
            let is_last = position + 1 == steps.len();
            ended = ended.and_then(|()| self.review(step, &mut seen, is_last));
            if let Some(all) = &mut trials {
                ended = ended.and_then(|()| {
                    let Some(mut found) = StepTrials::of(self.session, position, step, &seen)?
                    else {
                        return Ok(());
                    };
                    let tried = checkpoint
                        .map_or(Ok(()), |planned| found.try_from(&mut self, step, &planned));
                    all.push(found);
                    tried
                });
            }
            let goes_on = goes_on(step, &seen);
            observed.push(seen);
            in_step(&step.name, ended)?;
            if !goes_on {
                break;
            }
        }
        self.session.check_simulated_names()
    }

    /// Runs the next common step for every case that has it, or takes it from the case that did.
    /// Returns `None` if the step has yet to run. After a step that was not shared, none is.
    fn share(
        &mut self,
        step: &Step,
        common: &mut &[CommonWork],
    ) -> Result<Option<(StepObservation, Result<()>)>> {
        let Some((work, later)) = std::mem::take(common).split_first() else { return Ok(None) };
        let mut own = None;
        let shared = self.session.share(work, &step.setup, |session| {
            let mut run = CaseRun { session, carried: self.carried.clone() };
            let (seen, ended) = run.observe(step, Start::Beginning, false, None);
            self.carried = run.carried;
            let has_succeeded = ended.is_ok() && seen.observation.failed.is_none();
            let shared = has_succeeded.then(|| (seen.clone(), self.carried.clone()));
            own = Some((seen, ended));
            shared
        })?;
        let Some((seen, carried)) = shared else { return Ok(own) };
        self.carried = carried;
        *common = later;
        Ok(Some((seen, Ok(()))))
    }

    /// Runs steps again that have led to another once before.
    pub fn replay(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            let seen = in_step(&step.name, self.observe_quietly(step, Start::Beginning))?;
            if !goes_on(step, &seen) {
                let failure = seen.observation.failure().unwrap_or_default();
                bail!(
                    "step {:?} went otherwise when --each-fault ran it again: {failure}",
                    step.name
                );
            }
        }
        Ok(())
    }

    /// Runs a step that results do not hold.
    pub fn observe_quietly(&mut self, step: &Step, start: Start) -> Result<StepObservation> {
        let (mut seen, ended) = self.observe(step, start, true, None);
        ended?;
        check_failure_is_real(self.session, step, &seen)?;
        find_inventions(self.session, step, &mut seen);
        Ok(seen)
    }

    fn observe(
        &mut self,
        step: &Step,
        start: Start,
        is_quiet: bool,
        checkpoint: Option<&mut Option<Checkpoint>>,
    ) -> (StepObservation, Result<()>) {
        let mut values = Values::default();
        let (recording, ended) = observe_step(self.session, &step.name, |session| {
            let carried = &mut self.carried;
            StepRun { session, step, carried, values: &mut values, is_quiet, checkpoint }.run(start)
        });
        values.before = recording.before;
        values.planned = recording.planned;
        let outputs = recording.plan.iter().flat_map(|plan| &plan.output_changes);
        values
            .planned_outputs
            .extend(outputs.map(|(name, change)| (name.clone(), change.after.clone())));
        values.moves.extend(recording.moves);
        values.has_folded_warnings = recording.has_folded_warnings;
        let seen = StepObservation {
            engine: recording.engine,
            observation: recording.observation,
            values,
            plan: recording.plan,
        };
        (seen, ended)
    }

    /// Makes sure that a step which has ended can be judged, and gathers what the judge needs.
    fn review(&mut self, step: &Step, seen: &mut StepObservation, is_last: bool) -> Result<()> {
        let session = &mut *self.session;
        if seen.observation.failed.is_some() {
            session.check_simulated_names()?;
        }
        check_validity(session, step, seen)?;
        check_failure_is_real(session, step, seen)?;
        find_types(session, step, seen)?;
        find_inventions(session, step, seen);

        let is_whole_apply = step.command == StepCommand::Apply
            && step.target.is_empty()
            && seen.observation.failed.is_none();
        let checks_it_itself =
            step.checks_on(&seen.engine).any(|check| matches!(check, Check::Converges(_)));
        if is_whole_apply && !checks_it_itself && !is_last {
            session.check_simulation_converges()?;
        }
        Ok(())
    }
}
