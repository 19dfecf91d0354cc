//! Applies the old side of an upgrade in a session, and plans each new side from that state.

use tfprobe_analysis::Asked;
use tfprobe_model::plan::Plan;
use tfprobe_results::{EngineId, Observation, Unsure};
use tfprobe_session::engine::PlanOptions;
use tfprobe_session::{Audience, Session};
use tfprobe_system::error::Result;

use super::interface::{InterfaceBreak, breaks_in_source, refusals};
use super::moves;
use super::sides::{Role, Side, Sides};
use super::verdict::{Loss, losses};
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::commands::guard::{Guard, check_has_objects};

/// What one side showed.
#[derive(Default)]
pub(super) struct Findings {
    pub interface_breaks: Vec<InterfaceBreak>,
    /// `None` unless the side is a new one, and could be planned.
    pub losses: Option<Vec<Loss>>,
    pub unsure: Vec<Unsure>,
}

/// Has an entry in each list for each side that was reached, even if that ended in an error.
#[derive(Default)]
pub(super) struct Trial {
    pub findings: Vec<Findings>,
    pub observed: Vec<(EngineId, Observation)>,
}

impl Trial {
    pub fn run(&mut self, session: &mut Session, guard: Guard, sides: &Sides) -> Result<()> {
        check_variables_are_read(session, sides.all().map(|side| (&*side.name, &side.setup)))?;
        for side in sides.all() {
            in_step(&side.name, guard.check_modules(session, &side.setup, side.may_fail()))?;
        }
        in_step(&sides.old.name, self.apply(session, guard, sides))?;
        for side in &sides.new {
            in_step(&side.name, self.plan(session, side))?;
        }
        Ok(())
    }

    fn apply(&mut self, session: &mut Session, guard: Guard, sides: &Sides) -> Result<()> {
        let old = &sides.old;
        let (recording, ended) = observe_step(session, &old.name, |session| {
            guard.apply(session, &old.setup, Audience::Internal)
        });
        let ended = ended.and_then(|()| check_has_objects(session, &recording.observation));
        let mut findings = Findings::default();
        if let Role::Applied(Some(example)) = old.role {
            findings.interface_breaks = breaks_in_source(example);
        }
        self.findings.push(findings);
        self.observed.push((recording.engine, recording.observation));
        ended?;
        if sides.new.is_empty() { Ok(()) } else { session.check_simulation_converges() }
    }

    fn plan(&mut self, session: &mut Session, side: &Side) -> Result<()> {
        let mut findings = Findings::default();
        let (recording, ended) = observe_step(session, &side.name, |session| {
            if session.load(&side.setup)?
                && let Some(plan) = session.plan(&PlanOptions::default(), Audience::User)?
            {
                findings.losses = Some(examine(session, side, &plan)?);
            }
            session.settle()
        });
        let observation = recording.observation;
        let unsure = observation.unsure.iter().filter(|unsure| !side.leaves_out(&unsure.address));
        findings.unsure = unsure.cloned().collect();
        if let Role::Example(example) = side.role {
            findings.interface_breaks = refusals(example, &observation);
        }

        let failure_is_a_finding = match side.role {
            Role::Example(_) => {
                !findings.interface_breaks.is_empty() && !session.blames_an_invention()
            }
            // That the example no longer fits is known by now, and this is what is left of it.
            Role::AdaptedExample(_) => true,
            Role::Applied(_) | Role::WorkingTree => false,
        };
        let checked = if observation.failed.is_some() && failure_is_a_finding {
            Ok(())
        } else {
            check_has_objects(session, &observation)
        };
        self.findings.push(findings);
        self.observed.push((recording.engine, observation));
        ended.and(checked)
    }
}

/// Returns what the plan loses, and records why, and which `moved` blocks would help.
fn examine(session: &mut Session, side: &Side, plan: &Plan) -> Result<Vec<Loss>> {
    let mut lost = losses(plan)?;
    lost.retain(|loss| !side.leaves_out(&loss.address));
    let mut why = session.explain(plan, Asked::DestroyedAndOutputs)?;
    why.retain(|explained| !side.leaves_out(&explained.address));
    session.observation().why = why;
    session.observation().rescue = moves::suggest(plan, |moves| moves::plan_with(session, moves))?;
    Ok(lost)
}
