//! k3s in a container.

use std::time::Duration;

use kube::config::Kubeconfig;
use testcontainers::bollard::models::PortBinding;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tfprobe_system::error::{Context, Error, ErrorKind, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;

use super::docker::{Daemon, REQUEST_TIMEOUT, owner_labels};
use super::kubeconfig::Access;
use super::random::random_hex;
use crate::cluster::K3S_IMAGE;

/// The arguments for k3s. No pod ever runs, so there is no agent, and without a kubelet k3s needs
/// no privileges.
const ARGUMENTS: [&str; 8] = [
    "server",
    "--disable-agent",
    "--disable-scheduler",
    "--disable-cloud-controller",
    "--disable-helm-controller",
    "--disable-network-policy",
    "--disable=coredns,servicelb,traefik,local-storage,metrics-server,runtimes",
    "--egress-selector-mode=disabled",
];
const KUBECONFIG: &str = "/etc/rancher/k3s/k3s.yaml";
const API_PORT: u16 = 6443;
const PULL_TIMEOUT: Duration = Duration::from_secs(15 * 60);

pub(super) struct Container {
    daemon: Daemon,
    /// The name is chosen before the start, so that a container whose start was cut short can be removed too.
    name: String,
    image: String,
    started: Option<ContainerAsync<GenericImage>>,
}

impl Container {
    /// Starts the container, and returns once it has written its kubeconfig.
    pub fn start(daemon: Daemon, image: &str) -> Result<(Self, Access)> {
        let name = format!("tfprobe-{}", random_hex::<5>()?);
        let (repository, tag) = image
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((image, "latest"));
        let request = GenericImage::new(repository, tag)
            .with_exposed_port(API_PORT.into())
            .with_cmd(ARGUMENTS)
            .with_container_name(&name)
            .with_labels(owner_labels())
            .with_host_config_modifier(|host| {
                let loopback =
                    PortBinding { host_ip: Some("127.0.0.1".to_owned()), host_port: None };
                host.publish_all_ports = Some(false);
                host.port_bindings =
                    Some([(format!("{API_PORT}/tcp"), Some(vec![loopback]))].into());
            });
        let runtime = daemon.runtime.clone();
        let mut container = Self { daemon, name, image: image.to_owned(), started: None };
        let started = Deadline::after(PULL_TIMEOUT)
            .block_on(&runtime, request.start())?
            .context(format_args!("cannot start {image}"));
        let help = format!("get the image with `docker pull {image}`, or use --cluster native");
        container.started = Some(started.map_err(|error| error.help(help))?);

        let access = Deadline::after(super::start::START_TIMEOUT)
            .poll(|| container.check_alive().map(|()| container.read_access()));
        let access = access
            .map_err(|error| container.with_log(error.context(format_args!("no {KUBECONFIG}"))))?;
        Ok((container, access))
    }

    fn ask<T, E>(
        &self,
        request: impl AsyncFnOnce(&ContainerAsync<GenericImage>) -> Result<T, E>,
    ) -> Option<T> {
        Deadline::for_teardown(REQUEST_TIMEOUT)
            .block_on(&self.daemon.runtime, request(self.started.as_ref()?))
            .ok()?
            .ok()
    }

    /// Reads the container's kubeconfig. Returns `None` until the whole file is there.
    fn read_access(&self) -> Option<Access> {
        let bytes: Vec<u8> =
            self.ask(async |container| container.copy_file_from(KUBECONFIG, Vec::new()).await)?;
        let mut access =
            Access::of(Kubeconfig::from_yaml(&String::from_utf8(bytes).ok()?).ok()?).ok()?;
        let port = self.ask(async |container| container.get_host_port_ipv4(API_PORT).await)?;
        *access.cluster.get_mut("server")? = format!("https://127.0.0.1:{port}").into();
        (!access.secrets().is_empty()).then_some(access)
    }

    pub fn check_alive(&self) -> Result<()> {
        match self.ask(async |container| container.exit_code().await) {
            Some(None) => Ok(()),
            Some(Some(code)) => {
                let message = format!("the container of {} exited with status {code}", self.image);
                Err(self.with_log(Error::new(message)).with_kind(ErrorKind::ContainerExited))
            }
            None => bail!("the container of {} is gone, or Docker no longer answers", self.image),
        }
    }

    /// Adds the container's last lines, unless the error has them already.
    pub fn with_log(&self, error: Error) -> Error {
        if error.kind == ErrorKind::ContainerExited {
            return error;
        }
        let streams = [
            self.ask(async |container| container.stdout_to_vec().await),
            self.ask(async |container| container.stderr_to_vec().await),
        ];
        let tails =
            streams.map(|bytes| files::tail(&String::from_utf8_lossy(&bytes.unwrap_or_default())));
        error.followed_by(format_args!("; its last lines:\n{}", tails.join("\n").trim()))
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        self.daemon.remove(&self.name);
        // The library's own cleanup runs on drop, and needs a runtime around it.
        let started = self.started.take();
        self.daemon.runtime.block_on(async { drop(started) });
    }
}

/// Whether Docker has the default image. It is an error if Docker cannot be reached.
pub fn docker_has_k3s(runtime: &tokio::runtime::Handle) -> Result<bool> {
    Ok(Daemon::connect(runtime)?.has_image(K3S_IMAGE))
}
