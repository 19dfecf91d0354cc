//! Everything that one stub remembers between calls: the "remote" side of the provider.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use tfprobe_model::Value;
use tfprobe_plugin::codec::json::with_type;
use tfprobe_plugin::{Drift, DriftError, lock};
use tokio::sync::Notify;

use crate::attributes::ObjectAttributes;
use crate::cluster::Scope;
use crate::declared::Api;
use crate::failure::Failure;
use crate::resources::{ResourceType, resource};
use crate::tokens::Tokens;

#[derive(Default)]
pub(crate) struct Backend {
    /// Each living `stub_resource`, by id.
    pub objects: Mutex<BTreeMap<String, Value>>,
    /// The declared types, and their objects.
    pub api: Mutex<Api>,
    /// The first mistake in a declaration that showed only during a call.
    pub mistake: OnceLock<String>,
    /// How many calls are waiting for a cluster object that they found not ready.
    pub waiting: AtomicUsize,
    scope: Option<Scope>,
    unreadable: Mutex<BTreeSet<String>>,
    pub tokens: Tokens,
    last_id: AtomicUsize,
    stop: Notify,
}

/// All that a stub remembers at some moment.
pub struct SavedObjects {
    objects: BTreeMap<String, Value>,
    api: Api,
    unreadable: BTreeSet<String>,
    last_id: usize,
}

impl Backend {
    pub fn save(&self) -> SavedObjects {
        SavedObjects {
            objects: lock(&self.objects).clone(),
            api: lock(&self.api).clone(),
            unreadable: lock(&self.unreadable).clone(),
            last_id: self.last_id.load(Ordering::Relaxed),
        }
    }

    pub fn restore(&self, saved: &SavedObjects) {
        lock(&self.objects).clone_from(&saved.objects);
        lock(&self.api).clone_from(&saved.api);
        lock(&self.unreadable).clone_from(&saved.unreadable);
        self.last_id.store(saved.last_id, Ordering::Relaxed);
    }

    pub fn new(scope: Option<Scope>) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn new_id(&self, resource_type: ResourceType) -> String {
        let prefix = resource_type.name().trim_start_matches("stub_");
        format!("{prefix}-{}", self.new_serial())
    }

    pub fn new_serial(&self) -> usize {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn scope(&self) -> Result<&Scope, Failure> {
        self.scope.as_ref().ok_or_else(|| {
            Failure::new(
                "No cluster",
                "This resource needs one: set `cluster = true` in the scenario.",
            )
        })
    }

    pub fn is_unreadable(&self, id: &str) -> bool {
        lock(&self.unreadable).contains(id)
    }

    /// Ends the calls now in flight. Later ones are unaffected, since teardown follows a stop.
    pub fn stop(&self) {
        self.stop.notify_waiters();
    }

    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            done = work => Ok(done),
            () = self.stop.notified() => Err(Failure::new("Stopped", "The engine was interrupted.")),
        }
    }

    pub fn drift(&self, id: &str, drift: &Drift) -> Result<(), DriftError> {
        match drift {
            Drift::Unreadable(true) => drop(lock(&self.unreadable).insert(id.to_owned())),
            Drift::Unreadable(false) => drop(lock(&self.unreadable).remove(id)),
            Drift::ExpireToken => self.tokens.expire_that_of(id).ok_or(DriftError::NoToken)?,
            Drift::Delete => drop(lock(&self.objects).remove(id).ok_or(DriftError::NoObject)?),
            Drift::Set(values) => {
                let mut objects = lock(&self.objects);
                let object = objects.get_mut(id).ok_or(DriftError::NoObject)?;
                for (name, given) in values {
                    let ty = resource::DEFINITION.type_of(name);
                    let value = ty.and_then(|ty| with_type(given, ty).ok());
                    let value =
                        value.ok_or_else(|| DriftError::BadValue(name.clone(), given.clone()))?;
                    match name.as_str() {
                        "output" => resource::set_output(object, value),
                        _ => object.set_attribute(name, value),
                    }
                }
            }
        }
        Ok(())
    }
}
