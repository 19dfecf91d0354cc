//! A resource's planned values, each with the change that the plan makes to it.

use tfprobe_config::tree::Definition;
use tfprobe_model::{AttributePath, PathStep, Value};

use super::candidates::without_keys;
use super::construct::unseen;
use super::members::{Member, assemble};
use super::trace::{Candidate, CandidateKind, Origin, Trace};
use super::traced::Traced;
use super::tracer::ValueTracer;
use crate::objects::ObjectId;
use crate::sides::Sides;

impl ValueTracer<'_> {
    pub(super) fn resource(&self, address: &str, block: &Definition) -> Traced {
        let ids = self.objects.of_block(address);
        self.comparison.iter().for_each(|comparison| comparison.base.spend(10 * ids.len()));
        if ids.is_empty() && block.repetition().is_none() && block.enabled().is_none() {
            return unseen(format!("{address} is not in the plan"));
        }
        let member = |&id: &ObjectId| {
            let object = &self.objects[id];
            let is_secret = self.objects.plan.errored && object.sides.has_sensitive();
            let secret = is_secret.then(|| {
                Candidate::trace(CandidateKind::Secret, without_keys(address), block.place.clone())
            });
            let attributes =
                Attributes { id, knows_last_applied: object.knows_last_applied, secret };
            let schema = || Candidate::trace(CandidateKind::Schema(id), "", None);
            let stays = object.stays();
            Member {
                key: object.address.key().cloned(),
                now: stays.then(|| match self.symbolic {
                    Some(side) => self.symbolic_object(side.symbols, id, block),
                    None => attributes
                        .trace(&mut AttributePath::default(), object.sides)
                        .sized_by(schema()),
                }),
                was: (!stays).then(|| from_plan(object.sides.last_applied)),
                comes_or_goes: if stays && object.existed() {
                    Trace::default()
                } else {
                    Origin::Instance(id).into()
                },
            }
        };
        assemble(block, ids.iter().map(member).collect())
    }
}

fn from_plan(value: &Value) -> Traced {
    Traced::from(value).untyped(true)
}

/// The attributes of one object.
struct Attributes {
    id: ObjectId,
    knows_last_applied: bool,
    /// The input that stands for the object's sensitive attributes. It matters only to why a plan
    /// failed.
    secret: Option<Trace>,
}

impl Attributes {
    fn trace(&self, path: &mut AttributePath, sides: Sides) -> Traced {
        let value = self.changes(path, sides);
        match &self.secret {
            Some(secret) if sides.planned.is_sensitive() => value.using(secret.clone()),
            _ => value,
        }
    }

    fn changes(&self, path: &mut AttributePath, sides: Sides) -> Traced {
        let origin = |path: &AttributePath| Trace::from(Origin::Attribute(self.id, path.clone()));
        if sides.is_unknown() {
            let last_applied = if self.knows_last_applied {
                from_plan(sides.last_applied)
            } else {
                Traced::opaque((self.id, path.to_string()))
            };
            return Traced::unknown(origin(path), last_applied);
        }
        let holds_secret = self.secret.is_some() && !sides.is_sensitive && sides.has_sensitive();
        if self.knows_last_applied && sides.is_as_last_applied() && !holds_secret {
            return from_plan(sides.planned);
        }
        let steps: Vec<_> = sides.planned.children().map(|(step, _)| step).collect();
        if steps.is_empty() {
            let value = from_plan(sides.planned);
            return if self.knows_last_applied {
                value.blame(origin(path), from_plan(sides.last_applied))
            } else {
                value.using(origin(path))
            };
        }
        // The keys of a sensitive map are sensitive too, so the path ends at the map.
        let below = |step: &PathStep| {
            let length = path.0.len();
            path.0.extend((!sides.is_sensitive).then(|| step.clone()));
            let value = self.trace(path, sides.child(step));
            path.0.truncate(length);
            value
        };
        let parts = steps.iter().map(below);
        let value = match sides.planned.entries() {
            Some(entries) => Traced::object(entries.keys().cloned().zip(parts)),
            None => Traced::tuple(parts),
        };
        let is_read = !self.knows_last_applied && !path.0.is_empty();
        let value =
            value.untyped(true).sized_by(if is_read { origin(path) } else { Default::default() });
        let was = if sides.last_applied.is_null() && path.0.is_empty() {
            Traced::failed()
        } else {
            from_plan(sides.last_applied)
        };
        if !self.knows_last_applied || was.is_same(&value.earlier()) {
            return value;
        }
        value.blame(origin(path), was)
    }
}
