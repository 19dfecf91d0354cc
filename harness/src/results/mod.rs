//! What a run found: the types of `results.json`, and what follows from them alone.

pub mod atlas;
mod behaviour;
mod case;
pub mod forces;
pub mod impact;

mod claims;
mod compact;
mod diff;
mod differences;
mod file;
mod merge;
mod observation;
mod provider;
mod public_text;
mod redact;
mod secrets;
#[cfg(test)]
pub mod tests;

pub use behaviour::Behaviour;
pub use case::{
    Case, CheckBlock, ClusterInfo, ClusterKind, Combination, Comparison, EngineId, Judgement,
    Outcome, Role, Simulated, StepResult, Verdict, engine_ranges, label, value_label,
};
pub use claims::{ClaimSummary, ClaimVerdict, Split, Tally};
pub use diff::{Diff, diff};
pub use differences::{
    differences, hidden, null_paths, parts_marked_in, paths_overlap, unknown_paths,
};
pub use file::{Results, ScenarioInfo, Shard, read_stored};
pub use merge::{check_shards, merge};
pub use observation::{
    AttributeChange, Call, Diagnostic, Observation, ObservedChange, ObservedDrift, Operation,
    Phase, Severity, StepCommand, SuggestedMoves, Unsure, Witness,
};
pub use provider::{ProviderBuild, RanWith};
pub use public_text::{PublicText, Vocabulary};
pub use redact::{HIDDEN, Redactor, without_var_values};
pub use secrets::Secrets;
pub use tfprobe_analysis::{
    Cause, Chain, Coverage, Effect, Explained, Explanation, Hop, Move, Note,
};
