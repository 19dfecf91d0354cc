//! Why a data source is not read until apply.

use std::collections::BTreeSet;

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::references;
use tfprobe_model::{Action, ActionReason, PathStep};

use super::dependencies::is_pending;
use super::remedies::{self, Wait};
use super::subject::Subject;
use super::tracer::{CauseTracer, Question};
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::objects::ObjectId;
use crate::provenance::ModuleInstance;
use crate::text::place_text;

/// The pending changes that a reference makes a data source wait for.
enum Awaited {
    Nothing,
    /// The changes of the named resource.
    Resource,
    /// The changes of the named block, and of all that it depends on.
    Upstream,
}

impl CauseTracer<'_> {
    pub(super) fn deferral(&mut self, subject: &Subject) -> Vec<NodeId> {
        if subject.object.reason == Some(&ActionReason::ReadBecauseCheckNested) {
            let note = "a data source in a check block is read in every apply";
            return vec![
                self.root(Hop { notes: vec![note.into()], ..subject.hop() }, Cause::AlwaysUnknown),
            ];
        }
        let Some(block) = subject.block else { return Vec::new() };
        let mut hops = Vec::new();
        for (name, expression) in block.settings() {
            let is_unknown = subject.object.sides.child(&PathStep::Key(name.clone())).has_unknown();
            let value = subject.evaluate(expression);
            let because = if value.has_opaque() { value.all_changes() } else { value.unknowns() };
            if let Some(cause) = self.follow(&because)
                && is_unknown
            {
                hops.push(
                    self.graph.hop(
                        Hop { effect: Some(Effect::Unknown), ..subject.hop_at(name) },
                        [cause],
                    ),
                );
            }
        }

        // A resource that it names, in depends_on or anywhere else, counts by itself. Anything else
        // in depends_on, its own or a module's, counts with all that is upstream of it.
        let has_conditions = block.arguments.keys().any(|name| name.ends_with("condition"));
        let mut waits = Vec::new();
        for (name, expression) in &block.arguments {
            let is_explicit = name == "depends_on";
            let awaited = |is_resource: bool| {
                if has_conditions || is_explicit && !is_resource {
                    Awaited::Upstream
                } else if is_resource {
                    Awaited::Resource
                } else {
                    Awaited::Nothing
                }
            };
            let ids = self.waiting_for(subject, expression, &subject.scope.instance, &awaited);
            let why = if is_explicit { Wait::DependsOn } else { Wait::Reference };
            waits.push((why, subject.hop_at(name), ids));
        }
        for (caller, _) in subject.scope.instance.calls() {
            let Some(expression) = caller.block().and_then(|call| call.get("depends_on")) else {
                continue;
            };
            let hop = Hop {
                place: place_text(expression.span.place().as_ref()),
                ..subject.hop_at("depends_on")
            };
            let ids =
                self.waiting_for(subject, expression, &caller.instance, &|_| Awaited::Upstream);
            waits.push((Wait::Module(caller.call.clone()), hop, ids));
        }
        waits.retain(|(.., ids)| !ids.is_empty());

        // A remedy has to end every wait, and what is read must be there already.
        let objects = self.values.objects;
        let can_end = |(why, _, ids): &(Wait, Hop, Vec<ObjectId>)| {
            let is_there =
                |action: fn(Action) -> bool| ids.iter().all(|id| action(objects[*id].action));
            match why {
                Wait::Reference => !has_conditions && is_there(|planned| planned == Action::Update),
                Wait::DependsOn => {
                    is_there(|planned| matches!(planned, Action::Update | Action::Delete))
                }
                Wait::Module(_) => true,
            }
        };
        let has_remedy = hops.is_empty() && waits.iter().all(can_end);
        let mut all = BTreeSet::new();
        if has_remedy {
            all.extend(waits.iter().map(|(wait, ..)| wait.clone()));
        }
        for (why, mut hop, ids) in waits {
            hop.notes.push(remedies::deferred(&why, &all));
            // An argument that names a resource puts off the read, though its value is known.
            hop.effect = (why != Wait::Reference).then_some(Effect::Unknown);
            let causes: Vec<_> =
                ids.into_iter().map(|id| self.ask(Question::Pending(id))).collect();
            hops.push(self.graph.hop(hop, causes));
        }
        hops
    }

    /// Returns each pending change that `expression` waits for. `awaited` is told whether a reference
    /// names a resource, and answers which changes count.
    fn waiting_for(
        &self,
        subject: &Subject,
        expression: &Expression,
        within: &ModuleInstance,
        awaited: &dyn Fn(bool) -> Awaited,
    ) -> Vec<ObjectId> {
        let objects = self.values.objects;
        let mut ids = Vec::new();
        for traversal in references(expression) {
            let Some((block, _)) = self.dependencies.graph().resolve(&within.path, &traversal)
            else {
                continue;
            };
            match awaited(block.name.resource_mode().is_some()) {
                Awaited::Nothing => {}
                Awaited::Resource => {
                    ids.extend(
                        objects
                            .of_block(&within.address_of(&block.name))
                            .iter()
                            .filter(|id| is_pending(&objects[**id])),
                    );
                }
                Awaited::Upstream => {
                    ids.extend(self.dependencies.pending_upstream_of(block, objects))
                }
            }
        }
        // Another instance of the data source's own module does not hold it up.
        let own = &subject.object.address;
        ids.retain(|id: &ObjectId| {
            let other = &objects[*id].address;
            other.module_path().eq(own.module_path())
                || !other.module_path().map(|call| call.0).eq(own.module_path().map(|call| call.0))
        });
        ids
    }
}
