//! The run's Kubernetes cluster, and each case's namespace in it.

mod action;
#[cfg_attr(not(feature = "cluster"), path = "unsupported.rs")]
mod live;
mod options;

pub use action::{JobControl, KubeAction};
pub use live::{Cluster, Namespace, docker_has_k3s, find_docker};
pub use options::{ClusterChoice, ClusterOptions, K3S_IMAGE};
