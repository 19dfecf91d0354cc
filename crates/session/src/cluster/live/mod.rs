//! Starts or reaches a cluster, and works in it. This needs the `cluster` feature.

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

pub use container::docker_has_k3s;
pub use docker_host::find_docker;
pub use namespace::Namespace;
pub use start::Cluster;
