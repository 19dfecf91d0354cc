//! Why an object changes: chains of hops, each from a root cause to that object.

mod difference;
mod edit;
mod hazard;

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;
use tfprobe_model::{ActionSummary, Address, words};

pub use difference::{Difference, Layer, Part, PartChange, Spelling};
pub use edit::{Edit, EditAction, Edited};
pub use hazard::{Absence, ApplyStep, Hazard, HazardKind, Work};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

words! {
    /// Where a chain starts.
    Cause {
        Tainted = "tainted",
        ReplaceFlag = "replace-flag",
        Drift = "drift",
        ChangedArgument = "changed-argument",
        /// A data source gives another result, though nothing upstream of it changes.
        ChangedRead = "changed-read",
        NewBlock = "new-block",
        NewKey = "new-key",
        ShiftedKey = "shifted-key",
        RemovedKey = "removed-key",
        RemovedBlock = "removed-block",
        /// OpenTofu's `lifecycle.enabled` has become true.
        Enabled = "enabled",
        /// OpenTofu's `lifecycle.enabled` has become false.
        Disabled = "disabled",
        /// The object is imported with other values than its block has.
        Imported = "imported",
        /// The provider reads the stored object another way, as a new release of it may.
        ProviderUpgrade = "provider-upgrade",
        /// The engine could not carry out a `moved` block.
        BlockedMove = "blocked-move",
        /// A `count` or `for_each` has a value that the engine refuses, such as a sensitive one.
        InvalidRepetition = "invalid-repetition",
        /// A function such as `timestamp`, or a data source that is read in every apply.
        AlwaysUnknown = "always-unknown",
        Deposed = "deposed",
        DestroyPlan = "destroy-plan",
        /// A dependent sets `create_before_destroy`. Only a chain that explains the order of a
        /// replacement has this cause.
        CreateBeforeDestroy = "create-before-destroy",
        /// The plan and the source do not tell.
        Untraced = "untraced",
    }
}

words! {
    /// What happens to a value.
    Effect {
        /// The value is known, and differs.
        Changed = "changed",
        /// The value is unknown until apply, and may come out the same.
        Unknown = "unknown",
    }
}

words! {
    /// How much of the configuration a plan covers.
    Coverage {
        Complete = "complete",
        Partial = "partial",
        Failed = "failed",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub remedy: Option<String>,
}

impl<T: Into<String>> From<T> for Note {
    fn from(text: T) -> Self {
        Self { text: text.into(), remedy: None }
    }
}

/// One place that a change passes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Hop {
    /// An instance of a resource or data source; else `var.x`, `local.x`, `output.x` or
    /// `module.x`, after the module instance that it is in.
    pub address: String,
    /// The argument, or the part of the value, that the change gets to here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attribute: Option<String>,
    /// The place in the source, as `file:line`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub place: Option<String>,
    /// The attribute of the resource in the hop before that brings the change here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub action: Option<ActionSummary>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub effect: Option<Effect>,
    /// The old and the new value, where both are short scalars and neither is sensitive.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Option<[Json; 2]>,
    /// What differs inside a JSON string, a set, or base64 or other long text. Never a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub difference: Option<Difference>,
    /// The kind of root cause. Only the first hop has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<Cause>,
    /// The root cause as a sentence, if it lies outside this object. Only the first hop has one.
    /// All chains that have the same sentence share one root cause, whatever their `cause`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub root_cause: Option<String>,
    /// The variables, locals and files that a changed argument or key gets its new value from. No
    /// plan records their earlier values, so they are not hops.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origins: Vec<String>,
    /// The edits that lead to the object at the end of this chain. Only the first hop has them, and
    /// only if the earlier source is known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    /// This hop is a possibility and not a fact; a note says why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
}

/// Hops from a root cause on. Chains that begin alike share that part, or a long cascade would
/// take memory by the square of its length.
#[derive(Clone, Debug, Default)]
pub struct Chain(Option<Arc<(Hop, Chain)>>);

impl Chain {
    pub fn then(&self, hop: Hop) -> Self {
        Self(Some(Arc::new((hop, self.clone()))))
    }

    /// Returns the hops from the last to the first.
    pub fn backwards(&self) -> impl Iterator<Item = &Hop> {
        std::iter::successors(self.0.as_deref(), |link| link.1.0.as_deref()).map(|link| &link.0)
    }

    pub fn hops(&self) -> Vec<&Hop> {
        let mut hops: Vec<_> = self.backwards().collect();
        hops.reverse();
        hops
    }
}

impl FromIterator<Hop> for Chain {
    fn from_iter<T: IntoIterator<Item = Hop>>(hops: T) -> Self {
        hops.into_iter().fold(Self::default(), |chain, hop| chain.then(hop))
    }
}

/// The links are freed in a loop, because recursion would overflow the stack on a long chain.
impl Drop for Chain {
    fn drop(&mut self) {
        while let Some((_, mut earlier)) = self.0.take().and_then(Arc::into_inner) {
            self.0 = earlier.0.take();
        }
    }
}

impl Serialize for Chain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hops().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Chain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Hop>::deserialize(deserializer).map(Self::from_iter)
    }
}

impl JsonSchema for Chain {
    fn schema_name() -> Cow<'static, str> {
        "Chain".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<Hop>::json_schema(generator)
    }
}

/// One object or root output, and why it fares as it does.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explained {
    pub address: Address,
    pub action: ActionSummary,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deposed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    /// Every attribute that the engine says forces the replacement. A chain ends at only one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forced_by: Vec<String>,
    /// Why the new object is made first, where another block's `create_before_destroy` decides that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Chain>,
    /// What this change brings about beyond what the plan shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hazards: Vec<Hazard>,
    /// What the new object waits for once the old one has been deleted, if anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub absent: Option<Absence>,
    /// One shortest chain for each root cause.
    pub chains: Vec<Chain>,
}

/// What `tfprobe why` answers.
pub struct Explanation {
    pub plan: Coverage,
    /// What the plan or the source lacks.
    pub notes: Vec<String>,
    pub changes: Vec<Explained>,
}
