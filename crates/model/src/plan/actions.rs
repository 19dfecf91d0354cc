//! Reads only the actions of a plan, for callers that look at thousands of objects.

use serde::Deserialize;
use serde::de::Error as _;

use super::{Plan, PlanError};
use crate::{Action, Address};

#[derive(Deserialize)]
struct PlanOutline {
    resource_changes: Vec<EntryOutline>,
}

#[derive(Deserialize)]
struct EntryOutline {
    address: Address,
    change: ChangeOutline,
}

#[derive(Deserialize)]
struct ChangeOutline {
    actions: Vec<String>,
}

impl Plan {
    /// Returns each object's action, without the cost of reading any value.
    pub fn parse_actions(text: &str) -> Result<Vec<(Address, Action)>, PlanError> {
        let entries = serde_json::from_str::<PlanOutline>(text)?.resource_changes;
        let read = |EntryOutline { address, change }| match Action::from_steps(&change.actions) {
            Some(action) => Ok((address, action)),
            None => Err(serde_json::Error::custom(format_args!(
                "{address} has the unknown action {:?}",
                change.actions
            ))
            .into()),
        };
        entries.into_iter().filter(|entry| !entry.address.is_ephemeral()).map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_actions_are_read_and_anything_else_is_an_error() {
        let with = |actions| {
            let entry = format!(r#"{{"address": "a.b", "change": {{"actions": {actions}}}}}"#);
            Plan::parse_actions(&format!(r#"{{"resource_changes": [{entry}]}}"#))
        };
        assert_eq!(with(r#"["delete", "create"]"#).unwrap()[0].1, Action::DeleteCreate);
        assert!(with(r#"["explode"]"#).is_err() && Plan::parse_actions("{}").is_err());
    }
}
