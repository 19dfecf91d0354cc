//! Why an object changes: chains of hops, each from a root cause to that object.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;
use tfprobe_model::{ActionSummary, Address, words};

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
        /// A function such as `timestamp`, or a data source that is read in every apply.
        AlwaysUnknown = "always-unknown",
        Deposed = "deposed",
        DestroyPlan = "destroy-plan",
        /// Only in a chain that explains the order of a replacement.
        CreateBeforeDestroy = "create-before-destroy",
        /// The plan and the source do not tell.
        Untraced = "untraced",
    }
}

words! {
    /// What happens to a value.
    Effect {
        /// It is known, and differs.
        Changed = "changed",
        /// It is unknown until apply, and may come out the same.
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

words! {
    /// What kind of thing was edited.
    Edited {
        /// An argument or a local, or a part of one.
        Value = "value",
        /// A variable's `default`.
        Default = "default",
        /// A variable's `type`, which holds the defaults of its `optional` attributes.
        Type = "type",
        VariableFile = "variable-file",
        /// A file that an expression reads.
        DataFile = "data-file",
        /// `count`, `for_each` or `enabled`.
        Repetition = "repetition",
        Lifecycle = "lifecycle",
        /// A whole block.
        Block = "block",
        /// The `source` or `version` of a module call.
        ModuleVersion = "module-version",
        Provider = "provider",
        ProviderVersion = "provider-version",
    }
}

words! {
    /// What an edit did.
    EditAction {
        Changed = "changed",
        Added = "added",
        Removed = "removed",
        Renamed = "renamed",
    }
}

/// A difference between the base and the source that was planned.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Edit {
    /// `file:line`, with the path from the root module and the line in the new file. For what was
    /// removed, it is the line of what held it, or else the line at which it would now stand. A
    /// data file, or a file that is gone, may have no line.
    pub place: String,
    pub kind: Edited,
    pub action: EditAction,
    /// What holds the edit, such as `local.names`, `module.db.version` or `aws_vpc.main`.
    pub subject: String,
    /// The text before the edit, on one line. It is left out if it is long or may be a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old: Option<String>,
    /// The same for the text after the edit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<String>,
    /// Where it stood in the base, for what was removed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old_place: Option<String>,
    /// It may not be the cause; a note of its hop says why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
}

/// Such as `main.tf:6 was edited: "blue" → "green"`.
impl std::fmt::Display for Edit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { place, subject, .. } = self;
        match (self.action, &self.old, &self.new) {
            (EditAction::Changed, Some(old), Some(new)) => {
                write!(f, "{place} was edited: {old} → {new}")
            }
            (EditAction::Changed, ..) if self.kind == Edited::DataFile => {
                write!(f, "{place} was edited")
            }
            (EditAction::Changed, ..) => write!(f, "{place} was edited, in {subject}"),
            (EditAction::Renamed, Some(old), Some(new)) => {
                write!(f, "{place} was edited: {old} is now {new}")
            }
            (EditAction::Added, _, Some(new)) => write!(f, "{place} was edited: {new} was added"),
            (EditAction::Removed, Some(old), _) => {
                write!(f, "{place} was edited: {old} was removed")
            }
            (action, ..) => write!(f, "{place} was edited: {subject} was {action}"),
        }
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
    /// `file:line`.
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
    /// On the first hop only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<Cause>,
    /// For a changed argument or key: the variables, locals and files that the new value comes
    /// from. No plan records their earlier values, so they are not hops.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origins: Vec<String>,
    /// On the first hop only, where the earlier source is known: the edits that lead to the
    /// object at the end of this chain.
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

    /// From the last hop to the first.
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

/// In a loop, because recursion would overflow the stack on a long chain.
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
    /// Why the new object is made first, where another block's `create_before_destroy` decides that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Chain>,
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
