//! The objects of a plan, with their values before and after it.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;
use tfprobe_model::{Action, Address, AttributePath, Key, PathStep};

use crate::error::{Error, Result};
use crate::why::document::{PlanDocument, RawChange, ShownResource};

pub type ObjectId = usize;

/// One value at each moment.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    /// After the last apply, which is what everything downstream was built from.
    pub old: &'a Json,
    /// After refreshing.
    pub before: &'a Json,
    pub after: &'a Json,
    unknown: &'a Json,
    masks: [&'a Json; 2],
    pub is_secret: bool,
}

fn is_marked(mask: &Json) -> bool {
    match mask {
        Json::Array(items) => items.iter().any(is_marked),
        Json::Object(fields) => fields.values().any(is_marked),
        _ => *mask == true,
    }
}

fn steps(json: &Json) -> impl Iterator<Item = PathStep> {
    let keys = json.as_object().into_iter().flatten().map(|(key, _)| PathStep::Key(key.clone()));
    keys.chain((0..json.as_array().map_or(0, Vec::len)).map(PathStep::Index))
}

impl<'a> Sides<'a> {
    fn of(change: &'a RawChange) -> Self {
        let masks = [&change.before_sensitive, &change.after_sensitive];
        let (before, after, unknown) = (&change.before, &change.after, &change.after_unknown);
        Self {
            old: before,
            before,
            after,
            unknown,
            masks,
            is_secret: masks.contains(&&true.into()),
        }
    }

    pub fn child(&self, step: &PathStep) -> Self {
        let down = |json: &'a Json| step.of(json).unwrap_or(&Json::Null);
        let masks = self.masks.map(down);
        Self {
            old: down(self.old),
            before: down(self.before),
            after: down(self.after),
            unknown: if self.is_unknown() { self.unknown } else { down(self.unknown) },
            masks,
            is_secret: self.is_secret || masks.iter().any(|mask| **mask == true),
        }
    }

    pub fn at(&self, path: &[PathStep]) -> Self {
        path.iter().fold(*self, |sides, step| sides.child(step))
    }

    pub fn is_unknown(&self) -> bool {
        *self.unknown == true
    }

    pub fn has_unknown(&self) -> bool {
        is_marked(self.unknown)
    }

    pub fn has_secret(&self) -> bool {
        self.is_secret || self.masks.into_iter().any(is_marked)
    }

    /// Whether the engine sees a change here.
    pub fn differs(&self) -> bool {
        self.before != self.after || self.has_unknown()
    }

    /// The keys or indexes of the planned value, some of them twice.
    pub fn planned_steps(&self) -> impl Iterator<Item = PathStep> {
        steps(self.after).chain(steps(self.unknown))
    }

    pub fn has(&self, step: &PathStep) -> bool {
        [self.before, self.after, self.unknown].iter().any(|json| step.of(json).is_some())
    }

    pub fn steps(&self) -> std::collections::BTreeSet<PathStep> {
        self.planned_steps().chain(steps(self.before)).collect()
    }
}

/// An instance of a resource or data source, or a root output.
pub struct Object<'a> {
    pub address: Address,
    pub action: Action,
    pub is_deposed: bool,
    pub is_tainted: bool,
    /// False for one that is only in the state.
    pub is_planned: bool,
    pub reason: &'a str,
    pub replace_paths: Vec<AttributePath>,
    pub moved_from: Option<&'a Address>,
    pub stored: Option<&'a ShownResource>,
    pub sides: Sides<'a>,
    /// A plan does not record what a data source gave before.
    pub knows_old: bool,
}

impl Object<'_> {
    pub fn stays(&self) -> bool {
        !matches!(self.action, Action::Delete | Action::Forget)
    }

    pub fn existed(&self) -> bool {
        self.action != Action::Create || !self.sides.old.is_null()
    }

    pub fn is_output(&self) -> bool {
        self.address.is_output()
    }
}

/// What the objects inside one instance of a module tell about it.
pub struct ModuleInstance {
    pub first: ObjectId,
    pub existed: bool,
    pub stays: bool,
}

pub struct Objects<'a> {
    pub plan: &'a PlanDocument<'a>,
    pub all: Vec<Object<'a>>,
    /// By module instance and block, such as `module.a[0].b.c`.
    by_block: HashMap<String, Vec<ObjectId>>,
    /// The same without the modules' keys.
    by_definition: HashMap<String, Vec<ObjectId>>,
    by_call: HashMap<String, BTreeMap<Option<Key>, ModuleInstance>>,
}

impl<'a> std::ops::Index<ObjectId> for Objects<'a> {
    type Output = Object<'a>;

    fn index(&self, id: ObjectId) -> &Object<'a> {
        &self.all[id]
    }
}

