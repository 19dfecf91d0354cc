//! Applies the old side of an upgrade in a session, plans each new side from that state, and
//! rehearses the apply.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfprobe_analysis::{Asked, Hazard, HazardKind};
use tfprobe_model::Action;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Diagnostic, EditCounts, EngineId, Observation, Unsure};
use tfprobe_session::configuration::{Gap, Repository, edited_backend, new_imports};
use tfprobe_session::engine::{PlanOptions, protected_in};
use tfprobe_session::{Audience, Session};
use tfprobe_simulator::Publication;
use tfprobe_system::error::{Error, Result};

use super::artefacts::minor_losses;
use super::coverage::Coverage;
use super::interface::{InterfaceBreak, breaks_in_source, refusals};
use super::moves;
use super::publishing::publish;
use super::rehearsal::{Mishap, rehearse};
use super::request::Upgrade;
use super::sides::{Role, Side, Sides};
use super::unedited::{Shared, Unedited};
use super::verdict::{Loss, losses};
use crate::cases::{check_variables_are_read, in_step, observe_step};
use crate::commands::old_side::{OldSide, adapt, invention_warning, plan_unprotected};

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
    /// The errors with which `prevent_destroy` stops the plan.
    pub protected: Vec<Diagnostic>,
}

/// One case on its way through a session. `findings` and `observed` have an entry for each side that
/// was reached, even if that ended in an error.
pub(super) struct Trial<'a> {
    upgrade: &'a Upgrade,
    repository: &'a Repository,
    is_a_release: bool,
    pub findings: Vec<Findings>,
    pub observed: Vec<(EngineId, Observation)>,
    pub coverage: Coverage,
    pub warnings: Vec<String>,
    pub publication: Option<Publication>,
    unedited: Option<Unedited>,
    /// What the old side has left untried.
    gaps: Vec<Gap>,
}

impl<'a> Trial<'a> {
    pub fn new(upgrade: &'a Upgrade, repository: &'a Repository, is_a_release: bool) -> Self {
        let (findings, observed, coverage, warnings, unedited, gaps) = Default::default();
        Self {
            upgrade,
            repository,
            is_a_release,
            findings,
            observed,
            coverage,
            warnings,
            publication: None,
            unedited,
            gaps,
        }
    }

    pub fn run(&mut self, session: &mut Session, sides: &Sides) -> Result<()> {
        let Upgrade { guard, state, is_workspace_chosen, .. } = self.upgrade;
        session.account_for_edits(*is_workspace_chosen);
        check_variables_are_read(session, sides.all().map(|side| (&*side.name, &side.setup)))?;
        for side in sides.all() {
            in_step(&side.name, guard.check_modules(session, &side.setup, side.is_an_example()))?;
        }
        adapt(session, *guard, state.as_ref().map(|given| &given.state));
        let mut gaps = sides.gaps.clone();
        if let Role::Applied(Some(example)) = sides.old.role {
            session.allow_older_providers_for_new_side();
            let untried =
                example.dropped_majors.iter().filter(|dropped| !session.start_with(dropped));
            gaps.extend(untried.map(|dropped| dropped.gap()));
        }
        session.retry_while_learning(|session| {
            *self = Self {
                gaps: gaps.clone(),
                ..Self::new(self.upgrade, self.repository, self.is_a_release)
            };
            let ended = self.attempt(session, sides);
            self.warnings.extend(invention_warning(session));
            ended
        })
    }

    /// Whether other roots may read this one's outputs.
    fn is_read(&self) -> bool {
        self.upgrade.deployed.needs.upstream.is_some()
    }

    fn attempt(&mut self, session: &mut Session, sides: &Sides) -> Result<()> {
        in_step(&sides.old.name, self.establish(session, sides))?;
        session.enter_side(true);
        let mut planned = sides.new.iter();
        let mut fits = false;
        while let Some(side) =
            planned.next().filter(|side| !(fits && matches!(side.role, Role::NewExample)))
        {
            // Only the last side is applied, since any later one has to start from the old state. An
            // example with blocks left out is not, since no caller would apply that.
            let is_last = planned.clone().all(|later| matches!(later.role, Role::NewExample));
            let rehearses = is_last
                && !self.upgrade.guard.allows_real
                && !matches!(side.role, Role::AdaptedExample(_));
            in_step(&side.name, self.plan(session, sides, side, rehearses))?;
            fits |= matches!(side.role, Role::Example(_))
                && self.findings.last().is_some_and(|found| found.losses.is_some());
        }
        Ok(())
    }

