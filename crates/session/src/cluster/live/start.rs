//! Choosing a cluster, starting it, and waiting until it can be used.

use std::time::{Duration, Instant};

use http::Request;
use k8s_openapi::api::core::v1::{Node, ServiceAccount};
use kube::Api;
use kube::api::ListParams;
use tfprobe_provider_stub::cluster::{ClusterError, Connection};
use tfprobe_results::{ClusterInfo, ClusterKind};
use tfprobe_system::error::{Context, Error, ErrorKind, Result};
use tfprobe_system::process::Deadline;
use tfprobe_system::progress;
use tfprobe_system::toolchain::Cache;
use tokio::runtime::Handle;

use super::container::Container;
use super::docker::Daemon;
use super::kubeconfig::Access;
use super::native::{ControlPlane, Programs};
use crate::cluster::{ClusterChoice, ClusterOptions, K3S_IMAGE};

pub(super) const START_TIMEOUT: Duration = Duration::from_secs(180);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// The container or the processes that keep the cluster running. Dropping it stops the cluster, if
/// it is ours.
enum Host {
    Container(Box<Container>),
    Native(ControlPlane),
    Existing,
}

pub struct Cluster {
    pub info: ClusterInfo,
    pub(super) access: Access,
    pub(super) connection: Connection,
    pub(super) runtime: Handle,
    /// Whether pods really run here, unless they ask for tfprobe as their scheduler.
    pub(super) runs_pods: bool,
    host: Host,
}

impl Cluster {
    pub fn start(options: &ClusterOptions, cache: &Cache, runtime: &Handle) -> Result<Self> {
        let image = options.image.as_deref().unwrap_or(K3S_IMAGE);
        let (_span, started) = (tracing::info_span!("cluster").entered(), Instant::now());
        let cluster = match (&options.kubeconfig, options.choice) {
            (Some(path), _) => Self::existing(Access::read(path)?, runtime),
            (None, ClusterChoice::Native) => Self::native(&Programs::get(cache)?, runtime),
            (None, ClusterChoice::K3s) => {
                Self::container(Daemon::connect(runtime)?, image, runtime)
            }
            (None, ClusterChoice::Auto) => Self::choose_automatically(image, cache, runtime),
        }?;
        let ClusterInfo { kind, version, .. } = &cluster.info;
        tracing::info!(%kind, %version, took = ?started.elapsed(), "the cluster is ready");
        Ok(cluster)
    }

    fn choose_automatically(image: &str, cache: &Cache, runtime: &Handle) -> Result<Self> {
        let daemon = match Daemon::connect(runtime) {
            Ok(daemon) if daemon.has_image(image) => {
                return Self::container(daemon, image, runtime);
            }
            other => other,
        };
        match Programs::get(cache) {
            Ok(programs) => Self::native(&programs, runtime),
            Err(error) if error.kind == ErrorKind::Interrupted => Err(error),
            Err(native) => {
                daemon.and_then(|daemon| Self::container(daemon, image, runtime)).map_err(|k3s| {
                    if k3s.kind == ErrorKind::Interrupted {
                        return k3s;
                    }
                    Error::new(format!(
                        "no cluster can be had.\nnative: {}\nk3s: {}",
                        native.with_help(),
                        k3s.with_help()
                    ))
                })
            }
        }
    }

    fn container(daemon: Daemon, image: &str, runtime: &Handle) -> Result<Self> {
        let _shown = progress::spinner(&format!("starting a container of {image}"));
        let (container, access) = Container::start(daemon, image)?;
        let mut cluster = Self::connect(
            ClusterKind::Container,
            access,
            Host::Container(Box::new(container)),
            runtime,
        )?;
        cluster.info.image = Some(image.to_owned());
        match (cluster.wait_for_api().and_then(|()| cluster.wait_for_controllers()), &cluster.host)
        {
            (Err(error), Host::Container(container)) if error.kind != ErrorKind::Interrupted => {
                Err(container.with_log(error))
            }
            (ready, _) => ready.map(|()| cluster),
        }
    }

