//! Credentials that a wait keeps in its state, and which can expire.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use tfprobe_model::Value;
use tfprobe_plugin::lock;

#[derive(Default)]
pub(crate) struct Tokens {
    /// The token that each wait was last applied with, by its id.
    applied: Mutex<BTreeMap<String, Option<String>>>,
    expired: Mutex<BTreeSet<String>>,
}

fn token(state: &Value) -> Option<&str> {
    state.get("token")?.as_str()
}

impl Tokens {
    pub fn note_applied(&self, id: &str, state: &Value) {
        lock(&self.applied).insert(id.to_owned(), token(state).map(str::to_owned));
    }

    /// Expires the token that this wait was last applied with. Returns `None` if it has none.
    pub fn expire_that_of(&self, id: &str) -> Option<()> {
        let token = lock(&self.applied).get(id)?.clone()?;
        lock(&self.expired).insert(token);
        Some(())
    }

    pub fn is_expired_in(&self, state: &Value) -> bool {
        token(state).is_some_and(|token| lock(&self.expired).contains(token))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_token_that_was_applied_last_expires() {
        let with = |token: &str| Value::object([("token", Value::from(token))]);
        let tokens = Tokens::default();
        tokens.note_applied("wait-1", &with("a"));
        tokens.note_applied("wait-1", &with("b"));
        tokens.note_applied("wait-2", &Value::NULL);
        assert_eq!(["wait-1", "wait-2"].map(|id| tokens.expire_that_of(id)), [Some(()), None]);
        assert_eq!(["a", "b"].map(|token| tokens.is_expired_in(&with(token))), [false, true]);
    }
}
