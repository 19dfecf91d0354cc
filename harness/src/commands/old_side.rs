//! Brings a session to the state from which the user's code is changed: their own, or else one that
//! an apply makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_config::eval::Environment;
use tfprobe_config::syntax::Block;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address, EngineVersion, Value};
use tfprobe_results::{Diagnostic, Observation};
use tfprobe_session::configuration::Configuration;
use tfprobe_session::engine::{GivenState, PlanOptions};
use tfprobe_session::{Audience, Recording, Session, Setup};
use tfprobe_system::error::{Error, Result};

use super::guard::{Guard, check_plan};
use super::impact::inputs_of;
use crate::cases::observe_step;

pub struct OldSide<'a> {
    /// What logs call the step.
    pub name: &'a str,
    pub setup: &'a Setup,
    /// The setups that will be planned from its state.
    pub later: &'a [&'a Setup],
    pub guard: Guard,
    /// Who could see the plan that makes the state.
    pub audience: Audience,
}

/// Readies a session for the user's code, once it is settled whether that is simulated. With
/// `--allow-real` nothing is invented or adapted.
pub fn adapt(session: &mut Session, guard: Guard, state: Option<&Arc<GivenState>>) {
    if !guard.allows_real {
        session.adapt_to_user_code(state.cloned());
    }
}

/// Plans the loaded setup, and does so again without `prevent_destroy` if that stops it. Returns
/// the plan with the errors that `prevent_destroy` gave.
pub fn plan_unprotected(
    session: &mut Session,
    options: &PlanOptions,
) -> Result<Option<(Arc<Plan>, Vec<Diagnostic>)>> {
    if let Some(plan) = session.plan(options, Audience::User)? {
        return Ok(Some((plan, Vec::new())));
    }
    let refusals = session.lift_prevent_destroy()?;
    if refusals.is_empty() {
        return Ok(None);
    }
    Ok(session.plan(options, Audience::User)?.map(|plan| (plan, refusals)))
}

/// Tells the user which variables got a made-up value, if any did.
pub fn invention_warning(session: &Session) -> Option<String> {
    let names = Vec::from_iter(session.invented_variables().into_keys()).join(", ");
    (!names.is_empty()).then(|| {
        format!("these variables have no value, so one was invented: {names}. Give the real ones with --var or --var-file")
    })
}

impl OldSide<'_> {
    /// Returns the record of the last plan and apply. Neither a failed command nor an empty state is
    /// a success, since it would pass for a finding that nothing is destroyed.
    pub fn establish(&self, session: &mut Session) -> (Recording, Result<()>) {
        let mut is_loaded = false;
        loop {
            let stage = session.next_stage();
            let (mut recording, ended) = observe_step(session, self.name, |session| {
                if std::mem::replace(&mut is_loaded, true) || self.load(session)? {
                    match session.given_state() {
                        Some(_) => plan_from_state(session)?,
                        None => self.apply(session, stage.clone().unwrap_or_default())?,
                    }
                }
                session.settle()
            });
            let failure = recording.observation.failure();
            let ended = ended.and_then(|()| failure.map_or(Ok(()), |text| Err(Error::new(text))));
            if session.given_state().is_some() {
                forget_stored_values(&mut recording.observation);
            }
            if stage.is_none() || ended.is_err() {
                return (recording, ended.and_then(|()| check_has_objects(session, self.setup)));
            }
            session.finish_stage();
        }
    }

    fn load(&self, session: &mut Session) -> Result<bool> {
        if !session.load(self.setup)? {
            return Ok(false);
        }
        let engine = session.workspace.engine.id.release();
        let acceptable = |configuration: &Configuration, name: &str, value: Value| {
            accepted_value(configuration, &engine, name, &value).unwrap_or(value)
        };
        session.prepare_old_side(self.later, &acceptable)?;
        Ok(true)
    }

    /// Plans and applies the setup, or only its `target`. A plan that would reach something real is refused.
    fn apply(&self, session: &mut Session, target: Vec<Address>) -> Result<()> {
        let audience = if target.is_empty() { self.audience } else { Audience::Internal };
        let options = PlanOptions { target, ..PlanOptions::default() };
        let Some(plan) = session.plan(&options, audience)? else { return Ok(()) };
        if !self.guard.allows_real && !session.is_simulated() {
            check_plan(&plan, &session.workspace.root(), session.folder())?;
        }
        session.apply().map(drop)
    }
}

/// Returns `first`, or else a value near it, that no validation of the variable is seen to refuse.
fn accepted_value(
    configuration: &Configuration,
    engine: &EngineVersion,
    name: &str,
    first: &Value,
) -> Option<Value> {
    let environment = Environment::new(engine.clone());
    let inputs = inputs_of(&configuration.root_module(engine).ok()?, &environment);
    let input = inputs.iter().find(|input| input.name == name)?;
    match input.refusal(first, &BTreeMap::new(), &environment) {
        None => Some(first.clone()),
        Some(_) => input.other_values(first, &environment).into_iter().next(),
    }
}

fn plan_from_state(session: &mut Session) -> Result<()> {
    let options = PlanOptions { accepts_cycle: true, ..PlanOptions::default() };
    let Some((plan, _)) = plan_unprotected(session, &options)? else { return Ok(()) };
    let managed = plan.resource_changes.iter().filter(|entry| entry.address.is_managed());
    let (stored, new): (Vec<_>, Vec<_>) =
        managed.partition(|entry| entry.change.action != Action::Create);
    if !(stored.is_empty() && new.is_empty())
        && stored.iter().all(|entry| entry.change.action == Action::Delete)
    {
        let has_same_blocks = stored.iter().any(|old| {
            new.iter().any(|new| new.address.without_keys() == old.address.without_keys())
        });
        let (cause, help) = match has_same_blocks {
            true => ("other variables", "give the variables and the workspace of that deployment"),
            false => ("another root", "check the folder and the workspace, and --from"),
        };
        let count = stored.len();
        return Err(Error::new(format!(
            "the state was made with {cause}: this configuration has none of its objects, of which there are {count}"
        ))
        .help(help));
    }
    session.take_plan_for_applied()
}

/// Drops the values that came from the user's state. A plan of the new side need not print them, so
/// no report may.
fn forget_stored_values(observation: &mut Observation) {
    observation.outputs.clear();
    observation.changes.iter_mut().flatten().for_each(|change| change.differences.clear());
}

fn check_has_objects(session: &Session, setup: &Setup) -> Result<()> {
    let has_only_outputs = || {
        let module = setup.configuration.root_module(&session.workspace.engine.id.release());
        let declares_objects =
            |block: &Block| ["resource", "module"].contains(&block.kind.as_str());
        !session.state().outputs.is_empty()
            && module.is_ok_and(|module| !module.blocks.iter().any(declares_objects))
    };
    if session.state().instances.iter().any(|instance| instance.address.is_managed())
        || has_only_outputs()
    {
        return Ok(());
    }
    let error = Error::new("it created nothing, so there is nothing to keep");
    Err(error.help("give it variables with --var-file"))
}
