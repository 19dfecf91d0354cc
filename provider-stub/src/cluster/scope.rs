//! Requests to the API server, on behalf of one namespace.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use kube::Client;
use kube::api::{Api, ApiResource, DeleteParams, DynamicObject, Patch, PatchParams, Preconditions};
use kube::discovery::Scope as Reach;
use serde_json::Value as Json;
use tfprobe_plugin::lock;
use tokio::time::{Instant, sleep};

use super::error::{ClusterError, Result};
use super::retry::{Effect, with_retries};
use super::{Connection, Goal, ObjectRef};

/// Waits poll instead of watching: a poll cannot expire, and survives a missing object or kind.
const POLL: Duration = Duration::from_millis(100);
const DELETE_TIMEOUT: Duration = Duration::from_secs(60);

/// Access to a cluster with a default namespace. It remembers the objects that it created.
#[derive(Clone)]
pub struct Scope {
    connection: Connection,
    namespace: String,
    created: Arc<Mutex<Vec<(ObjectRef, String)>>>,
    outage: Arc<OnceLock<String>>,
}

impl Scope {
    pub(super) fn new(connection: Connection, namespace: &str) -> Self {
        let namespace = namespace.to_owned();
        Self { connection, namespace, created: Arc::default(), outage: Arc::default() }
    }

    /// Returns the first outage that a request met.
    pub(crate) fn outage(&self) -> Option<String> {
        self.outage.get().cloned()
    }

    fn note(&self, error: &ClusterError) {
        if matches!(error, ClusterError::Outage(_)) {
            self.outage.get_or_init(|| error.to_string());
        }
    }

    async fn send<T, F: Future<Output = kube::Result<T>>>(
        &self,
        effect: Effect,
        request: impl Fn() -> F,
    ) -> Result<T> {
        with_retries(effect, request).await.inspect_err(|error| self.note(error))
    }

    async fn resolve(&self, target: &ObjectRef) -> Result<(ApiResource, Reach)> {
        self.connection.resolve(target).await.inspect_err(|error| self.note(error))
    }

    /// Returns the API for an object's kind. Without an `api_version`, it is the most stable one
    /// that the cluster serves.
    async fn api_with(
        &self,
        client: Client,
        target: &ObjectRef,
        api_version: Option<&str>,
    ) -> Result<Api<DynamicObject>> {
        let (mut resource, reach) = self.resolve(target).await?;
        if let Some(api_version) = api_version {
            api_version.clone_into(&mut resource.api_version);
        }
        let namespace = target.namespace.as_ref().unwrap_or(&self.namespace);
        Ok(match reach {
            Reach::Namespaced => Api::namespaced_with(client, namespace, &resource),
            Reach::Cluster => Api::all_with(client, &resource),
        })
    }

    async fn api(&self, target: &ObjectRef) -> Result<Api<DynamicObject>> {
        self.api_with(self.connection.client(), target, None).await
    }

    async fn read(&self, api: &Api<DynamicObject>, target: &ObjectRef) -> Result<Option<Json>> {
        match self.send(Effect::Read, || api.get(&target.name)).await {
            // The code, not the reason: a kind that is no longer served answers in plain text.
            Err(ClusterError::Request(kube::Error::Api(status))) if status.code == 404 => Ok(None),
            other => Ok(Some(to_json(other?))),
        }
    }

    /// Returns the object, or `None` when it does not exist.
    pub async fn get(&self, target: &ObjectRef) -> Result<Option<Json>> {
        self.read(&self.api(target).await?, target).await
    }

    /// Returns the object in another API version, or `None` when it does not exist or that version
    /// is not served.
    pub(crate) async fn get_as(&self, target: &ObjectRef, version: &str) -> Result<Option<Json>> {
        let api = self.api_with(self.connection.client(), target, Some(version)).await?;
        self.read(&api, target).await
    }

    pub(crate) async fn get_with_bad_credentials(
        &self,
        target: &ObjectRef,
    ) -> Result<Option<Json>> {
        let client = self.connection.client_with_bad_credentials()?;
        self.read(&self.api_with(client, target, None).await?, target).await
    }

