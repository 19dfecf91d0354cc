//! What the simulation of one root module hands to those that read its outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfprobe_model::{AttributePath, PathStep, Value};

use crate::cloud::Phase;
use crate::values::leaves;

/// A root's outputs at one moment.
#[derive(Clone, Default)]
pub struct Outputs {
    pub values: BTreeMap<String, Value>,
    /// The parts that rest on a made-up value. Each path starts with an output's name.
    pub made_up: Vec<AttributePath>,
    /// The made-up texts that identify an object, each with the attribute that holds it there.
    pub identities: BTreeMap<String, AttributePath>,
    /// The root's simulated objects, which a reader's data sources can find.
    pub objects: Vec<LivingObject>,
}

#[derive(Clone)]
pub struct LivingObject {
    pub(super) type_name: String,
    pub(super) state: Value,
    pub(super) invented: Vec<AttributePath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputChange {
    Comes,
    Changes,
    Goes,
    /// The simulation cannot tell whether the real output changes.
    MayChange,
}

/// A root's outputs before and after the apply of a change.
#[derive(Clone, Default)]
pub struct Publication {
    pub before: Outputs,
    pub after: Outputs,
    pub changes: BTreeMap<String, OutputChange>,
}

/// Gives the root that a `terraform_remote_state` or a `tfe_outputs` with these arguments reads.
pub type FindRoot = Arc<dyn Fn(&str, &Value) -> Option<Arc<Publication>> + Send + Sync>;

/// The roots that one root reads.
#[derive(Clone)]
pub struct Upstream {
    /// The reader's own name. With it, two roots that are written alike get different ids.
    pub reader: String,
    pub roots: Vec<Arc<Publication>>,
    pub find: FindRoot,
    /// Further made-up texts that may stand in the reader's variables.
    pub made_up_texts: Vec<String>,
}

fn path_of(output: &str) -> AttributePath {
    AttributePath(vec![PathStep::Key(output.to_owned())])
}

impl Outputs {
    fn at(&self, path: &AttributePath) -> Option<&Value> {
        let (PathStep::Key(name), rest) = path.0.split_first()? else { return None };
        self.values.get(name)?.at(rest)
    }

    fn texts_at(&self, path: &AttributePath) -> Vec<String> {
        let all = self.at(path).into_iter().flat_map(leaves);
        let texts = all.filter_map(|(_, leaf)| leaf.as_str().map(str::to_owned));
        texts.filter(|text| !text.is_empty()).collect()
    }
}

impl Publication {
    pub fn unchanged(outputs: Outputs) -> Self {
        Self { before: outputs.clone(), after: outputs, changes: BTreeMap::new() }
    }

    /// Compares a root's outputs before and after a change. `planned` has the planned value of each
    /// output that the change reaches, and `doubted` names those that the plan may have got wrong.
    pub fn of_change(
        before: Outputs,
        mut after: Outputs,
        planned: &BTreeMap<String, Value>,
        doubted: &BTreeSet<String>,
    ) -> Self {
        let mut publication = Self::unchanged(before);
        let applied = std::mem::replace(&mut after.values, publication.before.values.clone());
        for name in planned.keys() {
            match applied.get(name) {
                Some(value) => after.values.insert(name.clone(), value.clone()),
                None => after.values.remove(name),
            };
        }
        publication.after = after;
        for (name, value) in planned.iter().filter(|(name, _)| !doubted.contains(*name)) {
            publication.note_change(name, value);
        }
        for name in doubted {
            publication.changes.insert(name.clone(), OutputChange::MayChange);
            for side in [&mut publication.before, &mut publication.after] {
                let texts = side.texts_at(&path_of(name));
                side.identities.retain(|text, _| !texts.contains(text));
                side.made_up.push(path_of(name));
            }
        }
        publication
    }

