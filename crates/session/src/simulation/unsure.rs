//! From a provider's doubts about single objects to everything in a plan that they make unsure.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, ActionReason, ActionSummary, Address, Value};
use tfprobe_results::{Cause, Chain, Effect, Explained, Unsure, differences};
use tfprobe_simulator::{Cloud, Concern, Doubt};

/// What the simulation made up.
pub trait Inventions {
    fn occur_in(&self, text: &str) -> bool;

    fn include_result(&self, data_source_type: &str, attribute: &str) -> bool;
}

impl Inventions for Cloud {
    fn occur_in(&self, text: &str) -> bool {
        !self.inventions_in(text).is_empty()
    }

    fn include_result(&self, data_source_type: &str, attribute: &str) -> bool {
        self.invention_at(true, data_source_type, attribute).is_some()
    }
}

pub struct SimulatedPlan<'a> {
    pub plan: &'a Plan,
    /// Why each object is destroyed, and perhaps why each output changes.
    pub why: &'a [Explained],
    /// The blocks and modules that each object depends on.
    pub dependencies: BTreeMap<&'a Address, &'a [Address]>,
    /// The blocks whose instances come, or once came, from an invented value, each with its name.
    pub repeated: &'a BTreeMap<Address, String>,
    pub inventions: &'a dyn Inventions,
}

/// Whether the engine itself decided on the action, whatever the provider thinks.
fn is_the_engines_doing(entry: &ResourceChange) -> bool {
    use ActionReason::{ReplaceBecauseTainted, ReplaceByRequest, ReplaceByTriggers};
    matches!(entry.change.action, Action::Create | Action::Delete | Action::Forget)
        || matches!(
            entry.reason,
            Some(ReplaceBecauseTainted | ReplaceByRequest | ReplaceByTriggers)
        )
}

