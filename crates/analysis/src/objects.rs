//! The objects of a plan, with their values before and after it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tfprobe_config::tree::BlockAddress;
use tfprobe_model::plan::Plan;
use tfprobe_model::state::ShownResource;
use tfprobe_model::{Action, ActionReason, Address, AttributePath, Key, ProviderSource};

use crate::sides::Sides;

pub type ObjectId = usize;

/// An instance of a resource or data source, or a root output.
#[derive(Clone)]
pub struct Object<'a> {
    pub address: Address,
    pub action: Action,
    pub is_deposed: bool,
    pub is_tainted: bool,
    pub is_imported: bool,
    /// Whether the plan lists the object as drifted though none of its values differs. That happens
    /// to a state that another release of the provider wrote.
    pub is_stored_differently: bool,
    pub provider: Option<&'a ProviderSource>,
    /// Whether the plan has an entry for the object, which may otherwise be only in the state.
    pub is_planned: bool,
    pub reason: Option<&'a ActionReason>,
    pub replace_paths: Vec<AttributePath>,
    pub moved_from: Option<&'a Address>,
    pub stored: Option<&'a ShownResource>,
    pub sides: Sides<'a>,
    /// Whether the object's values at the last apply are known. A plan does not record what a data
    /// source gave before.
    pub knows_last_applied: bool,
}

impl Object<'_> {
    pub fn stays(&self) -> bool {
        !matches!(self.action, Action::Delete | Action::Forget)
    }

    pub fn existed(&self) -> bool {
        self.action != Action::Create || !self.sides.last_applied.is_null()
    }

    pub fn is_output(&self) -> bool {
        self.address.is_output()
    }

    /// Whether the object is an instance of a `resource` block, and no data source or output.
    pub fn is_resource(&self) -> bool {
        self.address.is_managed() && !self.is_output()
    }

    /// Returns the paths that force the object's replacement. The keys of a sensitive map are
    /// sensitive too, so a path ends at such a map.
    pub fn forced_by(&self) -> Vec<String> {
        let shown = |path: &AttributePath| {
            let end = (1..path.0.len()).find(|end| self.sides.at(&path.0[..*end]).is_sensitive);
            AttributePath(path.0[..end.unwrap_or(path.0.len())].to_vec()).to_string()
        };
        let paths = self.replace_paths.iter().filter(|path| !path.0.is_empty());
        BTreeSet::from_iter(paths.map(shown)).into_iter().collect()
    }
}

/// What the objects inside one instance of a module tell about it.
pub struct PlannedModule {
    pub first: ObjectId,
    pub existed: bool,
    pub stays: bool,
}

pub struct Objects<'a> {
    pub plan: &'a Plan,
    pub all: Vec<Object<'a>>,
    /// The objects by module instance and block, such as `module.a[0].b.c`.
    by_block: HashMap<String, Vec<ObjectId>>,
    /// The objects by block, in all instances of the block's module.
    by_definition: HashMap<BlockAddress, Vec<ObjectId>>,
    by_call: HashMap<String, BTreeMap<Option<Key>, PlannedModule>>,
}

impl<'a> std::ops::Index<ObjectId> for Objects<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.all[id]
    }
}

fn object(address: Address, action: Action, sides: Sides) -> Object {
    Object {
        address,
        action,
        is_deposed: false,
        is_tainted: false,
        is_imported: false,
        is_stored_differently: false,
        provider: None,
        is_planned: true,
        reason: None,
        replace_paths: Vec::new(),
        moved_from: None,
        stored: None,
        sides,
        knows_last_applied: true,
    }
}

fn list<'a>(plan: &'a Plan) -> Vec<Object<'a>> {
    let current = plan.prior_state.resources().filter(|resource| !resource.deposed);
    let mut stored: HashMap<_, _> = current.map(|resource| (&resource.address, resource)).collect();
    let drifted = plan.resource_drift.iter().filter(|entry| entry.deposed.is_none());
    let drift: HashMap<_, _> = drifted.map(|entry| (&entry.address, &entry.change)).collect();
    let mut all = Vec::new();
    for entry in &plan.resource_changes {
        let state = entry.deposed.is_none().then(|| stored.remove(&entry.address)).flatten();
        all.push(Object {
            is_deposed: entry.deposed.is_some(),
            is_tainted: state.is_some_and(|stored| stored.tainted),
            is_imported: entry.change.is_import,
            is_stored_differently: entry.previous_address.is_none()
                && drift
                    .get(&entry.address)
                    .is_some_and(|change| change.before.has_same_content(&change.after)),
            provider: entry.provider.as_ref(),
            reason: entry.reason.as_ref(),
            replace_paths: entry.change.replace_paths.clone(),
            moved_from: entry.previous_address.as_ref(),
            stored: state,
            ..object(entry.address.clone(), entry.change.action, Sides::of(&entry.change))
        });
    }
    for state in stored.into_values() {
        let sides = Sides::new(&state.values, &state.values, &state.values);
        all.push(Object {
            is_planned: false,
            ..object(state.address.clone(), Action::NoOp, sides)
        });
    }
    for listed in all.iter_mut().filter(|object| !object.is_deposed) {
        if listed.address.is_managed() {
            let last_applied =
                drift.get(&listed.address).map_or(listed.sides.last_applied, |drift| &drift.before);
            listed.sides = Sides::new(last_applied, listed.sides.refreshed, listed.sides.planned);
        } else if let Some(earlier) = plan.earlier_reads.get(&listed.address) {
            listed.sides = Sides::new(earlier, earlier, listed.sides.planned);
        } else {
            listed.knows_last_applied = false;
        }
    }
    for (name, change) in &plan.output_changes {
        all.push(object(Address::of_output(name), change.action, Sides::of(change)));
    }
    all.sort_by(|a, b| (&a.address, a.is_deposed).cmp(&(&b.address, b.is_deposed)));
    all
}