/// A step into a set is the whole element, which no path can name.
fn path_of(steps: &[Json]) -> AttributePath {
    let step = |it: &Json| match it {
        Json::String(key) => Some(PathStep::Key(key.clone())),
        _ => Some(PathStep::Index(it.as_u64()? as usize)),
    };
    AttributePath(steps.iter().map_while(step).collect())
}

fn list<'a>(plan: &'a PlanDocument<'a>) -> Result<Vec<Object<'a>>> {
    let object = |address: Address, action, sides| Object {
        address,
        action,
        is_deposed: false,
        is_tainted: false,
        is_planned: true,
        reason: "",
        replace_paths: Vec::new(),
        moved_from: None,
        stored: None,
        sides,
        knows_old: true,
    };
    let current = plan.prior_state.resources().filter(|it| it.deposed_key.is_none());
    let mut stored: HashMap<_, _> = current.map(|it| (&it.address, it)).collect();
    let drifted = plan.resource_drift.iter().filter(|it| it.deposed.is_none());
    let drift: HashMap<_, _> = drifted.map(|it| (&it.address, &it.change)).collect();
    let mut all = Vec::new();
    for entry in &plan.resource_changes {
        let state = entry.deposed.is_none().then(|| stored.remove(&entry.address)).flatten();
        all.push(Object {
            is_deposed: entry.deposed.is_some(),
            is_tainted: state.is_some_and(|it| it.tainted),
            reason: entry.action_reason.as_deref().unwrap_or_default(),
            replace_paths: entry.change.replace_paths.iter().map(|it| path_of(it)).collect(),
            moved_from: entry.previous_address.as_ref(),
            stored: state,
            ..object(entry.address.clone(), entry.change.action()?, Sides::of(&entry.change))
        });
    }
    for state in stored.into_values() {
        let (values, masks) = (&state.values, [&state.sensitive_values; 2]);
        let unknown = &Json::Null;
        let sides =
            Sides { old: values, before: values, after: values, unknown, masks, is_secret: false };
        all.push(Object {
            is_planned: false,
            ..object(state.address.clone(), Action::NoOp, sides)
        });
    }
    for it in all.iter_mut().filter(|it| !it.is_deposed) {
        if it.address.is_managed() {
            it.sides.old = drift.get(&it.address).map_or(it.sides.old, |drift| &drift.before);
        } else if let Some(earlier) = plan.earlier_reads.get(&it.address) {
            (it.sides.old, it.sides.before) = (earlier, earlier);
        } else {
            it.knows_old = false;
        }
    }
    for (name, change) in &plan.output_changes {
        let address = format!("output.{name}").parse().map_err(Error::new)?;
        all.push(object(address, change.action()?, Sides::of(change)));
    }
    all.sort_by(|a, b| (&a.address, a.is_deposed).cmp(&(&b.address, b.is_deposed)));
    Ok(all)
}

impl<'a> Objects<'a> {
    pub fn of(plan: &'a PlanDocument<'a>) -> Result<Self> {
        let (by_block, by_definition, by_call) = Default::default();
        let mut objects = Self { plan, all: list(plan)?, by_block, by_definition, by_call };
        for (id, object) in objects.all.iter().enumerate().filter(|(_, it)| !it.is_deposed) {
            let address = &object.address;
            objects
                .by_block
                .entry(address.clone().with_key(None).to_string())
                .or_default()
                .push(id);
            objects.by_definition.entry(address.without_keys().to_string()).or_default().push(id);
            let mut call = String::new();
            for (name, key) in address.module_path().filter(|_| address.is_managed()) {
                call += &format!("module.{name}");
                let instances = objects.by_call.entry(call.clone()).or_default();
                let fresh = ModuleInstance { first: id, existed: false, stays: false };
                let instance = instances.entry(key.cloned()).or_insert(fresh);
                instance.existed |= object.existed();
                instance.stays |= object.stays();
                call += &format!("{}.", key.map(Key::to_string).unwrap_or_default());
            }
        }
        Ok(objects)
    }

    pub fn of_block(&self, address: &str) -> &[ObjectId] {
        self.by_block.get(address).map_or(&[], Vec::as_slice)
    }

    pub fn of_definition(&self, address: &str) -> &[ObjectId] {
        self.by_definition.get(address).map_or(&[], Vec::as_slice)
    }

    pub fn module_instances(
        &self,
        call: &str,
    ) -> impl Iterator<Item = (&Option<Key>, &ModuleInstance)> + use<'_> {
        self.by_call.get(call).into_iter().flatten()
    }

    pub fn module_instance(&self, call: &str, key: &Option<Key>) -> Option<&ModuleInstance> {
        self.by_call.get(call)?.get(key)
    }
}
