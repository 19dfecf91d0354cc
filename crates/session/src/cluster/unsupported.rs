//! Stands in for `live` in a build without the `cluster` feature. No [`Cluster`] can be made, so
//! only the functions that would make or find one have anything to do.

use std::convert::Infallible;

use serde_json::Value as Json;
use tfprobe_provider_stub::cluster::{ObjectRef, Scope};
use tfprobe_results::ClusterInfo;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::Deadline;
use tfprobe_system::toolchain::Cache;
use tokio::runtime::Handle;

use super::{ClusterOptions, KubeAction};

pub struct Cluster {
    pub info: ClusterInfo,
    never: Infallible,
}

pub struct Namespace<'a> {
    pub name: String,
    pub scope: Scope,
    pub cluster: &'a Cluster,
}

fn unsupported() -> Error {
    Error::new("this tfprobe was built without the `cluster` feature, so it cannot use a cluster")
        .help("take a release's program, or build it without `--no-default-features`")
}

pub fn find_docker() {}

pub fn docker_has_k3s(_runtime: &Handle) -> Result<bool> {
    Err(unsupported())
}

impl Cluster {
    pub fn start(_options: &ClusterOptions, _cache: &Cache, _runtime: &Handle) -> Result<Self> {
        Err(unsupported())
    }

    pub fn check_alive(&self) -> Result<()> {
        match self.never {}
    }

    pub fn is_ours(&self) -> bool {
        match self.never {}
    }

    pub fn secrets(&self) -> Vec<String> {
        match self.never {}
    }

    pub fn server(&self) -> &str {
        match self.never {}
    }
}

impl<'a> Namespace<'a> {
    pub fn create(cluster: &'a Cluster, _exclusive: bool, _deadline: &Deadline) -> Result<Self> {
        match cluster.never {}
    }

    pub fn is_swept(&self) -> bool {
        match self.scope {}
    }

    pub fn kubeconfig(&self) -> String {
        match self.scope {}
    }

    pub fn read_object(&self, _: &ObjectRef, _: &Deadline) -> Result<Option<Option<Json>>> {
        match self.scope {}
    }

    pub fn perform(&self, _: &KubeAction, _: &Deadline) -> Result<()> {
        match self.scope {}
    }

    pub fn close(&self, _: &Deadline) -> Result<()> {
        match self.scope {}
    }
}
