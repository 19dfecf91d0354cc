//! A case in progress: runs its steps in order, and decides after each whether to go on.

use std::collections::BTreeMap;

use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::StepCommand;
use tfprobe_session::Session;
use tfprobe_system::error::Result;

use super::inventions::{check_failure_is_real, find_inventions};
use super::step::StepRun;
use super::types::find_types;
use super::validity::check_validity;
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::scenario::judge::{StepObservation, Values};
use crate::scenario::{Check, Step};

pub(super) struct CaseRun<'s, 'a> {
    session: &'s mut Session<'a>,
    carried: Carried,
}

/// What a step leaves to the next, beside what is in the session.
#[derive(Default)]
pub(super) struct Carried {
    /// The outputs that the last successful apply declared.
    pub declared_outputs: Vec<String>,
    /// The cluster objects that some check names, and whether each has existed yet.
    pub watched: BTreeMap<ObjectRef, bool>,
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

    /// Runs the steps. `observed` gets each one that ran, even if it ended in an error.
    pub fn run(mut self, steps: &[Step], observed: &mut Vec<StepObservation>) -> Result<()> {
        check_variables_are_read(
            self.session,
            steps.iter().map(|step| (&*step.name, &step.setup)),
        )?;
        for (index, step) in steps.iter().enumerate() {
            let (mut seen, ended) = self.observe(step);
            let is_last = index + 1 == steps.len();
            let ended = ended.and_then(|()| self.review(step, &mut seen, is_last));
            let goes_on = seen.observation.failed.is_none()
                || !step.may_fail && step.expects_an_error(&seen.engine);
            observed.push(seen);
            in_step(&step.name, ended)?;
            if !goes_on {
                break;
            }
        }
        self.session.check_simulated_names()
    }

    fn observe(&mut self, step: &Step) -> (StepObservation, Result<()>) {
        let mut values = Values::default();
        let (recording, ended) = observe_step(self.session, &step.name, |session| {
            StepRun { session, step, carried: &mut self.carried, values: &mut values }.run()
        });
        values.before = recording.before;
        values.planned = recording.planned;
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
