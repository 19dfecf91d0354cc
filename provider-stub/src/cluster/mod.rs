//! Access to a real cluster, with objects as plain JSON.

mod connection;
mod error;
mod goal;
mod object_ref;
mod retry;
mod scope;
pub(crate) mod status;

pub use connection::Connection;
pub use error::ClusterError;
pub use goal::Goal;
pub use object_ref::ObjectRef;
pub use scope::Scope;
