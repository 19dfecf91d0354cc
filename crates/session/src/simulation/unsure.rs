//! From the doubts about single objects to everything in a plan that they make unsure.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, ActionReason, Address, Value};
use tfprobe_results::{Cause, Chain, Effect, Explained, Unsure};
use tfprobe_simulator::{Concern, Doubt};

/// A reason why an object, a block or an output may not fare as the plan says.
#[derive(Clone, Debug)]
pub struct AddressedDoubt {
    pub address: Address,
    pub concern: Concern,
    pub reason: String,
}

pub struct DoubtedPlan<'a> {
    pub plan: &'a Plan,
    /// Why each object is destroyed, and perhaps why each output changes.
    pub why: &'a [Explained],
    /// The blocks and modules that each object depends on.
    pub dependencies: BTreeMap<&'a Address, &'a [Address]>,
}

fn managed(plan: &Plan) -> impl Iterator<Item = &ResourceChange> {
    plan.resource_changes.iter().filter(|entry| entry.address.is_managed())
}

/// Finds the objects that the providers' doubts are about. A provider knows no addresses.
pub fn addressed(plan: &Plan, doubts: &[Doubt]) -> Vec<AddressedDoubt> {
    let mut by_identity = BTreeMap::<_, Vec<_>>::new();
    for entry in managed(plan).filter(|entry| !entry.change.before.is_null()) {
        let id = entry.change.before.get("id").and_then(Value::as_str).unwrap_or_default();
        by_identity.entry((entry.address.type_name(), id)).or_default().push(entry);
    }
    let mut found = Vec::new();
    for doubt in doubts {
        let addressed = |entry: &ResourceChange| AddressedDoubt {
            address: entry.address.clone(),
            concern: doubt.concern,
            reason: doubt.reason.clone(),
        };
        // A new object has nothing to be known by.
        if doubt.prior.is_null() {
            let new = managed(plan).filter(|entry| entry.change.action == Action::Create);
            found.extend(
                new.filter(|entry| entry.address.type_name() == doubt.type_name).map(addressed),
            );
            continue;
        }
        let alike = by_identity.get(&(doubt.type_name.as_str(), doubt.id.as_str()));
        let is_meant =
            |entry: &&&ResourceChange| doubt.prior.has_same_content(&entry.change.before);
        let mut meant = Vec::from_iter(alike.into_iter().flatten().filter(is_meant));
        // A doubt that fits no object exactly must not get lost.
        if meant.is_empty() {
            let of_its_type = by_identity.iter().filter(|(key, _)| key.0 == doubt.type_name);
            meant = alike.map_or_else(
                || of_its_type.flat_map(|(_, all)| all).collect(),
                |all| all.iter().collect(),
            );
        }
        let applies = |entry: &&&ResourceChange| {
            !is_the_engines_doing(entry)
                && (doubt.concern != Concern::Update || !entry.change.action.destroys())
        };
        found.extend(meant.into_iter().filter(applies).map(|entry| addressed(entry)));
    }
    found
}

