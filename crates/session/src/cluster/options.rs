//! The choice of a cluster.

use std::path::PathBuf;

/// The default image, which has the same Kubernetes version as the native control plane.
pub const K3S_IMAGE: &str = "rancher/k3s:v1.34.3-k3s1";

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum ClusterChoice {
    /// k3s if Docker has the image, else native if it can be had, else pull k3s
    #[default]
    Auto,
    /// k3s in a Docker container
    K3s,
    /// etcd, kube-apiserver and kube-controller-manager as child processes
    Native,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    pub choice: ClusterChoice,
    pub image: Option<String>,
    pub kubeconfig: Option<PathBuf>,
}
