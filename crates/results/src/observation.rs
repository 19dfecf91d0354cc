//! What the runner saw in one step.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_analysis::{Explained, Move};
use tfprobe_model::{Action, ActionReason, Address, FaultKind, words};
use tfprobe_system::files::single_spaced;

use crate::Place;

words! {
    /// What a step asks of the engine.
    #[schemars(rename = "Command")]
    StepCommand {
        Apply = "apply",
        Plan = "plan",
        Refresh = "refresh",
        Destroy = "destroy",
    }
}

words! {
    /// What a provider was asked to do.
    Operation {
        Create = "create",
        Read = "read",
        Update = "update",
        Delete = "delete",
        Import = "import",
    }
}

impl Operation {
    pub fn writes(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Delete)
    }
}

words! {
    /// The part of a step in which a call was made.
    Phase {
        State = "state",
        Plan = "plan",
        Apply = "apply",
    }
}

words! {
    /// Who reports a call: the journal of the stub or of the relay, or else the engine.
    Witness {
        Journal = "journal",
        Engine = "engine",
    }
}

words! {
    /// How serious a diagnostic is.
    Severity {
        Error = "error",
        Warning = "warning",
    }
}

/// Whether a field has its default value, which stored files leave out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What happened in one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Observation {
    /// The command that failed, such as `plan`. Nothing after it was run.
    #[serde(skip_serializing_if = "is_default")]
    pub failed: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// Every object in the plan. Absent when no plan succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ObservedChange>>,
    /// What refreshing found changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<ObservedDrift>,
    /// Provider calls, in the order in which they began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// Instances that are tainted after the step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tainted: Vec<Address>,
    /// Root outputs after the step.
    #[serde(skip_serializing_if = "is_default")]
    pub outputs: BTreeMap<String, Json>,
    /// Why each object is replaced or deleted; in an upgrade also why each output changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<Explained>,
    /// The `moved` blocks that an upgrade found to help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rescue: Option<SuggestedMoves>,
    /// What an upgrade's edits come to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<EditCounts>,
    /// The objects, blocks and outputs that could fare otherwise where a made-up value is real.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsure: Vec<Unsure>,
    /// The objects and outputs on which an upgrade passes no judgement, since no edit reaches them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<SetAside>,
}

/// An object that cannot be planned in a simulation, or an object or an output that every plan changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    pub address: Address,
    pub reason: String,
}

impl Observation {
    /// What [`Self::failed`] calls the installing of modules and providers, whichever command did it.
    pub const INSTALL: &str = "init";

    /// Whether the engine never got its modules or its providers.
    pub fn failed_to_install(&self) -> bool {
        self.failed.as_deref() == Some(Self::INSTALL)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    pub fn unsure_of(&self, address: &Address) -> Option<&Unsure> {
        self.unsure.iter().find(|it| it.address == *address)
    }

    /// `plan failed: Summary`, if a command failed.
    pub fn failure(&self) -> Option<String> {
        let mut summaries: Vec<_> = self.errors().map(|error| error.summary.as_str()).collect();
        summaries.sort_unstable();
        summaries.dedup();
        Some(format!("{} failed: {}", self.failed.as_ref()?, summaries.join("; ")))
    }
}

/// An edit is a changed argument or variable, or a block that comes or goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditCounts {
    /// The edits that reach something in the plan.
    pub tried: usize,
    /// The edits that reach nothing, or only blocks that are switched off.
    pub inert: usize,
}

/// An object, a block or a root output whose planned action rests on something that was made up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unsure {
    pub address: Address,
    /// What it depends on, such as "replaced unless the cloud already has tenancy = default".
    pub reason: String,
    /// The unsure object upstream, if this one is unsure only because of that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: Option<Address>,
    /// The object surely stays, and it is only open whether it is updated.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stays: bool,
}

/// `moved` blocks, and what the engine no longer destroys or changes once it has them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuggestedMoves {
    pub moves: Vec<Move>,
    pub saves: Vec<Address>,
}

/// One object in a plan.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Change")]
pub struct ObservedChange {
    pub address: Address,
    pub action: Action,
    /// An old object that a `create_before_destroy` replacement left behind.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deposed: bool,
    /// The engine's `action_reason`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<ActionReason>,
    /// The attributes that force the replacement.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace_paths: Vec<String>,
    /// Values that are unknown in the plan.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unknown: Vec<String>,
    /// Values that are null in the plan, less top-level attributes that had no value before either.
    #[serde(default, skip_serializing_if = "is_default")]
    pub null: Vec<String>,
    /// Known values that differ from the prior state. Empty for a create or a delete.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<AttributeChange>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub moved_from: Option<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported: bool,
    /// A planned update for which the engine made no call, because nothing differed in the end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub elided: bool,
    /// The blocks and modules that it depends on, as far as the plan and the state tell.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dependencies: Vec<Address>,
}

impl ObservedChange {
    /// The address, with a note if the object is deposed.
    pub fn subject(&self) -> String {
        format!("{}{}", self.address, if self.deposed { " (deposed)" } else { "" })
    }

    pub fn new(address: Address, action: Action) -> Self {
        Self {
            address,
            action,
            deposed: false,
            reason: None,
            replace_paths: Vec::new(),
            unknown: Vec::new(),
            null: Vec::new(),
            differences: Vec::new(),
            moved_from: None,
            imported: false,
            elided: false,
            dependencies: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AttributeChange {
    pub path: String,
    pub before: Json,
    pub after: Json,
}

/// An object that refreshing found changed (`update`) or gone (`delete`).
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Drift")]
pub struct ObservedDrift {
    pub address: Address,
    pub action: Action,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<AttributeChange>,
}

/// One provider call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub operation: Operation,
    pub address: Address,
    pub phase: Phase,
    pub witness: Witness,
    /// Microseconds from the start of the step.
    pub start: u64,
    pub end: u64,
    /// The engine got an error, or no answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: bool,
    /// The call failed, but the provider had done the work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub took_effect: bool,
    /// How the scenario made the call go wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<FaultKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
    /// `file:line`, when the engine gives one.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub address: Option<Address>,
}

impl Diagnostic {
    /// Whether its summary or detail has this text, however the engine wrapped the lines.
    pub fn says(&self, text: &str) -> bool {
        single_spaced(&format!("{}: {}", self.summary, self.detail)).contains(&single_spaced(text))
    }

    /// `Error: Summary (file:line)`, as a report shows an error above its detail.
    pub fn error_heading(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        format!("Error: {}{place}", self.summary)
    }

    /// `Summary: detail`, with one space for each run of blanks and line ends.
    pub fn one_line(&self) -> String {
        match self.detail.trim() {
            "" => single_spaced(&self.summary),
            detail => single_spaced(&format!("{}: {detail}", self.summary)),
        }
    }
}
