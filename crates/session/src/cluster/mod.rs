//! The run's Kubernetes cluster, and each case's namespace in it.

mod actions;
mod container;
mod credentials;
mod docker;
mod docker_host;
mod kubeconfig;
mod namespace;
mod native;
mod pods;
mod random;
mod start;
mod supervisor;
mod sweep;

pub use actions::{JobControl, KubeAction};
pub use container::{K3S_IMAGE, docker_has_k3s};
pub use docker_host::find_docker;
pub use namespace::Namespace;
pub use start::{Cluster, ClusterChoice, ClusterOptions};
