//! What a hop says about an edit since the base.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::words;

use super::is_default;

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
    /// The edit's `file:line`, with the path from the root module and the line in the new file. For
    /// what was removed, it is the line of what held it, or else the line at which it would now
    /// stand. A data file, or a file that is gone, may have no line.
    pub place: String,
    pub kind: Edited,
    pub action: EditAction,
    /// What holds the edit, such as `local.names`, `module.db.version` or `aws_vpc.main`.
    pub subject: String,
    /// Whether what was added or removed is one item of the subject, and not all of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_item: bool,
    /// The text before the edit, on one line. It is left out if it is long or may be a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old: Option<String>,
    /// The text after the edit, on one line. It is left out if it is long or may be a secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<String>,
    /// The place in the base of what was removed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub old_place: Option<String>,
    /// Whether the edit may not be the cause. A note on its hop says why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
}

/// An edit is shown as in `main.tf:6 was edited: "blue" → "green"`.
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
            (action, ..) if self.is_item => {
                write!(f, "{place} was edited: in {subject}, an item was {action}")
            }
            (action, ..) => write!(f, "{place} was edited: {subject} was {action}"),
        }
    }
}
