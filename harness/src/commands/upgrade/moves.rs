//! Finds `moved` blocks with which the engine really keeps objects that it would destroy.

use tfprobe_analysis::{likely_moves, summarise_moves};
use tfprobe_model::plan::Plan;
use tfprobe_results::{Move, SuggestedMoves};
use tfprobe_session::{Session, TrialPlan};
use tfprobe_system::error::Result;

use super::verdict::losses;

const MOVES_FILE: &str = "tfprobe_moves.tf";
/// Dropping a move that does not help can spoil another, so the rest are tried again.
const MAX_TRIALS: usize = 4;

pub(super) fn plan_with(session: &Session, moves: &[Move]) -> Result<Option<TrialPlan>> {
    session.plan_with_file(MOVES_FILE, &String::from_iter(moves.iter().map(Move::to_string)))
}

/// `plan_with` plans again with some moves, and gives `None` if the engine refuses them.
pub(super) fn suggest(
    plan: &Plan,
    plan_with: impl Fn(&[Move]) -> Result<Option<TrialPlan>>,
) -> Result<Option<SuggestedMoves>> {
    let mut candidates = likely_moves(plan);
    for _ in 0..MAX_TRIALS {
        let moves = summarise_moves(plan, &candidates);
        if moves.is_empty() {
            break;
        }
        let Some(again) = plan_with(&moves)? else { break };
        let mut still_lost = again.in_doubt;
        still_lost.extend(losses(&again.plan).into_iter().map(|loss| loss.address));
        let tried = candidates.len();
        candidates.retain(|it| !still_lost.contains(&it.from) && !still_lost.contains(&it.to));
        if candidates.len() == tried {
            let lost = losses(plan).into_iter().map(|loss| loss.address);
            let saves = lost.filter(|address| !still_lost.contains(address)).collect();
            return Ok(Some(SuggestedMoves { moves, saves }));
        }
    }
    Ok(None)
}
