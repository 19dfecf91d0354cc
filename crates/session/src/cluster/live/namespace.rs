//! One case's namespace in the cluster.

use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace as NamespaceObject;
use kube::Api;
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use serde_json::Value as Json;
use tfprobe_provider_stub::cluster::{ClusterError, Goal, ObjectRef, Scope};
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::Deadline;

use super::pods::PodDriver;
use super::random::random_hex;
use super::start::Cluster;
use super::sweep::Inventory;

const SETUP_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Namespace<'a> {
    pub name: String,
    pub scope: Scope,
    pub cluster: &'a Cluster,
    pub(super) pods: PodDriver,
    /// The objects that the cluster held before the case, if the case is exclusive and the cluster
    /// is ours.
    inventory: Option<Inventory>,
}

impl<'a> Namespace<'a> {
    pub fn create(cluster: &'a Cluster, exclusive: bool, deadline: &Deadline) -> Result<Self> {
        cluster.check_alive()?;
        let name = format!("tfprobe-{}", random_hex::<5>()?);
        let scope = cluster.connection.scope(&name);
        let metadata = ObjectMeta {
            name: Some(name.clone()),
            labels: Some(
                [("app.kubernetes.io/managed-by".to_owned(), "tfprobe".to_owned())].into(),
            ),
            ..ObjectMeta::default()
        };
        let object = NamespaceObject { metadata, ..NamespaceObject::default() };
        let pods = PodDriver::start(cluster, &name);
        let mut namespace = Self { name, scope, cluster, pods, inventory: None };
        let inventory = deadline.block_on(&cluster.runtime, async {
            Api::all(cluster.connection.client()).create(&PostParams::default(), &object).await?;
            // Pods are refused until this exists, and controllers then back off for seconds.
            let account = "ServiceAccount/default".parse().map_err(ClusterError::Invalid)?;
            namespace.scope.wait(&account, &Goal::Exists, SETUP_TIMEOUT, || ()).await?;
            match exclusive && cluster.is_ours() {
                true => Inventory::take(&cluster.connection).await.map(Some),
                false => Ok(None),
            }
        });
        match inventory.and_then(|outcome| outcome.context("cannot create the case's namespace")) {
            Ok(inventory) => namespace.inventory = inventory,
            Err(error) => {
                // It may exist by now, and nobody else knows its name.
                let _ = namespace.close(&Deadline::for_teardown(SETUP_TIMEOUT));
                return cluster.check_alive().and(Err(error));
            }
        }
        Ok(namespace)
    }

    /// Whether closing also removes the cluster-wide objects that appeared meanwhile.
    pub fn is_swept(&self) -> bool {
        self.inventory.is_some()
    }

    pub fn kubeconfig(&self) -> String {
        self.cluster.access.text(&self.name)
    }

    /// Reads an object. The outer `None` means that the cluster does not serve the object's kind,
    /// and the inner one that the object does not exist.
    pub fn read_object(
        &self,
        object: &ObjectRef,
        deadline: &Deadline,
    ) -> Result<Option<Option<Json>>> {
        match deadline.block_on(&self.cluster.runtime, self.scope.get(object))? {
            Err(ClusterError::UnknownKind(_)) => Ok(None),
            other => other.map(Some).context(format_args!("cannot read {object}")),
        }
    }

    /// Removes what the case left. In a cluster of our own the namespace stays: deleting one is
    /// slow and costly, and it ends with the run.
    pub fn close(&self, deadline: &Deadline) -> Result<()> {
        let (cluster, connection) = (self.cluster, &self.cluster.connection);
        let closed = deadline.block_on(&cluster.runtime, async {
            let elsewhere = self.scope.delete_created_elsewhere().await;
            if let Some(inventory) = &self.inventory {
                inventory.delete_new_objects(connection, &self.scope).await?;
            }
            if !cluster.is_ours() {
                Api::<NamespaceObject>::all(connection.client())
                    .delete(&self.name, &DeleteParams::background())
                    .await?;
            }
            elsewhere
        });
        closed?.map_err(|error| Error::new(error).context("cannot clean up the cluster"))
    }
}
