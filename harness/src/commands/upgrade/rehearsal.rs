//! Rehearses the apply of the new side, and corrects the plan's hazards by what happens.

use tfprobe_analysis::{Hazard, HazardKind, REPLACED_LATER_REMEDY};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address};
use tfprobe_results::{Chain, Diagnostic, Explained};
use tfprobe_session::configuration::Gap;
use tfprobe_session::engine::{is_a_cycle, is_an_inconsistency};
use tfprobe_session::{Rehearsal, Session};
use tfprobe_simulator::Outputs;
use tfprobe_system::error::{ErrorKind, Result};

use super::unedited::Unedited;
use crate::commands::guard::check_plan;

/// Something that went wrong in the rehearsal, and that no hazard names.
pub(super) struct Mishap {
    pub address: Option<Address>,
    pub what: String,
    /// Whether a made-up value may be all there is to it.
    pub is_uncertain: bool,
}

/// What went wrong, and the outputs afterwards if other roots may read them.
pub(super) type Rehearsed = (Vec<Mishap>, Option<Outputs>);

/// Applies the session's saved plan. Returns a gap if that may not or cannot be done.
pub(super) fn rehearse(
    session: &mut Session,
    plan: &Plan,
    unedited: Option<&Unedited>,
) -> Result<Result<Rehearsed, Gap>> {
    let allowed = match session.is_simulated() {
        true => Ok(()),
        false => check_plan(plan, &session.workspace.root(), session.folder()),
    };
    let mut rehearsal = match allowed.and_then(|()| session.rehearse()) {
        Ok(rehearsal) => rehearsal,
        Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
        Err(error) => {
            return Ok(Err(Gap::new("the apply", format!("it could not be rehearsed: {error}"))));
        }
    };
    if let Some(unedited) = unedited {
        rehearsal.vanished.retain(|address| !unedited.is_restless(address));
    }
    let mut why = std::mem::take(&mut session.observation().why);
    correct_hazards(session, &rehearsal, &mut why);
    for explained in &rehearsal.destroyed_later {
        let later = replaced_later(session, &rehearsal, explained.clone());
        why.retain(|known| known.address != later.address);
        why.push(later);
    }
    let mishaps = mishaps(session, &rehearsal, &why);
    session.observation().why = why;
    Ok(Ok((mishaps, rehearsal.outputs)))
}

/// Confirms or drops each hazard by what happened in the rehearsal. Those of simulated objects stay as
/// they are, since a simulation knows no service's rules.
fn correct_hazards(session: &Session, rehearsal: &Rehearsal, why: &mut Vec<Explained>) {
    let has_failed = |address: &Address| {
        rehearsal.errors.iter().any(|error| error.address.as_ref() == Some(address))
    };
    for Explained { address, hazards, .. } in why.iter_mut() {
        hazards.retain_mut(|hazard| {
            let is_real = !session.is_simulated_object(address)
                && !session.is_simulated_object(&hazard.address);
            let has_happened = match hazard.kind {
                HazardKind::Cycle => return rehearsal.errors.iter().any(is_a_cycle),
                _ if !is_real => return true,
                _ => {
                    rehearsal.vanished.contains(&hazard.address)
                        || has_failed(&hazard.address)
                        || has_failed(address)
                }
            };
            // Two steps that are in no order may go the other way next time.
            let is_a_race = hazard.kind == HazardKind::SameName && hazard.address != *address;
            hazard.uncertain &= !has_happened;
            has_happened || is_a_race || !rehearsal.was_applied
        });
    }
    why.retain(|explained| !explained.hazards.is_empty() || !is_kept(explained));
}

fn is_kept(explained: &Explained) -> bool {
    !explained.address.is_output() && explained.action == Action::Update.into()
}

fn replaced_later(session: &Session, rehearsal: &Rehearsal, explained: Explained) -> Explained {
    let hops = explained.chains.iter().flat_map(Chain::backwards);
    let upstream = Vec::from_iter(hops.filter_map(|hop| hop.address.parse::<Address>().ok()));
    // The provider's own plan decides a replacement in a failed apply, whatever it was that applied.
    let uncertain = upstream
        .iter()
        .any(|address| *address != explained.address && session.is_simulated_object(address))
        || rehearsal.was_applied && session.is_simulated_object(&explained.address);
    let apply = if rehearsal.was_applied { "succeeds" } else { "fails" };
    let cause = match &explained.forced_by[..] {
        [] => String::new(),
        paths => format!(", because of {}", paths.join(", ")),
    };
    let doubt = if uncertain { " That rests on values that were made up." } else { "" };
    let hazard = Hazard {
        kind: HazardKind::ReplacedLater,
        address: explained.address.clone(),
        uncertain,
        text: format!(
            "The plan does not destroy it. But in the rehearsal the apply {apply}, and the next plan does{cause}.{doubt}"
        ),
        remedy: REPLACED_LATER_REMEDY.to_owned(),
        chain: explained
            .chains
            .iter()
            .take(1)
            .flat_map(|chain| chain.backwards().take(1))
            .cloned()
            .collect(),
    };
    Explained { hazards: vec![hazard], absent: None, ..explained }
}

fn mishaps(session: &Session, rehearsal: &Rehearsal, why: &[Explained]) -> Vec<Mishap> {
    let hazards = || why.iter().flat_map(|explained| &explained.hazards);
    let is_named = |address: &Address| hazards().any(|hazard| hazard.address == *address);
    let is_explained = |error: &&Diagnostic| {
        is_a_cycle(error) && hazards().any(|hazard| hazard.kind == HazardKind::Cycle)
            || is_an_inconsistency(error) && !rehearsal.destroyed_later.is_empty()
    };
    let failure = |error: &Diagnostic| {
        let command = if rehearsal.was_applied { "the plan after the apply" } else { "the apply" };
        // The detail of an inconsistency quotes values that no plan prints.
        let message =
            if is_an_inconsistency(error) { error.summary.clone() } else { error.one_line() };
        let place = error.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        Mishap {
            address: error.address.clone(),
            what: format!("{command} fails{place}: {message}"),
            is_uncertain: session.has_simulated_providers() && !is_a_cycle(error),
        }
    };
    let loss = |address: &Address| Mishap {
        address: Some(address.clone()),
        what: "the apply succeeds, and the object is gone afterwards".to_owned(),
        is_uncertain: false,
    };
    let failures = rehearsal.errors.iter().filter(|error| !is_explained(error)).map(failure);
    failures
        .chain(rehearsal.vanished.iter().filter(|address| !is_named(address)).map(loss))
        .collect()
}
