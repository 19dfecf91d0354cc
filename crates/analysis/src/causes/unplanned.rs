//! What a failed or partial plan leaves out.

use std::rc::Rc;

use tfprobe_config::tree::{BlockName, ENABLED, ResourceMode};
use tfprobe_model::{Address, Key};

use super::keys::has_key;
use super::subject::Subject;
use super::suspects::Suspects;
use crate::objects::ObjectId;
use crate::provenance::{
    Candidate, CandidateKind, ModuleInstance, Scope, Trace, Traced, UsedProvider, ValueTracer,
};
use crate::text::place_text;

/// A block that a failed plan could not expand, or an instance that it could not plan.
pub struct Blocked {
    pub address: Address,
    pub(super) argument: &'static str,
    pub(super) place: Option<String>,
    pub(super) because: Obstacle,
}

pub(super) enum Obstacle {
    Unknown(Trace),
    /// The `for_each` is sensitive, because of these inputs.
    Sensitive(Vec<Rc<Candidate>>),
    /// The instance of the provider block that made this object is gone.
    ProviderGone(ObjectId),
}

/// Adds to `blocked` the blocks whose `count` or `for_each` the engine could not use, and to
/// `missing` the resources that should be in the plan and are not.
pub fn find_unplanned(
    values: &ValueTracer,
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
        let objects = values.objects;
        let is_planned =
            objects.of_block(&address).iter().any(|id| objects[*id].is_planned || is_data);
        if is_planned && !objects.plan.errored {
            continue;
        }
        let all = values.repetition(block, &Scope::of(instance));
        let is_off = values.enabled(block, &Scope::of(instance));
        let is_off = is_off.filter(|enabled| enabled.to_bool() != Some(true));
        let switch = block.enabled().map(|enabled| (ENABLED, enabled));
        if let Some((argument, expression)) = block.repetition().or(switch)
            && let Some(value) = all.as_ref().or(is_off.as_ref())
            && let Some(because) = obstacle(values, &address, argument, value)
        {
            let place = place_text(expression.span.place().as_ref());
            blocked.extend(address.parse().map(|address| Blocked {
                address,
                argument,
                place,
                because,
            }));
        } else if is_call {
            for key in values.keys_of(name, block, instance) {
                find_unplanned(
                    values,
                    &instance.child(name.label(), key.as_ref()),
                    blocked,
                    missing,
                );
            }
        } else if all.as_ref().is_none_or(has_instances)
            && is_off.is_none()
            && is_managed
            && objects.of_block(&address).is_empty()
            && instance.module.no_source.is_none()
        {
            missing.push(address);
        }
    }
}

/// Whether a `count` or a `for_each` is known to give some.
fn has_instances(all: &Traced) -> bool {
    all.to_index().or(all.collection().map(|items| items.len())).is_some_and(|count| count > 0)
}

fn obstacle(
    values: &ValueTracer,
    address: &str,
    argument: &str,
    value: &Traced,
) -> Option<Obstacle> {
    if value.is_unknown() {
        return Some(Obstacle::Unknown(value.unknowns()));
    }
    let objects = values.objects;
    if argument != "for_each" || !objects.plan.errored {
        return None;
    }
    let found = Suspects::among(values, value.key_inputs()).found;
    let secrets = found.iter().filter(|input| input.kind == CandidateKind::Secret);
    let secrets = Vec::from_iter(secrets.cloned());
    let is_revealed = found.iter().any(|input| input.kind == CandidateKind::Revealed);
    let is_planned = || {
        let block = address.parse::<Address>().ok();
        let mut inside = objects.all.iter().filter(|object| object.is_planned);
        inside.any(|object| block.as_ref().is_some_and(|block| block.contains(&object.address)))
    };
    (!secrets.is_empty() && !is_revealed && !is_planned()).then_some(Obstacle::Sensitive(secrets))
}

/// Returns the objects that a failed plan left out, and whose instance of the provider block is
/// gone.
pub fn find_without_provider<'a>(values: &'a ValueTracer<'a>) -> impl Iterator<Item = Blocked> {
    let objects = values.objects;
    let left_out = (0..objects.all.len()).filter(|id| {
        objects.plan.errored && !objects[*id].is_planned && objects[*id].address.is_managed()
    });
    left_out.filter_map(move |id| {
        let subject = Subject::of(values, id);
        let (_, key, all) = provider_instance(&subject)?;
        (has_key(&all, Some(&key)) == Some(false)).then(|| Blocked {
            address: subject.object.address.clone(),
            argument: "provider",
            place: subject.hop_at("provider").place,
            because: Obstacle::ProviderGone(id),
        })
    })
}

/// Returns an object's provider block, the key of its instance of that block, and that block's
/// `for_each`.
pub(super) fn provider_instance(subject: &Subject) -> Option<(UsedProvider, Key, Traced)> {
    let provider = subject.provider()?;
    let all = subject.values.repetition(provider.block(), &provider.outer_scope())?;
    // `each.value` of a key that is gone has no value, and is that key if it came from a set.
    let own = || subject.object.address.keys().next_back().cloned();
    let key = provider.key.as_ref()?.to_text().map(Key::Name).or_else(own)?;
    Some((provider, key, all))
}
