//! `stub_resource`: stands for a database, a DNS record or anything else, and lives in memory.

use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use tfprobe_model::schema::Presence;
use tfprobe_model::{Type, Value};
use tfprobe_plugin::lock;

use super::framework::{
    Attribute, Definition, ResourceAnswer, ResourcePlan, ResourceState, argument, duration,
};
use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::failure::Failure;

/// The attributes of `stub_resource` that a drift can change.
pub const DRIFTABLE: [&str; 10] = [
    "name",
    "value",
    "tags",
    "items",
    "setting",
    "force_value",
    "force_tags",
    "force_items",
    "force_setting",
    "output",
];

pub(crate) static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    let setting = || vec![Attribute::optional_string("value")];
    Definition::new(vec![
        Attribute::stable_string("id"),
        Attribute::optional_string("name").requires_replace(),
        Attribute::optional_string("value"),
        Attribute::new("tags", Type::map(Type::String), Presence::Optional),
        Attribute::new("items", Type::list(Type::String), Presence::Optional),
        Attribute::block("setting", setting()),
        Attribute::optional_string("force_value").requires_replace(),
        Attribute::new("force_tags", Type::map(Type::String), Presence::Optional)
            .requires_replace(),
        Attribute::new("force_items", Type::list(Type::String), Presence::Optional)
            .requires_replace(),
        Attribute::block("force_setting", setting()).requires_replace(),
        Attribute::new("output", Type::String, Presence::Computed),
        Attribute::new("output_map", Type::map(Type::String), Presence::Computed),
        Attribute::new("output_list", Type::list(Type::String), Presence::Computed),
        Attribute::optional_string("returns"),
        Attribute::optional_string("output_plan"),
        Attribute::new("fail_on", Type::list(Type::String), Presence::Optional),
        Attribute::optional_string("delay"),
    ])
});

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputPlan {
    #[default]
    Unknown,
    Keep,
    Null,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Moment {
    Plan,
    Create,
    /// The call fails after the object is created, so that the engine taints it.
    Ready,
    Read,
    Update,
    Delete,
}

struct Script {
    output_plan: OutputPlan,
    fail_on: Vec<Moment>,
    delay: Option<Duration>,
}

impl Script {
    fn of(config: &Value) -> Result<Self, Failure> {
        Ok(Self {
            output_plan: argument(config, "output_plan")?,
            fail_on: argument(config, "fail_on")?,
            delay: duration(config, "delay")?,
        })
    }

    fn fail_if_scripted(&self, moment: Moment) -> Result<(), Failure> {
        if self.fail_on.contains(&moment) {
            let detail = format!("fail_on has {moment:?}.").to_lowercase();
            return Err(Failure::new("Scripted failure", detail));
        }
        Ok(())
    }

    async fn sleep(&self, backend: &Backend) -> Result<(), Failure> {
        match self.delay {
            Some(delay) => backend.unless_stopped(tokio::time::sleep(delay)).await,
            None => Ok(()),
        }
    }
}

/// Sets the computed value in its three shapes. Null and unknown apply to each shape as a whole.
pub(crate) fn set_output(state: &mut Value, output: Value) {
    let (map, list) = match output.is_null() || output.is_unknown() {
        true => (output.clone(), output.clone()),
        false => (
            Value::map(Type::String, [("value", output.clone())]),
            Value::list(Type::String, [output.clone()]),
        ),
    };
    state.set_attribute("output", output);
    state.set_attribute("output_map", map);
    state.set_attribute("output_list", list);
}

pub(super) fn validate(config: &Value) -> Result<(), Failure> {
    Script::of(config).map(drop)
}

pub(super) fn plan(plan: &mut ResourcePlan) -> Result<(), Failure> {
    let script = Script::of(&plan.next.state)?;
    script.fail_if_scripted(Moment::Plan)?;
    match script.output_plan {
        OutputPlan::Null if plan.changed => set_output(&mut plan.next.state, Value::NULL),
        OutputPlan::Keep if !plan.prior.is_null() => {
            set_output(&mut plan.next.state, plan.prior.attribute("output").clone());
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn read(backend: &Backend, current: ResourceState) -> Result<ResourceAnswer, Failure> {
    Script::of(&current.state)?.fail_if_scripted(Moment::Read)?;
    if backend.is_unreadable(current.id()) {
        return Err(Failure::unreadable());
    }
    let state = lock(&backend.objects).get(current.id()).cloned().unwrap_or_default();
    Ok(ResourceState { state, ..current }.into())
}

pub(super) async fn write(
    backend: &Backend,
    prior: &Value,
    mut next: ResourceState,
) -> Result<ResourceAnswer, Failure> {
    let script = Script::of(&next.state)?;
    let creating = prior.is_null();
    script.sleep(backend).await?;
    script.fail_if_scripted(if creating { Moment::Create } else { Moment::Update })?;

    let mut objects = lock(&backend.objects);
    #[cfg(debug_assertions)]
    panic_if_asked(&next.state);
    let id = next.id().to_owned();
    let held = match objects.get(&id) {
        Some(object) => object.attribute("output").clone(),
        None if creating => Value::NULL,
        None => return Err(Failure::new("Object not found", format!("{id} no longer exists."))),
    };
    // Like a real API, this ignores the plan, so the output can differ from one that was kept.
    let returns = next.state.attribute("returns");
    let output = if next.state.attribute("output").is_null() {
        Value::NULL
    } else if !held.is_null() && returns == prior.attribute("returns") {
        held
    } else {
        returns.as_str().unwrap_or(&id).into()
    };
    set_output(&mut next.state, output);
    objects.insert(id, next.state.clone());
    let error = if creating { script.fail_if_scripted(Moment::Ready).err() } else { None };
    Ok(ResourceAnswer { error, ..next.into() })
}

/// No input is meant to cause a panic, so the test of one has to ask for it. Release builds lack
/// this.
#[cfg(debug_assertions)]
fn panic_if_asked(state: &Value) {
    if let Ok(name) = std::env::var("STUB_PROVIDER_PANIC_ON")
        && state.attribute("name").as_str() == Some(&name)
    {
        panic!("asked to, on {name}");
    }
}

pub(super) async fn delete(backend: &Backend, prior: &Value) -> Result<(), Failure> {
    let script = Script::of(prior)?;
    script.sleep(backend).await?;
    script.fail_if_scripted(Moment::Delete)?;
    lock(&backend.objects).remove(prior.attribute("id").as_str().unwrap_or_default());
    Ok(())
}

/// Imports by id or by `name`, since a scenario cannot know an id in advance.
pub(super) fn import(backend: &Backend, wanted: &str) -> Result<Value, Failure> {
    let objects = lock(&backend.objects);
    let named = |object: &&Value| {
        ["id", "name"].iter().any(|k| object.attribute(k).as_str() == Some(wanted))
    };
    match objects.values().filter(named).collect::<Vec<_>>()[..] {
        [object] => Ok(object.clone()),
        ref found => Err(Failure::new(
            "Cannot import",
            format!("{} stub resources have the id or name {wanted:?}.", found.len()),
        )),
    }
}
