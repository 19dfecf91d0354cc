//! A resource's planned values, each marked with whether it changes.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfprobe_model::{AttributePath, PathStep};

use super::expression::{Evaluator, unseen};
use super::references::{Member, assemble};
use super::trace::{Node, Trace};
use super::value::{Shape, Value};
use crate::why::objects::{ObjectId, Sides};
use crate::why::source::Block;

impl Evaluator<'_> {
    pub(super) fn resource(&self, address: &str, block: &Block) -> Value {
        let ids = self.objects.of_block(address);
        if ids.is_empty() && block.repetition().is_none() {
            return unseen(format!("{address} is not in the plan"));
        }
        let member = |&id: &ObjectId| {
            let object = &self.objects[id];
            let reader = Reader { id, knows_old: object.knows_old };
            let stays = object.stays();
            Member {
                key: object.address.key().cloned(),
                now: stays.then(|| reader.value(&mut AttributePath::default(), object.sides)),
                was: (!stays).then(|| object.sides.old.into()),
                comes_or_goes: match stays && object.existed() {
                    true => Trace::default(),
                    false => Node::Instance(id).into(),
                },
            }
        };
        assemble(block, ids.iter().map(member).collect())
    }
}

struct Reader {
    id: ObjectId,
    knows_old: bool,
}

impl Reader {
    fn value(&self, path: &mut AttributePath, sides: Sides) -> Value {
        let trace = |path: &AttributePath| Trace::from(Node::Attribute(self.id, path.clone()));
        if sides.is_unknown() {
            let old = if self.knows_old {
                sides.old.into()
            } else {
                Value::opaque((self.id, path.to_string()))
            };
            return Value::unknown(trace(path), old);
        }
        if self.knows_old && sides.old == sides.after && !sides.has_unknown() {
            return sides.after.into();
        }
        let steps: BTreeSet<_> = sides.planned_steps().collect();
        if steps.is_empty() {
            let value = Value::from(sides.after);
            return match self.knows_old {
                true => value.blame(trace(path), sides.old.into()),
                false => value.using(trace(path)),
            };
        }
        // The keys of a sensitive map are sensitive too, so the path ends at the map.
        let mut below = |step: &PathStep| {
            let length = path.0.len();
            path.0.extend((!sides.is_secret).then(|| step.clone()));
            let value = self.value(path, sides.child(step));
            path.0.truncate(length);
            value
        };
        let value = match sides.after {
            Json::Array(_) => Value::list(steps.iter().map(below)),
            _ => Value::map(steps.iter().filter_map(|step| match step {
                PathStep::Key(key) => Some((key.clone(), below(step))),
                PathStep::Index(_) => None,
            })),
        };
        let was = if sides.old.is_null() && path.0.is_empty() {
            Shape::Failed.into()
        } else {
            Value::from(sides.old)
        };
        if !self.knows_old || was.is_same(&value.earlier()) {
            return value;
        }
        value.blame(trace(path), was)
    }
}
