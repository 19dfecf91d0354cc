//! Access to a real cluster, with objects as plain JSON.

#[cfg(feature = "cluster")]
mod connection;
mod error;
mod goal;
mod object_ref;
#[cfg(feature = "cluster")]
mod retry;
#[cfg_attr(not(feature = "cluster"), path = "unsupported.rs")]
mod scope;
pub(crate) mod status;

#[cfg(feature = "cluster")]
pub use connection::Connection;
pub use error::ClusterError;
pub use goal::Goal;
pub use object_ref::ObjectRef;
pub use scope::Scope;
