//! The check of an upgrade: nothing is destroyed and no output changes, except what is allowed.

use super::compare::{Evidence, Question};
use crate::results::{Comparison, Explained};
use crate::scenario::Allowed;

pub(super) fn keeps(evidence: &Evidence, allowed: &[Allowed]) -> Vec<Comparison> {
    let question = Question::new("upgrade", "", "kept");
    if let Some(failed) = evidence.without_a_plan(&question) {
        return vec![failed];
    }
    let answer = |it: &Explained| match allowed.iter().any(|entry| entry.covers(&it.address)) {
        true => question.about(&it.address).answer(format!("{} (allowed)", it.action), true),
        false => question.about(&it.address).answer(it.action, false),
    };
    let mut found: Vec<_> = evidence.observation.why.iter().map(answer).collect();
    if found.is_empty() {
        found.push(question.answer("kept", true));
    }
    found
}