impl<'a> Objects<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        Self::indexed(plan, list(plan), |_| true)
    }

    /// Returns the objects that the last apply left, at the addresses and with the values of that
    /// time. Each keeps its id.
    pub fn as_last_applied(&self) -> Self {
        let earlier = |object: &Object<'a>| {
            let value = if object.knows_last_applied {
                object.sides.last_applied
            } else {
                object.sides.planned
            };
            Object {
                address: object.moved_from.unwrap_or(&object.address).clone(),
                action: Action::NoOp,
                sides: Sides::new(value, value, value),
                ..object.clone()
            }
        };
        Self::indexed(self.plan, self.all.iter().map(earlier).collect(), |id| self[id].existed())
    }

    /// Returns the objects of [`Self::as_last_applied`], with exactly the data sources whose earlier
    /// results the plan remembers.
    pub fn as_last_applied_with_reads(&self) -> Self {
        let mut all = self.as_last_applied().all;
        let listed = BTreeSet::from_iter(self.all.iter().map(|object| &object.address));
        let gone = self.plan.earlier_reads.iter().filter(|(address, _)| !listed.contains(address));
        all.extend(gone.map(|(address, value)| {
            object(address.clone(), Action::NoOp, Sides::new(value, value, value))
        }));
        let was_there = |id| {
            self.all
                .get(id)
                .is_none_or(|object: &Object| object.existed() && object.knows_last_applied)
        };
        Self::indexed(self.plan, all, was_there)
    }

    fn indexed(plan: &'a Plan, all: Vec<Object<'a>>, is_there: impl Fn(ObjectId) -> bool) -> Self {
        let mut objects = Self {
            plan,
            all,
            by_block: HashMap::new(),
            by_definition: HashMap::new(),
            by_call: HashMap::new(),
        };
        let current = objects.all.iter().enumerate().filter(|(_, object)| !object.is_deposed);
        for (id, object) in current.filter(|(id, _)| is_there(*id)) {
            let address = &object.address;
            objects
                .by_block
                .entry(address.clone().with_key(None).to_string())
                .or_default()
                .push(id);
            objects.by_definition.entry(BlockAddress::of(address)).or_default().push(id);
            if !address.is_managed() {
                continue;
            }
            let mut call = String::new();
            for (name, key) in address.module_path() {
                call += &Address::of_call(name).to_string();
                let instances = objects.by_call.entry(call.clone()).or_default();
                let fresh = PlannedModule { first: id, existed: false, stays: false };
                let instance = instances.entry(key.cloned()).or_insert(fresh);
                instance.existed |= object.existed();
                instance.stays |= object.stays();
                call += &format!("{}.", key.map(Key::to_string).unwrap_or_default());
            }
        }
        objects
    }

    pub fn of_block(&self, address: &str) -> &[ObjectId] {
        self.by_block.get(address).map_or(&[], Vec::as_slice)
    }

    pub fn of_definition(&self, address: &BlockAddress) -> &[ObjectId] {
        self.by_definition.get(address).map_or(&[], Vec::as_slice)
    }

    pub fn module_instances(
        &self,
        call: &str,
    ) -> impl DoubleEndedIterator<Item = (&Option<Key>, &PlannedModule)> + use<'_> {
        self.by_call.get(call).into_iter().flatten()
    }

    /// Returns the module instance that has this address.
    pub fn module_at(&self, address: &Address) -> Option<&PlannedModule> {
        self.module_instance(&address.clone().with_key(None).to_string(), &address.key().cloned())
    }

    pub fn module_instance(&self, call: &str, key: &Option<Key>) -> Option<&PlannedModule> {
        self.by_call.get(call)?.get(key)
    }
}
