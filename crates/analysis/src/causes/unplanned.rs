//! What a failed or partial plan leaves out.

use std::rc::Rc;

use tfprobe_config::tree::{BlockName, ENABLED, ResourceMode};
use tfprobe_model::{ActionSummary, Address, Key};

use super::keys::has_key;
use super::remedies;
use super::tracer::{CauseTracer, Subject};
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::objects::ObjectId;
use crate::provenance::{
    Candidate, CandidateKind, ModuleInstance, Scope, Trace, Traced, UsedProvider,
};
use crate::text::place_text;

/// A block that a failed plan could not expand, or an instance that it could not plan.
pub struct Blocked {
    pub address: Address,
    argument: &'static str,
    place: Option<String>,
    because: Obstacle,
}

enum Obstacle {
    Unknown(Trace),
    /// With what makes its `for_each` sensitive.
    Sensitive(Vec<Rc<Candidate>>),
    /// The instance of a provider block that the object was made with.
    ProviderGone(ObjectId),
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
            let is_data = name.resource_mode() == Some(ResourceMode::Data);
            let is_managed = name.resource_mode() == Some(ResourceMode::Managed);
            let is_call = matches!(name, BlockName::Module(_));
            if !(is_managed || is_data || is_call) {
                continue;
            }
            let address = instance.address_of(name);
            let objects = self.values.objects;
            let is_planned =
                objects.of_block(&address).iter().any(|id| objects[*id].is_planned || is_data);
            if is_planned && !objects.plan.errored {
                continue;
            }
            let all = self.values.repetition(block, &Scope::of(instance));
            let is_off = self.values.enabled(block, &Scope::of(instance));
            let is_off = is_off.filter(|it| it.to_bool() != Some(true));
            let switch = block.enabled().map(|it| (ENABLED, it));
            if let Some((argument, expression)) = block.repetition().or(switch)
                && let Some(value) = all.as_ref().or(is_off.as_ref())
                && let Some(because) = self.obstacle(&address, argument, value)
            {
                let place = place_text(expression.span.place().as_ref());
                blocked.extend(address.parse().map(|address| Blocked {
                    address,
                    argument,
                    place,
                    because,
                }));
            } else if is_call {
                for key in self.values.keys_of(name, block, instance) {
                    self.find_unplanned(
                        &instance.child(name.label(), key.as_ref()),
                        blocked,
                        missing,
                    );
                }
            } else if all.is_none()
                && is_off.is_none()
                && is_managed
                && objects.of_block(&address).is_empty()
                && instance.module.no_source.is_none()
            {
                missing.push(address);
            }
        }
    }

    fn obstacle(&self, address: &str, argument: &str, value: &Traced) -> Option<Obstacle> {
        if value.is_unknown() {
            return Some(Obstacle::Unknown(value.unknowns()));
        }
        let objects = self.values.objects;
        if argument != "for_each" || !objects.plan.errored {
            return None;
        }
        let found = self.suspects(value.key_inputs()).found;
        let secrets = found.iter().filter(|it| it.kind == CandidateKind::Secret);
        let secrets = Vec::from_iter(secrets.cloned());
        let is_revealed = found.iter().any(|it| it.kind == CandidateKind::Revealed);
        let is_planned = || {
            let block = address.parse::<Address>().ok();
            let mut inside = objects.all.iter().filter(|it| it.is_planned);
            inside.any(|it| block.as_ref().is_some_and(|block| block.contains(&it.address)))
        };
        (!secrets.is_empty() && !is_revealed && !is_planned())
            .then_some(Obstacle::Sensitive(secrets))
    }

    /// The objects that a failed plan left out, and whose instance of the provider block is gone.
    pub fn find_without_provider(&self) -> impl Iterator<Item = Blocked> {
        let objects = self.values.objects;
        let left_out = (0..objects.all.len()).filter(|id| {
            objects.plan.errored && !objects[*id].is_planned && objects[*id].address.is_managed()
        });
        left_out.filter_map(|id| {
            let it = self.subject(id);
            let (_, key, all) = self.provider_instance(&it)?;
            (has_key(&all, Some(&key)) == Some(false)).then(|| Blocked {
                address: it.object.address.clone(),
                argument: "provider",
                place: it.hop_at("provider").place,
                because: Obstacle::ProviderGone(id),
            })
        })
    }

    /// Its provider block, its key there, and that block's `for_each`.
    fn provider_instance(&self, it: &Subject) -> Option<(UsedProvider, Key, Traced)> {
        let provider = self.provider(it)?;
        let all = self.values.repetition(provider.block(), &provider.outer_scope())?;
        // `each.value` of a key that is gone has no value, and is that key if it came from a set.
        let own = || it.object.address.keys().next_back().cloned();
        let key = provider.key.as_ref()?.to_text().map(Key::Name).or_else(own)?;
        Some((provider, key, all))
    }

    fn provider_gone(&mut self, id: ObjectId, last: &mut Hop) -> Vec<NodeId> {
        let it = self.subject(id);
        let Some((provider, key, all)) = self.provider_instance(&it) else { return Vec::new() };
        last.notes.push(remedies::provider_key_gone(&format!("{}{key}", provider.address())));
        let hop = Hop {
            address: format!("{}{key}", provider.address()),
            attribute: Some("for_each".to_owned()),
            place: place_text(provider.block().place_of("for_each").as_ref()),
            ..Hop::default()
        };
        self.rooted_in(&it, self.suspects(all.key_inputs()), hop, Cause::RemovedKey)
    }

    /// The node at which the chains for a block that could not be planned end.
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
}
