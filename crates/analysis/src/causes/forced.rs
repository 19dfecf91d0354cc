//! The attributes that the engine says force a replacement. Each gets a hop or a note, even if it
//! looks unchanged.

use std::collections::BTreeSet;

use tfprobe_model::{AttributePath, PathStep};

use super::subject::Subject;
use super::suspects::Suspects;
use super::tracer::CauseTracer;
use crate::chain::{Cause, Effect, Hop, Note};
use crate::graph::NodeId;

fn argument(name: &str) -> AttributePath {
    AttributePath(vec![PathStep::Key(name.to_owned())])
}

impl CauseTracer<'_> {
    pub(super) fn forced(&mut self, subject: &Subject) -> Vec<NodeId> {
        let mut hops = Vec::new();
        let mut silent = BTreeSet::new();
        for path in &subject.object.replace_paths {
            let found = self.changed_arguments(subject, std::slice::from_ref(path));
            if let (true, Some(PathStep::Key(name))) = (found.is_empty(), path.0.first()) {
                silent.insert((
                    name.as_str(),
                    path.0.len() > 1 && !subject.object.sides.at(&path.0).differs(),
                ));
            }
            hops.extend(found);
        }
        let mut unexplained = Vec::new();
        for (name, is_misplaced) in silent {
            // An index into a set need not be where the plan prints that member.
            let found = if is_misplaced {
                self.changed_arguments(subject, &[argument(name)])
            } else {
                self.write_only(subject, name, &hops)
            };
            unexplained.extend(found.is_empty().then_some(name));
            hops.extend(found);
        }
        if !hops.is_empty() {
            return hops;
        }
        let differs = |name: &&&str| subject.object.sides.at(&argument(name).0).differs();
        if let Some(computed) = unexplained.iter().find(differs) {
            hops = self.changed_arguments(subject, &[AttributePath::default()]);
            let note =
                format!("the provider then changes `{computed}`, which forces the replacement");
            self.note_on(&hops, &note.into());
        } else if unexplained.is_empty() {
            hops = self.changed_arguments(subject, &[AttributePath::default()]);
        }
        if hops.is_empty() {
            hops =
                unexplained.into_iter().flat_map(|name| self.unexplained(subject, name)).collect();
        }
        hops
    }

    fn note_on(&mut self, hops: &[NodeId], note: &Note) {
        for node in hops {
            self.graph.hop_mut(*node).into_iter().for_each(|hop| hop.notes.push(note.clone()));
        }
    }

    /// Adds hops for a write-only argument, which the block sets and neither side of the plan
    /// holds. The provider goes by the argument's `_version`, or by the plain argument that it
    /// replaces.
    fn write_only(&mut self, subject: &Subject, name: &str, others: &[NodeId]) -> Vec<NodeId> {
        let path = argument(name);
        let sides = subject.object.sides.at(&path.0);
        let value = subject.argument(&path.0).map(|(written, _)| subject.evaluate(written));
        let is_set = value.is_some_and(|value| !value.is_null());
        if !sides.planned.is_null()
            || !sides.refreshed.is_null()
            || !is_set && !name.ends_with("_wo")
        {
            return Vec::new();
        }
        let note = format!(
            "`{name}` forces the replacement; it is write-only, so no plan or state holds it"
        );
        let mut hop =
            Hop { effect: Some(Effect::Changed), notes: vec![note.into()], ..subject.hop_at(name) };
        let plain = name.strip_suffix("_wo").unwrap_or(name);
        let plain_sides = subject.object.sides.at(&argument(plain).0);
        if plain_sides.differs() && is_set == plain_sides.planned.is_null() {
            let (new, old) = if is_set { (name, plain) } else { (plain, name) };
            let block = subject.object.address.without_keys();
            hop.root_cause = Some(format!("{block} now sets {new} in place of {old}"));
            for node in others {
                let other = self.graph.hop_mut(*node).filter(|other| other.cause.is_some());
                if let Some(other) = other.filter(|other| other.attribute.as_deref() == Some(plain))
                {
                    other.root_cause.clone_from(&hop.root_cause);
                }
            }
            return vec![self.root(hop, Cause::ChangedArgument)];
        }
        let version = self.changed_arguments(subject, &[argument(&format!("{name}_version"))]);
        if !version.is_empty() {
            self.note_on(&version, &hop.notes[0]);
            return version;
        }
        self.rooted_at(subject, name, hop)
    }

    fn unexplained(&mut self, subject: &Subject, name: &str) -> Vec<NodeId> {
        let mut hop = subject.hop_at(name);
        let sides = subject.object.sides.at(&argument(name).0);
        if sides.differs() {
            hop.effect = Some(if sides.has_unknown() { Effect::Unknown } else { Effect::Changed });
            let why = "the engine says that this forces the replacement, but no argument changes";
            return self.untraced(subject, hop, why);
        }
        hop.notes.push(
            "the engine says that this forces the replacement, though it looks unchanged: a plan does \
             not show a change of type, such as from a tuple to a list"
                .into(),
        );
        self.rooted_at(subject, name, hop)
    }

    fn rooted_at(&mut self, subject: &Subject, name: &str, hop: Hop) -> Vec<NodeId> {
        let written = subject.block.and_then(|block| block.get(name));
        let suspects =
            written.map(|written| Suspects::in_value(self.values, &subject.evaluate(written)));
        self.rooted_in(subject, suspects.unwrap_or_default(), hop, Cause::ChangedArgument)
    }
}
