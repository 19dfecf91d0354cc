//! What a failed or partial plan leaves out.

use std::rc::Rc;

use tfprobe_model::{ActionSummary, Address};

use super::tracer::{CauseTracer, shown};
use crate::chain::{Effect, Hop};
use crate::graph::NodeId;
use crate::provenance::{ModuleInstance, Scope, Trace};

/// A block that a failed plan could not expand.
pub struct Blocked {
    pub address: Address,
    pub argument: &'static str,
    place: Option<String>,
    because: Trace,
}

impl CauseTracer<'_> {
    /// The blocks whose `count` or `for_each` is unknown, and the resources that should be in the
    /// plan and are not.
    pub fn find_unplanned(
        &self,
        instance: &Rc<ModuleInstance>,
        blocked: &mut Vec<Blocked>,
        missing: &mut Vec<String>,
    ) {
        for (name, block) in &instance.module.blocks {
            let kind = name.split('.').next().unwrap_or_default();
            let address = format!("{}{name}", instance.prefix);
            let objects = self.values.objects;
            let is_planned = objects
                .of_block(&address)
                .iter()
                .any(|id| objects[*id].is_planned || kind == "data");
            if matches!(kind, "var" | "local" | "output" | "removed" | "moved" | "ephemeral")
                || is_planned && !objects.plan.errored
            {
                continue;
            }
            let all = self.values.repetition(block, &Scope::of(instance));
            if let (Some((argument, expression)), Some(all)) = (block.repetition(), &all)
                && all.is_unknown()
            {
                let (place, because) = (shown(expression.span.place().as_ref()), all.unknowns());
                blocked.extend(address.parse().map(|address| Blocked {
                    address,
                    argument,
                    place,
                    because,
                }));
            } else if let Some(call) = name.strip_prefix("module.") {
                for key in self.values.keys_of(call, block, instance) {
                    self.find_unplanned(&instance.child(call, key.as_ref()), blocked, missing);
                }
            } else if all.is_none()
                && kind != "data"
                && objects.of_block(&address).is_empty()
                && instance.module.no_source.is_none()
            {
                missing.push(address);
            }
        }
    }

    /// The node at which the chains for a block that could not be planned end.
    pub fn trace_blocked(&mut self, blocked: &Blocked) -> NodeId {
        let hop = Hop {
            address: blocked.address.to_string(),
            attribute: Some(blocked.argument.to_owned()),
            place: blocked.place.clone(),
            action: Some(ActionSummary::Unplanned),
            effect: Some(Effect::Unknown),
            ..Hop::default()
        };
        let cause = self.follow(&blocked.because);
        self.answer_all();
        self.graph.hop(hop, cause)
    }
}
