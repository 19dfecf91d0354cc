//! `stub_wait`: waits on a cluster object. Each design that ADR-016 weighs is a set of its arguments.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_model::schema::Presence;
use tfprobe_model::{Type, Value};

use super::framework::{
    Attribute, Definition, ResourceAnswer, ResourcePlan, ResourceState, argument,
};
use super::waiting::{self, Waiting};
use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::cluster::status::wrap_status;
use crate::cluster::{Goal, ObjectRef};
use crate::failure::Failure;

pub(super) static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    let mut attributes = vec![
        Attribute::stable_string("id"),
        Attribute::new("object", Type::String, Presence::Required).requires_replace(),
        Attribute::optional_string("value"),
        Attribute::optional_string("token"),
        Attribute::optional_string("force_value").requires_replace(),
        Attribute::new("uid", Type::String, Presence::Computed),
        Attribute::new("status", Type::Dynamic, Presence::Computed),
    ];
    attributes.extend(waiting::attributes());
    attributes.extend(
        ["on_read", "when_gone", "when_unreadable", "when_unmet", "unmet_in", "status_plan"]
            .map(Attribute::optional_string),
    );
    Definition::new(attributes)
});

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnRead {
    /// Read only checks that the object exists.
    #[default]
    Keep,
    Refresh,
    /// Read refreshes the wait, and drops it from state when its goal is no longer met.
    Recheck,
}

/// The choices of what Read does without an object to look at.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fallback {
    Drop,
    Keep,
    Error,
}

/// The choices of what the status becomes when the field is missing.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WhenUnmet {
    Unknown,
    #[default]
    Last,
    Null,
    NullLeaf,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum UnmetIn {
    #[default]
    Read,
    /// Plans an update that waits again.
    Plan,
}

/// How a change to the wait's own arguments plans its status.
#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StatusPlan {
    #[default]
    Unknown,
    /// Plans the old status, and applies whatever the object then has.
    Keep,
    Null,
    /// Plans and applies the old status; a flag in private state has the next Read release it.
    Hold,
    /// Holds, and also hands the status to a replacement through private state.
    Carry,
    /// Plans an unknown status if one of [`SOURCE_ARGUMENTS`] changes. Otherwise it holds, and warns
    /// if it then finds another status.
    Follow,
}

/// The arguments that update in place and say where the status comes from. `value` stands for the
/// object's UID.
const SOURCE_ARGUMENTS: [&str; 2] = ["value", "field"];

struct Policy {
    on_read: OnRead,
    when_gone: Fallback,
    when_unreadable: Fallback,
    when_unmet: WhenUnmet,
    unmet_in: UnmetIn,
    status_plan: StatusPlan,
}

impl Policy {
    fn of(config: &Value) -> Result<Self, Failure> {
        let fallback = |name| argument::<Option<Fallback>>(config, name);
        Ok(Self {
            on_read: argument(config, "on_read")?,
            when_gone: fallback("when_gone")?.unwrap_or(Fallback::Drop),
            when_unreadable: fallback("when_unreadable")?.unwrap_or(Fallback::Error),
            when_unmet: argument(config, "when_unmet")?,
            unmet_in: argument(config, "unmet_in")?,
            status_plan: argument(config, "status_plan")?,
        })
    }

    /// Returns the status of a wait whose goal is no longer met, given its state until now.
    fn unmet_status(&self, state: &Value) -> Result<Value, Failure> {
        let Goal::Field(path) = Waiting::of(state)?.goal else { return Ok(Value::NULL) };
        let last = state.attribute("status");
        Ok(match self.when_unmet {
            WhenUnmet::Unknown => Value::UNKNOWN,
            WhenUnmet::Null => Value::NULL,
            WhenUnmet::NullLeaf if !last.is_null() => {
                let emptied = wrap_status(&path, Json::Null);
                match last.to_json() {
                    _ if emptied.is_null() => Value::NULL,
                    json if json == emptied => last.clone(),
                    json => typed_like(&Value::from(&emptied), &Value::from(&json)),
                }
            }
            WhenUnmet::Last | WhenUnmet::NullLeaf => last.clone(),
        })
    }
}

/// Gives each null in `value` the type of the same part of `model`.
fn typed_like(value: &Value, model: &Value) -> Value {
    if value.is_null() {
        return Value::null(model.ty());
    }
    let mut counterparts = value.children().map(|(step, _)| model.child(&step));
    value.map_children(|part| {
        typed_like(part, counterparts.next().flatten().unwrap_or(Value::MISSING))
    })
}

pub(super) fn validate(config: &Value) -> Result<(), Failure> {
    argument::<Option<ObjectRef>>(config, "object")?;
    Policy::of(config)?;
    Waiting::validate(config)
}

