//! etcd, the API server and the controller manager as child processes on loopback.

use std::net::TcpListener;
use std::path::{Path, PathBuf};

use tfprobe_system::error::{Context, Result};
use tfprobe_system::process::{Command, Scratch};
use tfprobe_system::toolchain::{Cache, Program, Tool};

use super::credentials;
use super::kubeconfig::Access;
use super::supervisor::Supervisor;

/// This etcd takes a socket as a file name that looks like a host and port.
const ETCD_SOCKET: &str = "etcd.sock:0";

pub(super) struct Programs {
    etcd: PathBuf,
    api_server: PathBuf,
    controller_manager: PathBuf,
}

impl Programs {
    pub fn get(cache: &Cache) -> Result<Self> {
        let [etcd, api_server, controller_manager] = Program::control_plane();
        Ok(Self {
            etcd: etcd.get(cache)?,
            api_server: api_server.get(cache)?,
            controller_manager: controller_manager.get(cache)?,
        })
    }
}

pub(super) struct ControlPlane {
    pub access: Access,
    /// The processes are declared before the folder, so that they have ended when it is removed.
    processes: Supervisor,
    folder: Scratch,
}

impl ControlPlane {
    /// Starts etcd and the API server, without waiting for them.
    pub fn start(programs: &Programs) -> Result<Self> {
        let folder = Scratch::for_sockets()?;
        let port = TcpListener::bind("127.0.0.1:0")
            .and_then(|socket| socket.local_addr())
            .context("cannot find a free port")?
            .port();
        let access = credentials::write(folder.path(), port)?;
        let socket = folder.path().join(ETCD_SOCKET);
        let plane = Self { access, processes: Supervisor::start()?, folder };
        plane.spawn(
            &programs.etcd,
            &[
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                &format!("--listen-client-urls=unix://{ETCD_SOCKET}"),
                &format!("--advertise-client-urls=unix://{ETCD_SOCKET}"),
                "--listen-peer-urls=unix://peer.sock:0",
                "--initial-advertise-peer-urls=unix://peer.sock:0",
                "--initial-cluster=default=unix://peer.sock:0",
            ],
        )?;
        plane.spawn(
            &programs.api_server,
            &[
                &format!("--etcd-servers=unix://{}", socket.display()),
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                &format!("--secure-port={port}"),
                "--tls-cert-file=server.crt",
                "--tls-private-key-file=server.key",
                &format!("--service-account-issuer=https://127.0.0.1:{port}"),
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key",
                "--token-auth-file=tokens.csv",
                "--anonymous-auth=false",
                // This range is reserved for benchmarks, so nothing real is in it, and it is large.
                "--service-cluster-ip-range=198.18.0.0/16",
            ],
        )?;
        Ok(plane)
    }

    /// Starts the controller manager. The API server has to be ready.
    pub fn start_controllers(&self, programs: &Programs) -> Result<()> {
        self.spawn(&programs.controller_manager, &[
            "--kubeconfig=kubeconfig",
            "--bind-address=127.0.0.1",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
            // This etcd cannot serve streaming lists.
            "--feature-gates=WatchListClient=false",
            "--controllers=job,deployment,replicaset,statefulset,namespace,garbagecollector,serviceaccount",
        ])
    }

    fn spawn(&self, program: &Path, args: &[&str]) -> Result<()> {
        let command = Command::new(program).args(args).dir(self.folder.path());
        self.processes.adopt(command.environment(Tool::Etcd.environment()).spawn()?)
    }

    pub fn check_alive(&self) -> Result<()> {
        self.processes.check_alive()
    }
}