    /// Applies a manifest on the server's side, and takes over any field that another manager owns.
    pub async fn apply(&self, manifest: &Json, manager: &str) -> Result<Json> {
        let target = ObjectRef::of_manifest(manifest).map_err(ClusterError::Invalid)?;
        let api_version = manifest["apiVersion"].as_str();
        let api = self.api_with(self.connection.client(), &target, api_version).await?;
        let is_new = self.read(&api, &target).await?.is_none();
        let (params, patch) = (PatchParams::apply(manager).force(), Patch::Apply(manifest));
        let object = self.send(Effect::Write, || api.patch(&target.name, &params, &patch)).await?;
        if is_new {
            lock(&self.created).push((target, object.metadata.uid.clone().unwrap_or_default()));
        }
        Ok(to_json(object))
    }

    /// Applies a merge patch to the object.
    pub async fn patch(&self, target: &ObjectRef, patch: &Json, manager: &str) -> Result<()> {
        let params = PatchParams { field_manager: Some(manager.to_owned()), ..Default::default() };
        let (api, patch) = (self.api(target).await?, Patch::Merge(patch));
        self.send(Effect::Write, || api.patch(&target.name, &params, &patch)).await.map(drop)
    }

    /// Applies a merge patch to the object's status, as its controller would.
    pub async fn patch_status(&self, target: &ObjectRef, status: &Json) -> Result<()> {
        let patch = Patch::Merge(serde_json::json!({ "status": status }));
        let (api, params) = (self.api(target).await?, PatchParams::default());
        self.send(Effect::Write, || api.patch_status(&target.name, &params, &patch)).await.map(drop)
    }

    /// Deletes the object and waits until it is gone. Returns it as it was, if it existed.
    pub async fn delete(&self, target: &ObjectRef) -> Result<Option<Json>> {
        let object = self.get(target).await?;
        if let Some(uid) = object.as_ref().and_then(|object| object["metadata"]["uid"].as_str()) {
            self.delete_exactly(target, uid).await?;
        }
        Ok(object)
    }

    /// Deletes the object only if it still has this UID, and waits until that one is gone.
    pub async fn delete_exactly(&self, target: &ObjectRef, uid: &str) -> Result<()> {
        let api = self.api(target).await?;
        let only_this = Preconditions { uid: Some(uid.to_owned()), resource_version: None };
        // A Job's default is to orphan its pods.
        let params = DeleteParams::background().preconditions(only_this);
        match self.send(Effect::Write, || api.delete(&target.name, &params)).await {
            // A conflict means that another object has the name by now.
            Err(ClusterError::Request(kube::Error::Api(status)))
                if matches!(status.code, 404 | 409) =>
            {
                return Ok(());
            }
            other => drop(other?),
        }
        let started = Instant::now();
        while self.read(&api, target).await?.is_some_and(|object| object["metadata"]["uid"] == uid)
        {
            if started.elapsed() > DELETE_TIMEOUT {
                let (target, goal) = (target.to_string(), "go away".to_owned());
                return Err(ClusterError::Timeout { target, goal, timeout: DELETE_TIMEOUT });
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    /// Deletes what [`Scope::apply`] created outside this namespace, newest first.
    pub async fn delete_created_elsewhere(&self) -> Result<()> {
        let created = std::mem::take(&mut *lock(&self.created));
        for (target, uid) in created.iter().rev() {
            let reach = match self.resolve(target).await {
                Err(ClusterError::UnknownKind(_)) => continue,
                other => other?.1,
            };
            if reach == Reach::Cluster
                || target.namespace.as_ref().is_some_and(|n| *n != self.namespace)
            {
                self.delete_exactly(target, uid).await?;
            }
        }
        Ok(())
    }

    /// Returns the object once it meets the goal. Calls `on_unmet` each time that it does not.
    pub async fn wait(
        &self,
        target: &ObjectRef,
        goal: &Goal,
        timeout: Duration,
        mut on_unmet: impl FnMut(),
    ) -> Result<Json> {
        let started = Instant::now();
        loop {
            match self.get(target).await {
                Ok(Some(object)) if goal.is_met(&object) => return Ok(object),
                Ok(_) | Err(ClusterError::UnknownKind(_)) => on_unmet(),
                Err(error) => return Err(error),
            }
            if started.elapsed() >= timeout {
                let (target, goal) = (target.to_string(), goal.to_string());
                return Err(ClusterError::Timeout { target, goal, timeout });
            }
            sleep(POLL).await;
        }
    }
}

fn to_json(object: DynamicObject) -> Json {
    serde_json::to_value(object).unwrap_or_default()
}