pub(super) async fn read(
    backend: &Backend,
    mut current: ResourceState,
) -> Result<ResourceAnswer, Failure> {
    let policy = Policy::of(&current.state)?;
    let target = waiting::target(&current.state, "object")?;
    let object = match waiting::fetch(backend, &current, &target).await {
        Ok(Some(object)) => object,
        Ok(None) => {
            let failure = Failure::new("Object not found", format!("{target} no longer exists."));
            return fall_back(policy.when_gone, current, failure);
        }
        Err(failure) => return fall_back(policy.when_unreadable, current, failure),
    };
    if policy.on_read == OnRead::Keep && !current.private.held {
        return Ok(current.into());
    }

    let wait = Waiting::of(&current.state)?;
    current.private.unmet = false;
    if wait.goal.is_met(&object) {
        current.private.held = false;
        current.state.set_attribute("status", wait.status(&object));
    } else if policy.on_read == OnRead::Recheck {
        return Ok(ResourceAnswer::gone());
    } else if policy.unmet_in == UnmetIn::Plan {
        // The plan must not look for itself: the engine plans again at apply time, and rejects a
        // second answer that differs because the Job finished in between.
        current.private.unmet = true;
    } else {
        current.state.set_attribute("status", policy.unmet_status(&current.state)?);
    }
    Ok(current.into())
}

fn fall_back(
    fallback: Fallback,
    current: ResourceState,
    failure: Failure,
) -> Result<ResourceAnswer, Failure> {
    match fallback {
        Fallback::Drop => Ok(ResourceAnswer::gone()),
        Fallback::Keep => Ok(ResourceAnswer { warning: Some(failure), ..current.into() }),
        Fallback::Error => Err(failure),
    }
}

pub(super) fn plan(plan: &mut ResourcePlan) -> Result<(), Failure> {
    let policy = Policy::of(&plan.next.state)?;
    let ResourcePlan { prior, next, changed, .. } = plan;
    let last = prior.attribute("status");
    let waits_again = !prior.is_null() && next.private.unmet;
    if waits_again {
        next.state.set_attribute("uid", Value::UNKNOWN);
    } else if !*changed {
        return Ok(());
    }

    let has_same_source =
        SOURCE_ARGUMENTS.iter().all(|name| next.state.attribute(name) == prior.attribute(name));
    let status = match policy.status_plan {
        _ if next.state.attribute("field").is_null() => Value::NULL,
        _ if waits_again => policy.unmet_status(prior)?,
        StatusPlan::Null => Value::NULL,
        StatusPlan::Carry if prior.is_null() => {
            next.private.carried.as_ref().map_or(Value::UNKNOWN, Value::from)
        }
        StatusPlan::Keep | StatusPlan::Hold | StatusPlan::Carry if !prior.is_null() => last.clone(),
        StatusPlan::Follow if !prior.is_null() && has_same_source => last.clone(),
        _ => Value::UNKNOWN,
    };
    next.state.set_attribute("status", status);
    if policy.status_plan == StatusPlan::Carry && !last.is_null() {
        next.private.carried = Some(last.to_json());
    }
    Ok(())
}

pub(super) async fn write(
    backend: &Backend,
    prior: &Value,
    mut next: ResourceState,
) -> Result<ResourceAnswer, Failure> {
    let policy = Policy::of(&next.state)?;
    let wait = Waiting::of(&next.state)?;
    let target = waiting::target(&next.state, "object")?;
    if backend.tokens.is_expired_in(&next.state) {
        waiting::fetch(backend, &next, &target).await?;
    }
    let object = match wait.run(backend, &target).await {
        Ok(object) => object,
        Err(failure) if prior.is_null() => {
            next.state.set_attribute("uid", Value::NULL);
            next.state.set_attribute("status", Value::NULL);
            return Ok(wait.give_up(next, failure));
        }
        Err(failure) => return Err(failure),
    };
    next.state.set_attribute("uid", waiting::uid(&object));

    let (planned, found) = (next.state.attribute("status"), wait.status(&object));
    let breaks_promise = policy.status_plan == StatusPlan::Keep && !next.private.unmet;
    let holds = !planned.has_unknown() && *planned != found && !breaks_promise;
    if !holds {
        next.state.set_attribute("status", found);
    }
    backend.tokens.note_applied(next.id(), &next.state);
    next.private = Default::default();
    next.private.held = holds && policy.status_plan != StatusPlan::Null;
    let warning = (holds && policy.status_plan == StatusPlan::Follow).then(|| {
        let detail =
            format!("The status of {target} changed after the plan. Apply again to pass it on.");
        Failure::new("Status is out of date", detail)
    });
    Ok(ResourceAnswer { warning, ..next.into() })
}
