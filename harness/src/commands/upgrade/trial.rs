//! Applies the old side of an upgrade in a session, plans each new side from that state, and
//! rehearses the apply.

use tfprobe_analysis::{Asked, Hazard};
use tfprobe_model::plan::Plan;
use tfprobe_results::{EditCounts, EngineId, Observation, Unsure};
use tfprobe_session::configuration::{Gap, Repository, edited_backend};
use tfprobe_session::engine::PlanOptions;
use tfprobe_session::{Audience, Session};
use tfprobe_system::error::{Error, Result};

use super::coverage::Coverage;
use super::interface::{InterfaceBreak, breaks_in_source, refusals};
use super::moves;
use super::rehearsal::{Mishap, rehearse};
use super::request::Upgrade;
use super::sides::{Role, Side, Sides};
use super::verdict::{Loss, losses};
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::commands::guard::check_has_objects;

/// What one side showed.
#[derive(Default)]
pub(super) struct Findings {
    pub interface_breaks: Vec<InterfaceBreak>,
    /// `None` unless the side is a new one, and could be planned.
    pub losses: Option<Vec<Loss>>,
    pub unsure: Vec<Unsure>,
    pub gaps: Vec<Gap>,
    pub hazards: Vec<Hazard>,
    pub mishaps: Vec<Mishap>,
}

/// Has an entry in each list for each side that was reached, even if that ended in an error.
pub(super) struct Trial<'a> {
    upgrade: &'a Upgrade,
    repository: &'a Repository,
    is_a_release: bool,
    pub findings: Vec<Findings>,
    pub observed: Vec<(EngineId, Observation)>,
    pub coverage: Coverage,
}

impl<'a> Trial<'a> {
    pub fn new(upgrade: &'a Upgrade, repository: &'a Repository, is_a_release: bool) -> Self {
        let (findings, observed, coverage) = Default::default();
        Self { upgrade, repository, is_a_release, findings, observed, coverage }
    }

    pub fn run(&mut self, session: &mut Session, sides: &Sides) -> Result<()> {
        session.account_for_edits(self.upgrade.is_workspace_chosen);
        check_variables_are_read(session, sides.all().map(|side| (&*side.name, &side.setup)))?;
        for side in sides.all() {
            in_step(
                &side.name,
                self.upgrade.guard.check_modules(session, &side.setup, side.is_an_example()),
            )?;
        }
        in_step(&sides.old.name, self.apply(session, sides))?;
        for side in &sides.new {
            in_step(&side.name, self.plan(session, sides, side))?;
        }
        Ok(())
    }

    fn apply(&mut self, session: &mut Session, sides: &Sides) -> Result<()> {
        let (old, guard) = (&sides.old, self.upgrade.guard);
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

    /// Counts the edits that the plan has tried, and returns what it cannot show.
    fn account(
        &mut self,
        session: &mut Session,
        sides: &Sides,
        side: &Side,
        plan: &Plan,
    ) -> Result<Vec<Gap>> {
        if let Some(account) = session.edits() {
            session.observation().edits =
                Some(EditCounts { tried: account.tried, inert: account.inert });
            if self.is_a_release {
                self.coverage = Coverage::of(session, self.repository, side, plan, &account)?;
            }
        }
        let [old, new] = [&sides.old, side].map(|side| &*side.setup.configuration);
        let mut gaps = sides.gaps.clone();
        gaps.extend(self.repository.gaps([old, new], &session.files_read(), plan));
        gaps.extend(
            session.applied_plan().and_then(|applied| edited_backend((old, applied), (new, plan))),
        );
        Ok(gaps)
    }

    fn plan(&mut self, session: &mut Session, sides: &Sides, side: &Side) -> Result<()> {
        let mut findings = Findings::default();
        let (recording, ended) = observe_step(session, &side.name, |session| {
            if session.load(&side.setup)?
                && let Some(plan) = session.plan(
                    &PlanOptions { accepts_cycle: true, ..PlanOptions::default() },
                    Audience::User,
                )?
            {
                findings.gaps = self.account(session, sides, side, &plan)?;
                findings.losses = Some(examine(session, side, &plan)?);

                // Later sides start from the old state, and what is left of an example is no caller's apply.
                if !self.upgrade.guard.allows_real
                    && sides.new.len() == 1
                    && !matches!(side.role, Role::AdaptedExample(_))
                {
                    match rehearse(session, &plan)? {
                        Ok(mishaps) => findings.mishaps = mishaps,
                        Err(gap) => findings.gaps.push(gap),
                    }
                }
            }
            session.settle()
        });
        let observation = recording.observation;
        let unsure = observation.unsure.iter().filter(|unsure| !side.leaves_out(&unsure.address));
        findings.unsure = unsure.cloned().collect();
        for explained in &observation.why {
            // A hazard is no surer than the change that brings it about.
            let is_doubted =
                observation.unsure_of(&explained.address).is_some_and(|unsure| !unsure.stays);
            let doubted = |hazard: &Hazard| Hazard {
                uncertain: hazard.uncertain || is_doubted,
                ..hazard.clone()
            };
            findings.hazards.extend(explained.hazards.iter().map(doubted));
        }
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
        let failure = observation.failure().filter(|_| !failure_is_a_finding);
        let checked = failure.map_or(Ok(()), |failure| Err(Error::new(failure)));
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
