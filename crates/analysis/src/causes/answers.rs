//! The questions that the rest of the crate asks of a [`CauseTracer`].

use std::collections::HashMap;

use tfprobe_config::tree::{BlockAddress, CREATE_BEFORE_DESTROY};
use tfprobe_model::{Action, ActionSummary};

use super::remedies;
use super::suspects::Suspects;
use super::tracer::{CauseTracer, Question};
use super::unchanged::why_unchanged;
use super::unplanned::{Blocked, Obstacle, provider_instance};
use crate::chain::{Cause, Chain, Effect, Hop, Note};
use crate::graph::NodeId;
use crate::objects::ObjectId;
use crate::text::place_text;

impl CauseTracer<'_> {
    /// Returns the node at which the chains for this object end.
    pub fn trace(&mut self, id: ObjectId) -> NodeId {
        let node = self.ask(Question::Action(id));
        self.answer_all();
        node
    }

    fn answer_all(&mut self) {
        while let Some((question, node)) = self.open.pop() {
            let causes = match question {
                Question::Action(id) => self.action(&self.subject(id)),
                Question::Pending(id) => self.pending(&self.subject(id)),
                Question::Attribute(id, path) => self.attribute(&self.subject(id), &path.0),
            };
            self.graph.connect(causes, node);
        }
    }

    /// Returns the node at which the chains for a block that could not be planned end.
    pub fn trace_blocked(&mut self, blocked: &Blocked) -> NodeId {
        let mut hop = Hop {
            address: blocked.address.to_string(),
            attribute: Some(blocked.argument.to_owned()),
            place: blocked.place.clone(),
            action: Some(ActionSummary::Unplanned),
            ..Hop::default()
        };
        let causes = match &blocked.because {
            Obstacle::Unknown(because) => {
                hop.effect = Some(Effect::Unknown);
                Vec::from_iter(self.follow(because))
            }
            Obstacle::Sensitive(secrets) => {
                hop.origins = secrets.iter().map(ToString::to_string).collect();
                let names = hop.origins.join(" and ");
                hop.root_cause = Some(format!("A for_each is sensitive, because of {names}"));
                hop.notes.push(remedies::sensitive_keys());
                return self.root(hop, Cause::InvalidRepetition);
            }
            Obstacle::ProviderGone(id) => self.provider_gone(*id, &mut hop),
        };
        self.answer_all();
        self.graph.hop(hop, causes)
    }

    fn provider_gone(&mut self, id: ObjectId, last: &mut Hop) -> Vec<NodeId> {
        let subject = self.subject(id);
        let Some((provider, key, all)) = provider_instance(&subject) else { return Vec::new() };
        last.notes.push(remedies::provider_key_gone(&format!("{}{key}", provider.address())));
        let hop = Hop {
            address: format!("{}{key}", provider.address()),
            attribute: Some("for_each".to_owned()),
            place: place_text(provider.block().place_of("for_each").as_ref()),
            ..Hop::default()
        };
        self.rooted_in(
            &subject,
            Suspects::among(self.values, all.key_inputs()),
            hop,
            Cause::RemovedKey,
        )
    }

    /// Gives each root cause its sentence. All objects must have been traced.
    pub fn name_root_causes(&mut self) {
        self.shared.name_in(&mut self.graph);
    }

    /// Returns notes on why the changes upstream leave an object alone.
    pub fn why_unchanged(&self, id: ObjectId) -> Vec<Note> {
        why_unchanged(&self.subject(id))
    }

    /// Returns a chain for each object that is created before it is destroyed only because a
    /// dependent asks for that order.
    pub fn orders(&self, ids: &[ObjectId]) -> HashMap<ObjectId, Chain> {
        let objects = self.values.objects;
        let made_first: Vec<_> =
            ids.iter().filter(|id| objects[**id].action == Action::CreateDelete).collect();
        if made_first.is_empty() {
            return HashMap::new();
        }
        let argument = CREATE_BEFORE_DESTROY;
        let dependencies = self.dependencies.graph();
        let setters = self.dependencies.made_first_by();
        let order = |id: &ObjectId| {
            let setter = setters.get(&BlockAddress::of(&objects[*id].address))?;
            let first = Hop {
                address: setter.to_string(),
                attribute: Some(argument.to_owned()),
                place: place_text(dependencies.definition(setter)?.place_of(argument).as_ref()),
                cause: Some(Cause::CreateBeforeDestroy),
                ..Hop::default()
            };
            Some((*id, Chain::from_iter([first, self.subject(*id).hop()])))
        };
        made_first.into_iter().filter_map(order).collect()
    }
}
