//! The Docker daemon, and which of its containers are ours to remove.

use std::collections::HashMap;
use std::time::Duration;

use nix::errno::Errno;
use nix::unistd::{Pid, geteuid, gethostname};
use testcontainers::bollard::Docker;
use testcontainers::bollard::query_parameters::{
    ListContainersOptionsBuilder, RemoveContainerOptionsBuilder,
};
use testcontainers::core::client::docker_client_instance;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;
use tokio::runtime::Handle;

const MACHINE_LABEL: &str = "tfprobe.machine";
const PID_LABEL: &str = "tfprobe.pid";
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Identifies the host, user and PID namespace in which our process id is valid. Other users, hosts and containers can share one daemon,
/// and we cannot tell whether their runs are alive.
fn machine() -> String {
    // It is empty on systems that have no such namespaces.
    let pid_namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    files::digest(format!(
        "{:?} {} {pid_namespace:?}",
        gethostname().unwrap_or_default(),
        geteuid()
    ))
}

/// Marks a container as this process's.
pub(super) fn owner_labels() -> [(&'static str, String); 2] {
    [(MACHINE_LABEL, machine()), (PID_LABEL, std::process::id().to_string())]
}

pub(super) struct Daemon {
    docker: Docker,
    pub runtime: Handle,
}

impl Daemon {
    /// Connects, and removes the containers of runs that were killed.
    pub fn connect(runtime: &Handle) -> Result<Self> {
        super::docker_host::check_settings()
            .map_err(|error| error.context("cannot reach Docker"))?;
        let filters = HashMap::from([("label", vec![format!("{MACHINE_LABEL}={}", machine())])]);
        let connected = Deadline::after(REQUEST_TIMEOUT).block_on(runtime, async {
            let docker = docker_client_instance().await.context("cannot reach Docker")?;
            let options = ListContainersOptionsBuilder::new().all(true).filters(&filters).build();
            let ours =
                docker.list_containers(Some(options)).await.context("cannot reach Docker")?;
            Ok((docker, ours))
        });
        let help = "install and start Docker or set DOCKER_HOST; or use --cluster native, which needs no Docker";
        let (docker, ours) =
            connected.and_then(|outcome| outcome).map_err(|error: Error| error.help(help))?;
        let daemon = Self { docker, runtime: runtime.clone() };
        for container in ours {
            let owner =
                container.labels.as_ref().and_then(|labels| labels.get(PID_LABEL)?.parse().ok());
            if owner.is_some_and(|pid| {
                nix::sys::signal::kill(Pid::from_raw(pid), None) == Err(Errno::ESRCH)
            }) {
                daemon.remove(container.id.as_deref().unwrap_or_default());
            }
        }
        Ok(daemon)
    }

    pub fn has_image(&self, image: &str) -> bool {
        let found = Deadline::after(REQUEST_TIMEOUT)
            .block_on(&self.runtime, self.docker.inspect_image(image));
        found.is_ok_and(|found| found.is_ok())
    }

    /// Removes a container. One that cannot be removed now keeps its labels, and the next run tries
    /// again.
    pub fn remove(&self, container: &str) {
        let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
        let _ = Deadline::for_teardown(REQUEST_TIMEOUT)
            .block_on(&self.runtime, self.docker.remove_container(container, Some(options)));
    }
}
