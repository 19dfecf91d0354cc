//! What an engine plans for an object, and the reason that it gives.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

crate::words! {
    /// What the engine plans for one object.
    Action {
        NoOp = "no-op",
        Create = "create",
        Read = "read",
        Update = "update",
        Delete = "delete",
        Forget = "forget",
        DeleteCreate = "delete-create",
        CreateDelete = "create-delete",
        CreateForget = "create-forget",
    }
}

impl Action {
    /// Returns the action that a plan's `actions` list stands for.
    pub fn from_steps(steps: &[impl AsRef<str>]) -> Option<Self> {
        Some(match steps.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
            ["no-op"] => Self::NoOp,
            ["create"] => Self::Create,
            ["read"] => Self::Read,
            ["update"] => Self::Update,
            ["delete"] => Self::Delete,
            ["forget"] => Self::Forget,
            ["delete", "create"] => Self::DeleteCreate,
            ["create", "delete"] => Self::CreateDelete,
            ["create", "forget"] | ["forget", "create"] => Self::CreateForget,
            _ => return None,
        })
    }

    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteCreate | Self::CreateDelete)
    }

    pub fn destroys(self) -> bool {
        self.is_replace() || self == Self::Delete
    }
}

crate::words! {
    /// What becomes of an object. Either order of replacement is `replace`.
    ActionSummary {
        NoOp = "no-op",
        Create = "create",
        Read = "read",
        Update = "update",
        Delete = "delete",
        Forget = "forget",
        Replace = "replace",
        /// The plan failed before it got that far.
        Unplanned = "unplanned",
    }
}

impl From<Action> for ActionSummary {
    fn from(action: Action) -> Self {
        match action {
            Action::NoOp => Self::NoOp,
            Action::Create => Self::Create,
            Action::Read => Self::Read,
            Action::Update => Self::Update,
            Action::Delete => Self::Delete,
            Action::Forget => Self::Forget,
            Action::DeleteCreate | Action::CreateDelete | Action::CreateForget => Self::Replace,
        }
    }
}

macro_rules! reasons {
    ($($variant:ident = $word:literal,)*) => {
        /// The `action_reason` of a planned change.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum ActionReason {
            $($variant,)*
            /// The plan format lets a newer engine add reasons.
            Other(String),
        }

        impl ActionReason {
            pub const KNOWN: &[Self] = &[$(Self::$variant),*];

            /// Returns the reason as a plan spells it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Other(word) => word,
                }
            }
        }
    };
}

reasons! {
    ReplaceBecauseTainted = "replace_because_tainted",
    ReplaceBecauseCannotUpdate = "replace_because_cannot_update",
    ReplaceByRequest = "replace_by_request",
    ReplaceByTriggers = "replace_by_triggers",
    DeleteBecauseNoResourceConfig = "delete_because_no_resource_config",
    DeleteBecauseNoModule = "delete_because_no_module",
    DeleteBecauseWrongRepetition = "delete_because_wrong_repetition",
    DeleteBecauseCountIndex = "delete_because_count_index",
    DeleteBecauseEachKey = "delete_because_each_key",
    DeleteBecauseEnabledFalse = "delete_because_enabled_false",
    DeleteBecauseNoMoveTarget = "delete_because_no_move_target",
    ReadBecauseConfigUnknown = "read_because_config_unknown",
    ReadBecauseDependencyPending = "read_because_dependency_pending",
    ReadBecauseCheckNested = "read_because_check_nested",
}

impl From<String> for ActionReason {
    fn from(word: String) -> Self {
        let known = Self::KNOWN.iter().find(|known| known.as_str() == word);
        known.cloned().unwrap_or(Self::Other(word))
    }
}

impl From<ActionReason> for String {
    fn from(reason: ActionReason) -> Self {
        reason.as_str().to_owned()
    }
}

impl fmt::Display for ActionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl schemars::JsonSchema for ActionReason {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ActionReason".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_from_a_newer_engine_is_kept_as_it_is_spelt() {
        let read = |text: &str| serde_json::from_str::<ActionReason>(text).unwrap();
        assert_eq!(read(r#""replace_by_triggers""#), ActionReason::ReplaceByTriggers);
        assert_eq!(serde_json::to_string(&read(r#""on_a_whim""#)).unwrap(), r#""on_a_whim""#);
    }

    #[test]
    fn an_unheard_of_action_is_not_taken_for_a_known_one() {
        assert_eq!(Action::from_steps(&["create", "delete"]), Some(Action::CreateDelete));
        assert_eq!(Action::from_steps(&["delete", "forget"]), None);
    }
}