    fn native(programs: &Programs, runtime: &Handle) -> Result<Self> {
        let _shown = progress::spinner("starting the native control plane");
        let start = || {
            let plane = ControlPlane::start(programs)?;
            let mut cluster = Self::connect(
                ClusterKind::Native,
                plane.access.clone(),
                Host::Native(plane),
                runtime,
            )?;
            cluster.wait_for_api()?;
            if let Host::Native(plane) = &cluster.host {
                plane.start_controllers(programs)?;
            }
            cluster.wait_for_controllers().map(|()| cluster)
        };
        // Another program can take the port between our choosing it and the server's binding it.
        start().or_else(|error: Error| match error.kind {
            ErrorKind::PortTaken => start(),
            _ => Err(error),
        })
    }

    fn existing(access: Access, runtime: &Handle) -> Result<Self> {
        let mut cluster = Self::connect(ClusterKind::Existing, access, Host::Existing, runtime)?;
        let (client, deadline) =
            (cluster.connection.client(), Deadline::after(4 * REQUEST_TIMEOUT));
        let version = deadline
            .block_on(runtime, client.apiserver_version())
            .and_then(|version| version.map_err(ClusterError::from).context("the request failed"));
        let unreachable =
            format!("cannot reach the kubeconfig's cluster at {}", cluster.access.server());
        cluster.info.version = version.map_err(|error| error.context(unreachable))?.git_version;
        let nodes = deadline.block_on(
            runtime,
            Api::<Node>::all(client).list_metadata(&ListParams::default().limit(1)),
        )?;
        cluster.runs_pods = !nodes.is_ok_and(|nodes| nodes.items.is_empty());
        Ok(cluster)
    }

    fn connect(
        kind: ClusterKind,
        mut access: Access,
        host: Host,
        runtime: &Handle,
    ) -> Result<Self> {
        let connection = runtime.block_on(async {
            Connection::new(access.client_config().await?).context("cannot use the kubeconfig")
        })?;
        let info = ClusterInfo { kind, image: None, version: String::new() };
        Ok(Self { info, access, connection, runtime: runtime.clone(), runs_pods: false, host })
    }

    fn wait_for_api(&mut self) -> Result<()> {
        let client = self.connection.client();
        let version = self.poll("the API server", || async {
            client
                .request_text(
                    Request::get("/readyz").body(Vec::new()).map_err(kube::Error::HttpError)?,
                )
                .await?;
            client.apiserver_version().await
        });
        self.info.version = version?.git_version;
        Ok(())
    }

    fn wait_for_controllers(&self) -> Result<()> {
        let accounts = Api::<ServiceAccount>::namespaced(self.connection.client(), "default");
        self.poll("the controller manager", || accounts.get("default")).map(drop)
    }

    fn poll<T, F: Future<Output = kube::Result<T>>>(
        &self,
        what: &str,
        request: impl Fn() -> F,
    ) -> Result<T> {
        let mut last = "no answer".to_owned();
        let polled = Deadline::after(START_TIMEOUT).poll(|| {
            self.check_alive()?;
            let answer = self
                .runtime
                .block_on(async { tokio::time::timeout(REQUEST_TIMEOUT, request()).await });
            Ok(answer.ok().and_then(|answer| answer.map_err(|error| last = error.to_string()).ok()))
        });
        polled.map_err(|error| match self.check_alive() {
            Ok(()) => error.context(format_args!(
                "{what} did not get ready ({})",
                tfprobe_system::files::tail(&last)
            )),
            Err(_) => error,
        })
    }

    /// Fails if a part of the cluster has died, and says which.
    pub fn check_alive(&self) -> Result<()> {
        match &self.host {
            Host::Container(container) => container.check_alive(),
            Host::Native(plane) => plane.check_alive(),
            Host::Existing => Deadline::for_teardown(START_TIMEOUT)
                .block_on(&self.runtime, self.connection.check())?
                .context("lost the kubeconfig's cluster"),
        }
    }

    /// Whether the cluster ends with the run.
    pub fn is_ours(&self) -> bool {
        self.info.kind != ClusterKind::Existing
    }

    pub fn secrets(&self) -> Vec<String> {
        self.access.secrets()
    }

    pub fn server(&self) -> &str {
        self.access.server()
    }
}