    fn note_change(&mut self, name: &str, planned: &Value) {
        let own = path_of(name);
        let mut made_up =
            BTreeSet::from_iter(self.made_up().filter(|path| path.0[0] == own.0[0]).cloned());
        let is_unknown = |path: &AttributePath| {
            let on_the_way = (1..path.0.len()).filter_map(|end| planned.at(&path.0[1..end]));
            on_the_way.into_iter().any(Value::is_unknown)
                || planned.at(&path.0[1..]).is_some_and(Value::has_unknown)
        };
        let is_hidden = made_up.iter().any(|path| is_unknown(path) && !self.differs_at(path));
        let change = match (self.before.at(&own), self.after.at(&own)) {
            (None, Some(_)) => OutputChange::Comes,
            (Some(_), None) => OutputChange::Goes,
            _ if self.differs_at(&own) => OutputChange::Changes,
            _ if is_hidden => OutputChange::MayChange,
            _ => return,
        };
        self.changes.insert(name.to_owned(), change);
        // What the plan already showed to differ does so whatever the real values are.
        made_up.retain(|path| !is_unknown(path) && self.differs_at(path));
        for side in [&mut self.before, &mut self.after] {
            side.made_up.retain(|path| !made_up.contains(path));
        }
    }

    fn differs_at(&self, path: &AttributePath) -> bool {
        match (self.before.at(path), self.after.at(path)) {
            (Some(old), Some(new)) => !old.has_same_content(new),
            (old, new) => old.is_some() != new.is_some(),
        }
    }

    /// Whether the simulation gave the output another value, whatever the real one does.
    pub fn differs(&self, output: &str) -> bool {
        self.differs_at(&path_of(output))
    }

    pub(super) fn made_up(&self) -> impl Iterator<Item = &AttributePath> {
        self.before.made_up.iter().chain(&self.after.made_up)
    }

    pub(super) fn side(&self, phase: Phase) -> &Outputs {
        if phase == Phase::NewSide { &self.after } else { &self.before }
    }
}

impl Upstream {
    /// Returns each made-up text of the outputs, with its attribute if it identifies an object.
    pub fn texts(&self) -> BTreeMap<String, Option<AttributePath>> {
        let mut texts =
            BTreeMap::from_iter(self.made_up_texts.iter().map(|text| (text.clone(), None)));
        for side in self.roots.iter().flat_map(|root| [&root.before, &root.after]) {
            for text in side.made_up.iter().flat_map(|path| side.texts_at(path)) {
                let identity = side.identities.get(&text).cloned();
                let known = texts.entry(text).or_default();
                *known = identity.or(known.take());
            }
        }
        texts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The one output `id`, which is made up.
    fn outputs(value: Option<&str>) -> Outputs {
        Outputs {
            values: value.map(|value| ("id".to_owned(), value.into())).into_iter().collect(),
            made_up: vec![path_of("id")],
            ..Outputs::default()
        }
    }

    fn change(after: Option<&str>, planned: Value) -> (Option<OutputChange>, bool) {
        let planned = BTreeMap::from([("id".to_owned(), planned)]);
        let publication =
            Publication::of_change(outputs(Some("a")), outputs(after), &planned, &BTreeSet::new());
        (publication.changes.get("id").copied(), publication.made_up().next().is_some())
    }

    #[test]
    fn a_made_up_value_that_was_unknown_is_never_taken_to_have_stayed() {
        assert_eq!(change(Some("a"), Value::UNKNOWN), (Some(OutputChange::MayChange), true));
        assert_eq!(change(Some("b"), Value::UNKNOWN), (Some(OutputChange::Changes), true));
    }

    #[test]
    fn a_difference_that_the_plan_showed_is_sure() {
        assert_eq!(change(Some("b"), "b".into()), (Some(OutputChange::Changes), false));
        assert_eq!(change(None, Value::NULL), (Some(OutputChange::Goes), false));
    }

    #[test]
    fn an_output_that_the_change_does_not_reach_keeps_its_value() {
        let (planned, doubted) = Default::default();
        let publication =
            Publication::of_change(outputs(Some("a")), outputs(Some("b")), &planned, &doubted);
        assert!(publication.changes.is_empty() && !publication.differs("id"));
    }
}
