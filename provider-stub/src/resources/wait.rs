//! `stub_wait`: waits on a cluster object. Each design that ADR-016 weighs is a set of its arguments.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;

use super::framework::{Attribute, Failure, Instance, Mode, Outcome, Plan, Schema, argument};
use super::waiting::{self, Waiting};
use crate::backend::Backend;
use crate::cluster::status::wrap_status;
use crate::cluster::{Goal, ObjectRef};
use crate::value::{Type, Value};

pub(super) static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let mut attributes = vec![
        Attribute::new("id", Type::String, Mode::Kept),
        Attribute::new("object", Type::String, Mode::Required).forcing(),
        Attribute::optional_string("value"),
        Attribute::optional_string("force_value").forcing(),
        Attribute::new("uid", Type::String, Mode::Computed),
        Attribute::new("status", Type::Dynamic, Mode::Computed),
    ];
    attributes.extend(waiting::attributes());
    attributes.extend(
        ["on_read", "when_gone", "when_unreadable", "when_unmet", "unmet_in", "status_plan"]
            .map(Attribute::optional_string),
    );
    Schema::new(attributes)
});

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnRead {
    /// Only checks that the object exists.
    #[default]
    Keep,
    Refresh,
    /// Refreshes, and drops the wait from state when its goal is no longer met.
    Recheck,
}

/// What Read does without an object to look at.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fallback {
    Drop,
    Keep,
    Error,
}

/// What the status becomes when the field is missing.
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
}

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

    /// The status of a wait whose goal is no longer met, given its state until now.
    fn unmet_status(&self, state: &Value) -> Result<Value, Failure> {
        let Goal::Field(path) = Waiting::of(state)?.goal else { return Ok(Value::Null) };
        let last = state.get("status");
        Ok(match self.when_unmet {
            WhenUnmet::Unknown => Value::Unknown,
            WhenUnmet::Null => Value::Null,
            WhenUnmet::NullLeaf if !last.is_null() => {
                let emptied = wrap_status(&path, Json::Null);
                match last.to_json() {
                    json if json == emptied => last.clone(),
                    json => Value::dynamic_like(&emptied, &json),
                }
            }
            WhenUnmet::Last | WhenUnmet::NullLeaf => last.clone(),
        })
    }
}

pub(super) fn validate(config: &Value) -> Result<(), Failure> {
    argument::<Option<ObjectRef>>(config, "object")?;
    Policy::of(config)?;
    Waiting::validate(config)
}

pub(super) async fn read(backend: &Backend, mut current: Instance) -> Result<Outcome, Failure> {
    let policy = Policy::of(&current.state)?;
    let target = waiting::target(&current.state, "object")?;
    let object = match waiting::fetch(backend, current.id(), &target).await {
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
        current.state.set("status", wait.status(&object));
    } else if policy.on_read == OnRead::Recheck {
        return Ok(Outcome::gone());
    } else if policy.unmet_in == UnmetIn::Plan {
        // The plan must not look for itself: the engine plans again at apply time, and rejects a
        // second answer that differs because the Job finished in between.
        current.private.unmet = true;
    } else {
        current.state.set("status", policy.unmet_status(&current.state)?);
    }
    Ok(current.into())
}

fn fall_back(fallback: Fallback, current: Instance, failure: Failure) -> Result<Outcome, Failure> {
    match fallback {
        Fallback::Drop => Ok(Outcome::gone()),
        Fallback::Keep => Ok(Outcome { warning: Some(failure), ..current.into() }),
        Fallback::Error => Err(failure),
    }
}

pub(super) fn plan(plan: &mut Plan) -> Result<(), Failure> {
    let policy = Policy::of(&plan.next.state)?;
    let Plan { prior, next, changed, .. } = plan;
    let last = prior.get("status");
    let waits_again = !prior.is_null() && next.private.unmet;
    if waits_again {
        next.state.set("uid", Value::Unknown);
    } else if !*changed {
        return Ok(());
    }

    let status = match policy.status_plan {
        _ if next.state.get("field").is_null() => Value::Null,
        _ if waits_again => policy.unmet_status(prior)?,
        StatusPlan::Null => Value::Null,
        StatusPlan::Carry if prior.is_null() => {
            next.private.carried.as_ref().map_or(Value::Unknown, Value::dynamic)
        }
        StatusPlan::Keep | StatusPlan::Hold | StatusPlan::Carry if !prior.is_null() => last.clone(),
        _ => Value::Unknown,
    };
    next.state.set("status", status);
    if policy.status_plan == StatusPlan::Carry && !last.is_null() {
        next.private.carried = Some(last.to_json());
    }
    Ok(())
}

pub(super) async fn write(
    backend: &Backend,
    prior: &Value,
    mut next: Instance,
) -> Result<Outcome, Failure> {
    let policy = Policy::of(&next.state)?;
    let wait = Waiting::of(&next.state)?;
    let object = match wait.run(backend, &waiting::target(&next.state, "object")?).await {
        Ok(object) => object,
        Err(failure) if prior.is_null() => {
            next.state.set("uid", Value::Null);
            next.state.set("status", Value::Null);
            return Ok(wait.give_up(next, failure));
        }
        Err(failure) => return Err(failure),
    };
    next.state.set("uid", waiting::uid(&object));

    let (planned, found) = (next.state.get("status"), wait.status(&object));
    let breaks_promise = policy.status_plan == StatusPlan::Keep && !next.private.unmet;
    let holds = planned.is_wholly_known() && *planned != found && !breaks_promise;
    if !holds {
        next.state.set("status", found);
    }
    next.private = Default::default();
    next.private.held = holds && policy.status_plan != StatusPlan::Null;
    Ok(next.into())
}