/// Joins the doubts about each address.
fn joined(doubts: &[&AddressedDoubt]) -> BTreeMap<Address, Unsure> {
    let mut by_address = BTreeMap::<_, Vec<&AddressedDoubt>>::new();
    for doubt in doubts {
        by_address.entry(&doubt.address).or_default().push(doubt);
    }
    let unsure = |(address, all): (&Address, Vec<&AddressedDoubt>)| {
        let stays = all.iter().all(|doubt| doubt.concern == Concern::Update);
        let gravest = all.iter().filter(|doubt| stays || doubt.concern != Concern::Update);
        let reasons = BTreeSet::from_iter(gravest.map(|doubt| doubt.reason.as_str()));
        let reason = Vec::from_iter(reasons).join("; ");
        (address.clone(), Unsure { address: address.clone(), reason, follows: None, stays })
    };
    by_address.into_iter().map(unsure).collect()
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

impl DoubtedPlan<'_> {
    /// Returns everything in the plan that the doubts make unsure, ordered by address.
    pub fn unsure(&self, doubts: &[AddressedDoubt]) -> Vec<Unsure> {
        let (partial, whole): (Vec<_>, Vec<_>) =
            doubts.iter().partition(|doubt| doubt.concern == Concern::ChangedArguments);
        let (mut found, partly) = (joined(&whole), joined(&partial));
        // An object is unsure only if each chain to it is, so each one found can bring more.
        loop {
            let open = self.why.iter().filter(|explained| !found.contains_key(&explained.address));
            let more = Vec::from_iter(
                open.filter_map(|explained| self.explained_unsurely(explained, &found, &partly)),
            );
            if more.is_empty() {
                break;
            }
            found.extend(more.into_iter().map(|unsure| (unsure.address.clone(), unsure)));
        }
        let dependents = self.dependents(&found);
        found.extend(dependents.into_iter().map(|unsure| (unsure.address.clone(), unsure)));
        found.into_values().collect()
    }

    /// Returns why an object is unsure, if every chain to it is. `partly` has the objects whose
    /// changed arguments are in doubt, but not their unknown ones.
    fn explained_unsurely(
        &self,
        explained: &Explained,
        found: &BTreeMap<Address, Unsure>,
        partly: &BTreeMap<Address, Unsure>,
    ) -> Option<Unsure> {
        let link = |chain: &Chain| match chain.hops().first()?.cause {
            _ if let Some(own) = partly.get(&explained.address)
                && chain.backwards().next()?.effect == Some(Effect::Changed) =>
            {
                Some(own.clone())
            }
            // Where the source does not tell, the dependencies have to.
            Some(Cause::Untraced) => weak_link(chain, &explained.address, found).or_else(|| {
                Some(following(
                    &explained.address,
                    self.upstream(&explained.address, found.keys())?,
                ))
            }),
            _ => weak_link(chain, &explained.address, found),
        };
        explained.chains.iter().map(link).collect::<Option<Vec<_>>>()?.into_iter().next()
    }

    fn upstream<'a>(
        &self,
        address: &Address,
        mut candidates: impl Iterator<Item = &'a Address>,
    ) -> Option<&'a Address> {
        let dependencies = self.dependencies.get(address)?;
        candidates.find(|candidate| {
            *candidate != address && dependencies.iter().any(|block| block.contains(candidate))
        })
    }

    /// Returns the objects that are kept, and might fare otherwise if an unsure one did. One that
    /// stays as it is although its upstream is replaced would stay so in any case.
    fn dependents(&self, found: &BTreeMap<Address, Unsure>) -> Vec<Unsure> {
        let unsure = Vec::from_iter(
            managed(self.plan)
                .filter(|entry| found.get(&entry.address).is_some_and(|unsure| !unsure.stays)),
        );
        let kept = managed(self.plan)
            .filter(|entry| matches!(entry.change.action, Action::NoOp | Action::Update));
        let dependent = |entry: &ResourceChange| {
            let matters = |other: &&&ResourceChange| {
                !other.change.action.destroys() || entry.change.after.has_unknown()
            };
            let candidates = unsure.iter().filter(matters).map(|entry| &entry.address);
            Some(following(&entry.address, self.upstream(&entry.address, candidates)?))
        };
        kept.filter(|entry| !found.contains_key(&entry.address)).filter_map(dependent).collect()
    }
}

/// Returns why the chain's end is unsure, if the chain passes an object that is.
fn weak_link(chain: &Chain, end: &Address, found: &BTreeMap<Address, Unsure>) -> Option<Unsure> {
    let mut passed = chain.hops().into_iter().filter_map(|hop| hop.address.parse::<Address>().ok());
    Some(following(end, &passed.find(|address| address != end && found.contains_key(address))?))
}

fn following(address: &Address, upstream: &Address) -> Unsure {
    let reason = format!("it depends on what becomes of {upstream}");
    Unsure { address: address.clone(), reason, follows: Some(upstream.clone()), stays: false }
}