impl SimulatedPlan<'_> {
    /// Ordered by address.
    pub fn unsure(&self, doubts: &[Doubt]) -> Vec<Unsure> {
        let (partial, whole): (Vec<_>, Vec<_>) =
            doubts.iter().partition(|it| it.concern == Concern::ChangedArguments);
        let (mut found, partly) = (self.doubted(&whole), self.doubted(&partial));
        found.extend(self.lost_instances().chain(self.changed_outputs()));
        // An object is unsure only if each chain to it is, so each one found can bring more.
        loop {
            let open = self.why.iter().filter(|it| !found.contains_key(&it.address));
            let more =
                Vec::from_iter(open.filter_map(|it| self.explained_unsurely(it, &found, &partly)));
            if more.is_empty() {
                break;
            }
            found.extend(more.into_iter().map(|it| (it.address.clone(), it)));
        }
        let dependents = self.dependents(&found);
        found.extend(dependents.into_iter().map(|it| (it.address.clone(), it)));
        found.into_values().collect()
    }

    fn managed(&self) -> impl Iterator<Item = &ResourceChange> {
        self.plan.resource_changes.iter().filter(|it| it.address.is_managed())
    }

    fn doubted(&self, doubts: &[&Doubt]) -> BTreeMap<Address, Unsure> {
        let mut by_identity = BTreeMap::<_, Vec<_>>::new();
        for entry in self.managed().filter(|it| !it.change.before.is_null()) {
            let id = entry.change.before.get("id").and_then(Value::as_str).unwrap_or_default();
            by_identity.entry((entry.address.type_name(), id)).or_default().push(entry);
        }
        let mut reasons = BTreeMap::<_, BTreeSet<&str>>::new();
        let mut endangered = BTreeSet::new();
        for doubt in doubts.iter().filter(|it| !it.prior.is_null()) {
            let alike = by_identity.get(&(doubt.type_name.as_str(), doubt.id.as_str()));
            let is_it = |it: &&&ResourceChange| doubt.prior.has_same_content(&it.change.before);
            let mut meant = Vec::from_iter(alike.into_iter().flatten().filter(is_it));
            // A doubt that fits no object exactly must not get lost.
            if meant.is_empty() {
                let of_its_type = by_identity.iter().filter(|(key, _)| key.0 == doubt.type_name);
                meant = alike.map_or_else(
                    || of_its_type.flat_map(|(_, all)| all).collect(),
                    |all| all.iter().collect(),
                );
            }
            let applies = |it: &&&ResourceChange| {
                !is_the_engines_doing(it)
                    && (doubt.concern != Concern::Update || !it.change.action.destroys())
            };
            for entry in meant.into_iter().filter(applies) {
                reasons.entry(&entry.address).or_default().insert(&doubt.reason);
                endangered.extend((doubt.concern != Concern::Update).then_some(&entry.address));
            }
        }
        let unsure = |(address, all): (&Address, BTreeSet<&str>)| {
            let stays = !endangered.contains(address);
            (address.clone(), Unsure { stays, ..own(address, Vec::from_iter(all).join("; ")) })
        };
        reasons.into_iter().map(unsure).collect()
    }

    /// The instances that go because of an invented key or count. If a block loses all of them, it
    /// does not matter which it had.
    fn lost_instances(&self) -> impl Iterator<Item = (Address, Unsure)> {
        let is_deleted = |it: &&ResourceChange| it.change.action == Action::Delete;
        let living = self.managed().filter(|it| !is_deleted(it));
        let living = BTreeSet::from_iter(living.map(|it| it.address.without_keys()));
        let lost = self.managed().filter(is_deleted).filter(|it| it.deposed.is_none());
        let lost = lost.map(|it| &it.address).filter(move |it| living.contains(&it.without_keys()));
        lost.filter_map(|address| {
            let reason =
                match address.without_keys().enclosing().find_map(|it| self.repeated.get(&it)) {
                    Some(name) => format!("which instances there are rests on the invented {name}"),
                    None => {
                        address.keys().find(|it| self.inventions.occur_in(&it.to_string()))?;
                        "its key is an invented value".to_owned()
                    }
                };
            Some((address.clone(), own(address, reason)))
        })
    }

    /// The outputs that differ only where an invented value stands against some other value.
    fn changed_outputs(&self) -> impl Iterator<Item = (Address, Unsure)> {
        let changed = self.plan.output_changes.iter().filter(|(_, change)| {
            let wrapped = |value: &Value| Value::object([("value", value.unmarked_deeply())]);
            let differing = differences(&wrapped(&change.before), &wrapped(&change.after));
            let is_invented = |it: &serde_json::Value| self.inventions.occur_in(&it.to_string());
            change.action == Action::Update
                && !change.after.has_unknown()
                && !differing.is_empty()
                && differing.iter().all(|it| {
                    !it.after.is_null() && (is_invented(&it.before) || is_invented(&it.after))
                })
        });
        let reason = "it changes unless the cloud gives the same value for both";
        changed
            .map(|(name, _)| Address::of_output(name))
            .map(|it| (it.clone(), own(&it, reason.into())))
    }

    /// What the chain's end owes to the simulation: an unsure object, or an invented result.
    fn weak_link(
        &self,
        chain: &Chain,
        end: &Address,
        found: &BTreeMap<Address, Unsure>,
    ) -> Option<Unsure> {
        let hops = chain.hops();
        hops.iter().zip(hops.iter().skip(1)).find_map(|(hop, next)| {
            let address = hop.address.parse::<Address>().ok().filter(|it| it != end)?;
            if found.contains_key(&address) {
                return Some(following(end, &address));
            }
            let attribute = next.reads.as_deref()?.split(['.', '[']).next()?;
            // A read that waits for the apply is unknown in a real plan too.
            let is_read_now = hop.action != Some(ActionSummary::Read);
            let is_invented = !address.is_managed()
                && is_read_now
                && self.inventions.include_result(address.type_name(), attribute);
            is_invented.then(|| own(end, format!("it rests on the invented {address}.{attribute}")))
        })
    }

    /// `partly` has the objects whose changed arguments are in doubt, but not their unknown ones.
    fn explained_unsurely(
        &self,
        it: &Explained,
        found: &BTreeMap<Address, Unsure>,
        partly: &BTreeMap<Address, Unsure>,
    ) -> Option<Unsure> {
        let link = |chain: &Chain| match chain.hops().first()?.cause {
            _ if let Some(own) = partly.get(&it.address)
                && chain.backwards().next()?.effect == Some(Effect::Changed) =>
            {
                Some(own.clone())
            }
            // Where the source does not tell, the dependencies have to.
            Some(Cause::Untraced) => self.weak_link(chain, &it.address, found).or_else(|| {
                Some(following(&it.address, self.upstream(&it.address, found.keys())?))
            }),
            _ => self.weak_link(chain, &it.address, found),
        };
        it.chains.iter().map(link).collect::<Option<Vec<_>>>()?.into_iter().next()
    }

    fn upstream<'a>(
        &self,
        address: &Address,
        mut candidates: impl Iterator<Item = &'a Address>,
    ) -> Option<&'a Address> {
        let dependencies = self.dependencies.get(address)?;
        candidates.find(|it| *it != address && dependencies.iter().any(|block| block.contains(it)))
    }

    /// The objects that are kept, and might fare otherwise if an unsure one did. One that stays as it
    /// is although its upstream is replaced would stay so in any case.
    fn dependents(&self, found: &BTreeMap<Address, Unsure>) -> Vec<Unsure> {
        let unsure = Vec::from_iter(
            self.managed().filter(|it| found.get(&it.address).is_some_and(|it| !it.stays)),
        );
        let kept =
            self.managed().filter(|it| matches!(it.change.action, Action::NoOp | Action::Update));
        let dependent = |entry: &ResourceChange| {
            let matters = |it: &&&ResourceChange| {
                !it.change.action.destroys() || entry.change.after.has_unknown()
            };
            let candidates = unsure.iter().filter(matters).map(|it| &it.address);
            Some(following(&entry.address, self.upstream(&entry.address, candidates)?))
        };
        kept.filter(|it| !found.contains_key(&it.address)).filter_map(dependent).collect()
    }
}

fn own(address: &Address, reason: String) -> Unsure {
    Unsure { address: address.clone(), reason, follows: None, stays: false }
}

fn following(address: &Address, upstream: &Address) -> Unsure {
    let reason = format!("it depends on what becomes of {upstream}");
    Unsure { address: address.clone(), reason, follows: Some(upstream.clone()), stays: false }
}
