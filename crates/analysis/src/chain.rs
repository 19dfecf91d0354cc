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
        /// OpenTofu's `lifecycle.enabled` has become true.
        Enabled = "enabled",
        /// It has become false.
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

words! {
    /// What a value was opened as, to find the difference in it.
    Layer {
        Base64 = "base64",
        Json = "json",
        /// Text of several lines.
        Text = "text",
        /// A collection whose members are matched by content and not by position.
        Set = "set",
    }
}

words! {
    /// A way in which two values differ though they say the same.
    Spelling {
        LineEnds = "line-ends",
        WhiteSpace = "white-space",
        /// The same JSON document, written another way.
        Formatting = "formatting",
        Order = "order",
        LetterCase = "letter-case",
        /// One is null or absent where the other is empty or has only nulls.
        Emptiness = "emptiness",
    }
}

words! {
    /// What becomes of one part of a value.
    PartChange {
        Added = "added",
        Removed = "removed",
        Changed = "changed",
    }
}

/// One part of a value that differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub change: PartChange,
    /// Such as `[0].image` or `line 3`. A member of a set has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<String>,
    /// This and `new` are left out where there is none, or it is long or unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<Json>,
}

/// The difference inside a value that is encoded, or too large to compare by eye.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// From the outside in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Vec<Layer>,
    /// If nothing else differs. There are no `parts` then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Option<Spelling>,
    /// The first few.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<Part>,
    /// How many parts are left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more: usize,
}

impl Difference {
    /// A line for each part, such as `in the JSON, [0].image: "app:1" → "app:2"`.
    pub fn lines(&self) -> Vec<String> {
        let within = match self.within[..] {
            [Layer::Base64, .., Layer::Json] => "in the base64 JSON, ",
            [Layer::Base64, ..] => "in the base64 text, ",
            [.., Layer::Json] => "in the JSON, ",
            _ => "",
        };
        let only = self.only.map(|only| match only {
            Spelling::LineEnds => "only the line ends differ (CRLF and LF)",
            Spelling::WhiteSpace => "only white space differs",
            Spelling::Formatting => "only the formatting differs",
            Spelling::Order => "only the order differs",
            Spelling::LetterCase => "only upper and lower case differ",
            Spelling::Emptiness => "it is empty before and after, but in another way",
        });
        let part = |part: &Part| {
            let at = part.at.as_deref().unwrap_or("a member");
            match (part.change, &part.old, &part.new) {
                (PartChange::Changed, Some(old), Some(new)) => format!("{at}: {old} → {new}"),
                (PartChange::Changed, ..) => format!("{at} changes"),
                (change, Some(value), _) | (change, _, Some(value)) => {
                    format!("{at} is {change}: {value}")
                }
                (change, None, None) => format!("{at} is {change}"),
            }
        };
        let all = only.map(str::to_owned).into_iter().chain(self.parts.iter().map(part));
        let more = (self.more > 0).then(|| format!("and {} more", self.more));
        all.map(|line| format!("{within}{line}")).chain(more).collect()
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
    /// What differs inside a JSON string, a set, or base64 or other long text. Never a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub difference: Option<Difference>,
    /// On the first hop only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<Cause>,
    /// On the first hop, where the root cause lies outside this object: that cause as a sentence.
    /// All chains that have the same sentence share one root cause, whatever their `cause`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub root_cause: Option<String>,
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
    /// Every attribute that the engine says forces the replacement. A chain ends at only one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forced_by: Vec<String>,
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
