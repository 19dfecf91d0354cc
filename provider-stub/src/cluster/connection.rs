//! The client that all of a run's cases share, and discovery.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use kube::api::ApiResource;
use kube::config::AuthInfo;
use kube::discovery::{Discovery, Scope as Reach};
use kube::{Client, Config};
use tfprobe_plugin::lock;
use tokio::time::sleep;

use super::error::{ClusterError, Result};
use super::retry::{Effect, with_retries};
use super::{ObjectRef, Scope};

/// A new custom kind reaches discovery a moment after its definition is accepted.
const DISCOVERY_TRIES: u32 = 10;
const DISCOVERY_PAUSE: Duration = Duration::from_millis(100);

/// A client, and the kinds that its cluster was last seen to serve.
#[derive(Clone)]
pub struct Connection {
    config: Config,
    client: Client,
    kinds: Arc<Mutex<Vec<(ApiResource, Reach)>>>,
}

impl Connection {
    /// Creates a connection. This must be called inside a tokio runtime.
    pub fn new(config: Config) -> Result<Self> {
        Ok(Self { client: config.clone().try_into()?, config, kinds: Arc::default() })
    }

    /// Returns the underlying client.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// Returns access to the cluster in which `namespace` is the default.
    pub fn scope(&self, namespace: &str) -> Scope {
        Scope::new(self.clone(), namespace)
    }

    pub(super) fn client_with_bad_credentials(&self) -> Result<Client> {
        let mut config = self.config.clone();
        config.auth_info = AuthInfo::default();
        config.auth_info.token = Some("revoked".into());
        Ok(config.try_into()?)
    }

    /// Fails unless the API server answers within a few tries.
    pub async fn check(&self) -> Result<()> {
        with_retries(Effect::Read, || self.client.apiserver_version()).await.map(drop)
    }

    /// Asks the cluster anew which kinds it serves.
    pub async fn discover(&self) -> Result<Vec<(ApiResource, Reach)>> {
        let ask = || Discovery::new(self.client());
        let mut discovery = with_retries(Effect::Read, || ask().run_aggregated()).await?;
        // A server without aggregated discovery answers in the older form, which reads as empty.
        if discovery.groups().next().is_none() {
            discovery = with_retries(Effect::Read, || ask().run()).await?;
        }
        let kinds = discovery.groups().flat_map(|group| group.resources_by_stability());
        let kinds: Vec<_> =
            kinds.map(|(resource, abilities)| (resource, abilities.scope)).collect();
        lock(&self.kinds).clone_from(&kinds);
        Ok(kinds)
    }

    pub(super) async fn resolve(&self, target: &ObjectRef) -> Result<(ApiResource, Reach)> {
        for attempt in 0..=DISCOVERY_TRIES {
            let fits = |(kind, _): &&(ApiResource, Reach)| {
                kind.kind == target.kind && target.group.as_ref().is_none_or(|g| *g == kind.group)
            };
            let found: Vec<_> = lock(&self.kinds).iter().filter(fits).cloned().collect();
            match (found.iter().find(|(kind, _)| kind.group.is_empty()), &found[..]) {
                (Some(only), _) | (None, [only]) => return Ok(only.clone()),
                (None, []) => sleep(DISCOVERY_PAUSE * attempt.min(1)).await,
                (None, _) => return Err(ClusterError::AmbiguousKind(target.kind.clone())),
            }
            self.discover().await?;
        }
        Err(ClusterError::UnknownKind(target.kind.clone()))
    }
}
