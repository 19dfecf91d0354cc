//! Looks into a plan that destroys something: why, and in an upgrade, which `moved` blocks help.

use std::collections::BTreeSet;

use tfprobe_model::Address;

use super::probe::Probe;
use crate::engine::{PlanDocument, PlanOptions};
use crate::error::Result;
use crate::files;
use crate::results::{Command, Explained, Move, Observation, SuggestedMoves};
use crate::scenario::{Purpose, Step};
use crate::why::{Asked, Sources, explain, likely_moves, summarise_moves};

const MOVES_FILE: &str = "tfprobe_moves.tf";
/// Dropping a move that does not help can spoil another, so the rest are tried again.
const MAX_TRIALS: usize = 4;

impl Probe<'_> {
    pub(super) fn look_into(
        &self,
        step: &Step,
        plan: &PlanDocument,
        seen: &mut Observation,
    ) -> Result<()> {
        let destroys =
            plan.resource_changes.iter().any(|it| it.change.action().is_ok_and(|it| it.destroys()));
        if step.purpose != Purpose::Scenario && step.command == Command::Plan {
            seen.why = self.explain(plan, Asked::DestroyedAndOutputs)?;
            seen.rescue = self.try_moves(plan, &seen.why)?;
        } else if destroys {
            seen.why = self.explain(plan, Asked::Destroyed)?;
        }
        Ok(())
    }

    fn explain(&self, plan: &PlanDocument, asked: Asked) -> Result<Vec<Explained>> {
        Ok(explain(plan, &Sources { folder: &self.workspace.root(), saved: None }, asked)?.changes)
    }

    /// The likely moves with which the engine really keeps the objects.
    fn try_moves(
        &self,
        plan: &PlanDocument,
        harmed: &[Explained],
    ) -> Result<Option<SuggestedMoves>> {
        let mut exact = likely_moves(plan);
        for _ in 0..MAX_TRIALS {
            let moves = summarise_moves(plan, &exact);
            let Some(again) = self.plan_with(&moves)? else { break };
            let still: BTreeSet<_> = self
                .explain(&again, Asked::DestroyedAndOutputs)?
                .into_iter()
                .map(|it| it.address)
                .collect();
            let tried = exact.len();
            exact.retain(|it| !still.contains(&it.from) && !still.contains(&it.to));
            if exact.len() == tried {
                let is_saved = |it: &&Address| !still.contains(it);
                let saves = harmed.iter().map(|it| &it.address).filter(is_saved).cloned().collect();
                return Ok(Some(SuggestedMoves { moves, saves }));
            }
        }
        Ok(None)
    }

    /// `None` if there is nothing to try, or the engine refuses.
    fn plan_with(&self, moves: &[Move]) -> Result<Option<PlanDocument>> {
        if moves.is_empty() {
            return Ok(None);
        }
        let file = self.workspace.root().join(MOVES_FILE);
        files::write(&file, moves.iter().map(Move::to_string).collect::<String>())?;
        let planned = self.workspace.plan(&PlanOptions::default());
        let _ = std::fs::remove_file(file);
        // These reads are no part of the step.
        self.stub.take_calls();
        if !planned?.succeeded {
            return Ok(None);
        }
        PlanDocument::parse(&self.workspace.show_plan()?.or_error()?.stdout).map(Some)
    }
}
