//! What a run found: the types of `results.json`, and what follows from them alone.
//! This crate starts no process.
//!
//! Its interface is not stable: it serves the `tfprobe` crate, which depends on one exact version
//! of it.

#![allow(missing_docs, reason = "the interface is internal to tfprobe")]

mod behaviour;
mod case;
mod claims;
mod compact;
mod comparison;
mod details;
mod diff;
mod differences;
mod done;
mod fault_trial;
mod file;
mod merge;
mod observation;
mod pending;
mod place;
mod provider;
mod public_text;
mod redact;
mod secrets;
mod stored;
#[cfg(test)]
mod tests;

pub use behaviour::Behaviour;
pub use case::{
    Case, CheckBlock, ClusterInfo, ClusterKind, Combination, Comparison, EngineId, Judgement,
    Outcome, Role, Simulated, StepResult, Verdict, engine_ranges, label, value_label,
};
pub use claims::{ClaimSummary, ClaimVerdict, Split, Tally};
pub use details::{changed_attributes, differing_parts, shown};
pub use diff::{Diff, diff};
pub use differences::{
    differences, hidden, null_paths, parts_marked_in, paths_overlap, unknown_paths,
};
pub use done::{Gap, Shortfall, writes_of};
pub use fault_trial::{FaultFinding, FaultFindingKind, FaultTrial};
pub use file::{Results, ScenarioInfo, Shard};
pub use merge::{check_shards, merge};
pub use observation::{
    AttributeChange, Call, Diagnostic, EditCounts, Observation, ObservedChange, ObservedDrift,
    Operation, Phase, SetAside, Severity, StepCommand, SuggestedMoves, Unsure, Witness, is_default,
};
pub use pending::{Pending, pending_in};
pub use place::Place;
pub use provider::RanWith;
pub use public_text::{PublicText, Vocabulary};
pub use redact::{HIDDEN, Redactor, without_var_values};
pub use secrets::Secrets;
pub use stored::StoredFormat;
pub use tfprobe_analysis::{
    Cause, Chain, Coverage, Effect, Explained, Explanation, Hop, Move, Note,
};
