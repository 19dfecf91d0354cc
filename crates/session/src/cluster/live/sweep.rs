//! Returns our own cluster to what it was before an exclusive case. Destroying is not enough: Helm
//! leaves a chart's CRDs behind, and a scenario may have made the engine forget things.

use std::collections::BTreeMap;

use kube::api::{Api, DynamicObject, ListParams};
use kube::discovery::Scope as Reach;
use tfprobe_provider_stub::cluster::{ClusterError, Connection, ObjectRef, Scope};

/// Kinds that the cluster makes for itself, or that cannot be listed and deleted.
const NOT_SWEPT: [&str; 8] = [
    "APIService",
    "CSINode",
    "ComponentStatus",
    "FlowSchema",
    "IPAddress",
    "Node",
    "PriorityLevelConfiguration",
    "ServiceCIDR",
];

/// The cluster-wide objects at some moment, by UID.
pub(super) struct Inventory(BTreeMap<String, ObjectRef>);

impl Inventory {
    pub async fn take(connection: &Connection) -> Result<Self, ClusterError> {
        let mut objects = BTreeMap::new();
        for (kind, reach) in connection.discover().await? {
            if reach != Reach::Cluster
                || NOT_SWEPT.contains(&kind.kind.as_str())
                || kind.kind.ends_with("Review")
            {
                continue;
            }
            let listed = match Api::<DynamicObject>::all_with(connection.client(), &kind)
                .list_metadata(&ListParams::default())
                .await
            {
                Err(kube::Error::Api(status)) if matches!(status.code, 404 | 405) => continue,
                other => other?,
            };
            for metadata in listed.into_iter().map(|object| object.metadata) {
                let manifest = serde_json::json!({ "apiVersion": kind.api_version, "kind": kind.kind, "metadata": { "name": metadata.name } });
                objects.extend(metadata.uid.zip(ObjectRef::of_manifest(&manifest).ok()));
            }
        }
        Ok(Self(objects))
    }

    pub async fn delete_new_objects(
        &self,
        connection: &Connection,
        scope: &Scope,
    ) -> Result<(), ClusterError> {
        for (uid, object) in
            Self::take(connection).await?.0.iter().filter(|(uid, _)| !self.0.contains_key(*uid))
        {
            match scope.delete_exactly(object, uid).await {
                // Its definition went first, and took it along.
                Err(ClusterError::UnknownKind(_)) => {}
                other => other?,
            }
        }
        connection.discover().await.map(drop)
    }
}