    fn establish(&mut self, session: &mut Session, sides: &Sides) -> Result<()> {
        let old = &sides.old;
        let later = Vec::from_iter(sides.new.iter().map(|side| &side.setup));
        let (name, setup, guard) = (&old.name, &old.setup, self.upgrade.guard);
        let (recording, ended) =
            OldSide { name, setup, later: &later, guard, audience: Audience::Internal }
                .establish(session);
        let mut findings = Findings::default();
        if let Role::Applied(Some(example)) = old.role {
            findings.interface_breaks = breaks_in_source(example);
        }
        self.findings.push(findings);
        self.observed.push((recording.engine, recording.observation));
        ended?;
        let is_pending = session.given_state().is_some();
        let plan = match is_pending {
            true => session.applied_plan().cloned(),
            false if sides.new.is_empty() && !self.is_read() => None,
            false => session.plan_unedited()?.map(Arc::new),
        };
        if let Some(plan) = plan.as_ref().or(session.applied_plan()).filter(|_| self.is_read()) {
            self.publication = Some(Publication::unchanged(session.outputs(plan)?));
        }
        let unedited = plan.map(|plan| Unedited { plan, is_pending });
        let deployed = &self.upgrade.deployed;
        let mut read_roots = deployed.needs.upstream.iter().flat_map(|upstream| &upstream.roots);
        let has_made_up_inputs = !deployed.unit_inputs[0].environment.is_empty()
            && read_roots.any(|root| !root.before.made_up.is_empty());
        if is_pending
            && unedited.as_ref().is_some_and(Unedited::destroys_anything)
            && (has_made_up_inputs || !session.invented_variables().is_empty())
        {
            let reason = "with the values that were invented for its variables, even the base destroys objects of the state. Give the real ones";
            self.gaps.push(Gap {
                may_cause_losses: true,
                ..Gap::new("the real values of the variables", reason)
            });
        }
        self.unedited = unedited;
        Ok(())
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
            if self.is_a_release && !matches!(side.role, Role::NewExample) {
                self.coverage = Coverage::of(session, self.repository, side, plan, &account)?;
            }
        }
        let [old, new] = [&sides.old, side].map(|side| &*side.setup.configuration);
        let mut gaps = [self.gaps.clone(), session.providers_unfit_for_new_side()].concat();
        if session.is_simulated() {
            gaps.extend(new_imports(
                new,
                plan,
                self.unedited.as_ref().map(|unedited| &*unedited.plan),
            ));
        }
        gaps.extend(self.repository.gaps([old, new], &session.files_read(), plan));
        gaps.extend(
            session.applied_plan().and_then(|applied| edited_backend((old, applied), (new, plan))),
        );
        Ok(gaps)
    }

    /// Records why the plan loses what it does, and which `moved` blocks would help.
    fn examine(
        &self,
        session: &mut Session,
        side: &Side,
        plan: &Plan,
        findings: &mut Findings,
    ) -> Result<()> {
        let mut why = session.explain(plan, Asked::DestroyedAndOutputs)?;
        let shared = self
            .unedited
            .as_ref()
            .map(|unedited| unedited.shared_with(plan, &why, session.edits().as_deref()));
        let Shared { mut set_aside, mut unsure } = shared.unwrap_or_default();
        let mut lost = losses(plan);
        if self.is_a_release {
            let minor = minor_losses(plan, &lost, &why).into_iter();
            let minor =
                minor.filter(|minor| set_aside.iter().all(|known| known.address != minor.address));
            set_aside.extend(Vec::from_iter(minor));
        }
        let apart = BTreeSet::from_iter(set_aside.iter().map(|aside| aside.address.clone()));
        let counts = |address: &_| !side.leaves_out(address) && !apart.contains(address);
        lost.retain(|loss| counts(&loss.address));
        unsure.retain(|unsure| counts(&unsure.address));
        why.retain(|explained| {
            counts(&explained.address)
                || explained.hazards.iter().any(|hazard| hazard.kind == HazardKind::Cycle)
        });
        findings
            .protected
            .retain(|refusal| protected_in(refusal).is_none_or(|address| counts(&address)));
        (findings.losses, findings.unsure) = (Some(lost), unsure);
        let rescue = moves::suggest(plan, |moves| moves::plan_with(session, moves))?;
        let observation = session.observation();
        (observation.why, observation.rescue) = (why, rescue);
        observation.set_aside.extend(set_aside);
        Ok(())
    }

    fn plan(
        &mut self,
        session: &mut Session,
        sides: &Sides,
        side: &Side,
        rehearses: bool,
    ) -> Result<()> {
        let mut findings = Findings::default();
        let options = PlanOptions { accepts_cycle: true, ..PlanOptions::default() };
        let (mut planned, mut applied_outputs) = (None, None);
        let (recording, ended) = observe_step(session, &side.name, |session| {
            if session.load(&side.setup)?
                && let Some((plan, protected)) = plan_unprotected(session, &options)?
            {
                findings.protected = protected;
                findings.gaps = self.account(session, sides, side, &plan)?;
                self.examine(session, side, &plan, &mut findings)?;
                let has_work = plan
                    .resource_changes
                    .iter()
                    .any(|entry| entry.change.action != Action::NoOp)
                    || self.is_read()
                        && plan.output_changes.values().any(|change| change.action != Action::NoOp);
                if rehearses && has_work && findings.protected.is_empty() {
                    match rehearse(session, &plan, self.unedited.as_ref())? {
                        Ok(rehearsed) => (findings.mishaps, applied_outputs) = rehearsed,
                        Err(gap) => findings.gaps.push(gap),
                    }
                }
                planned = Some(plan);
            }
            session.settle()
        });
        let mut observation = recording.observation;
        if session.given_state().is_some() {
            observation.outputs.clear();
        }
        let is_apart = |unsure: &Unsure| {
            observation.set_aside.iter().any(|aside| aside.address == unsure.address)
        };
        let unsure = observation
            .unsure
            .iter()
            .filter(|unsure| !side.leaves_out(&unsure.address) && !is_apart(unsure));
        findings.unsure.extend(unsure.cloned());
        if let Some((unchanged, plan)) = self.publication.take().zip(planned) {
            self.publication = Some(publish(
                unchanged.before,
                applied_outputs,
                &plan,
                &observation.set_aside,
                &findings.unsure,
            ));
        }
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
            Role::AdaptedExample(_) | Role::NewExample => true,
            Role::Applied(_) | Role::Deployed | Role::WorkingTree => false,
        };
        let failure = observation.failure().filter(|_| !failure_is_a_finding);
        let checked = failure.map_or(Ok(()), |failure| Err(Error::new(failure)));
        self.findings.push(findings);
        self.observed.push((recording.engine, observation));
        ended.and(checked)
    }
}
