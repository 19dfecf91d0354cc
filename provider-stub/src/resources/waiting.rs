//! The arguments that say what to wait for, shared by `stub_wait` and `stub_object`'s `wait` block.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_model::AttributePath;
use tfprobe_model::schema::Presence;
use tfprobe_model::{Type, Value};

use super::framework::{Attribute, ResourceAnswer, ResourceState, argument, duration};
use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::cluster::status::wrap_status;
use crate::cluster::{ClusterError, Goal, ObjectRef};
use crate::failure::Failure;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const GOALS: [&str; 4] = ["field", "field_value", "condition", "rollout"];

pub(super) fn attributes() -> Vec<Attribute> {
    vec![
        Attribute::optional_string("field"),
        Attribute::new("field_value", Type::map(Type::String), Presence::Optional),
        Attribute::optional_string("condition"),
        Attribute::new("rollout", Type::Bool, Presence::Optional),
        Attribute::optional_string("timeout"),
        Attribute::optional_string("on_timeout"),
    ]
}

/// The choices of what a create that timed out leaves in state.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnTimeout {
    #[default]
    Taint,
    Discard,
}

pub(super) struct Waiting {
    pub goal: Goal,
    timeout: Duration,
    on_timeout: OnTimeout,
}

impl Waiting {
    /// Checks the arguments as far as they are known.
    pub fn validate(config: &Value) -> Result<(), Failure> {
        if GOALS.iter().all(|name| !config.attribute(name).has_unknown()) {
            Self::of(config)?;
        }
        Ok(())
    }

    pub fn of(config: &Value) -> Result<Self, Failure> {
        let field: Option<AttributePath> = argument(config, "field")?;
        let values: BTreeMap<AttributePath, String> = argument(config, "field_value")?;
        let goals = [
            field.map(Goal::Field),
            (!values.is_empty()).then_some(Goal::FieldValues(values)),
            argument::<Option<String>>(config, "condition")?.map(Goal::Condition),
            argument::<bool>(config, "rollout")?.then_some(Goal::Rollout),
        ];
        let [goal] = <[Goal; 1]>::try_from(goals.into_iter().flatten().collect::<Vec<_>>())
            .map_err(|_| {
                Failure::new("Invalid wait", format!("Set exactly one of {}.", GOALS.join(", ")))
            })?;
        Ok(Self {
            goal,
            timeout: duration(config, "timeout")?.unwrap_or(DEFAULT_TIMEOUT),
            on_timeout: argument(config, "on_timeout")?,
        })
    }

    /// Returns the object once it meets the goal.
    pub async fn run(&self, backend: &Backend, target: &ObjectRef) -> Result<Json, Failure> {
        let mut counted = None;
        let on_unmet = || {
            counted.get_or_insert_with(|| Counted::new(&backend.waiting));
        };
        let waited = backend.scope()?.wait(target, &self.goal, self.timeout, on_unmet);
        backend.unless_stopped(waited).await?.map_err(|error| match error {
            ClusterError::Timeout { .. } => Failure::new("Wait timed out", error),
            _ => error.into(),
        })
    }

    /// Returns the outcome of a create whose wait failed.
    pub fn give_up(&self, created: ResourceState, failure: Failure) -> ResourceAnswer {
        match self.on_timeout {
            OnTimeout::Taint => ResourceAnswer::failed(created, failure),
            OnTimeout::Discard => ResourceAnswer::failed(ResourceState::default(), failure),
        }
    }

    /// Returns the part of the object that a `field` wait exposes, without the leading `status`.
    pub fn status(&self, object: &Json) -> Value {
        let Goal::Field(path) = &self.goal else { return Value::NULL };
        path.get(object).map_or(Value::NULL, |leaf| Value::from(&wrap_status(path, leaf.clone())))
    }
}

/// Counts one call as waiting, until it is dropped.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::SeqCst);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

pub(super) fn uid(object: &Json) -> Value {
    Value::from(&object["metadata"]["uid"])
}

/// Returns the cluster object that an attribute names.
pub(super) fn target(state: &Value, name: &str) -> Result<ObjectRef, Failure> {
    argument::<Option<ObjectRef>>(state, name)?.ok_or_else(|| Failure::argument(name, "is not set"))
}

/// Reads an object on behalf of a resource. One that is unreadable, or whose token has expired,
/// gets the API server's own refusal.
pub(super) async fn fetch(
    backend: &Backend,
    resource: &ResourceState,
    target: &ObjectRef,
) -> Result<Option<Json>, Failure> {
    let scope = backend.scope()?;
    let is_refused =
        backend.is_unreadable(resource.id()) || backend.tokens.is_expired_in(&resource.state);
    let fetched = match is_refused {
        true => scope.get_with_bad_credentials(target).await,
        false => scope.get(target).await,
    };
    match fetched {
        Err(ClusterError::UnknownKind(_)) => Ok(None),
        other => other.map_err(|error| Failure::new("Cannot read the object", error)),
    }
}
