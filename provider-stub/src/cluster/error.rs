//! Why a request to the cluster failed.

use std::time::Duration;

/// The reason why a request to the cluster failed.
#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    /// The API server refused the request, or it could not be made.
    #[cfg(feature = "cluster")]
    #[error("{}", describe(.0))]
    Request(#[from] kube::Error),
    /// The API server stayed silent or broken, which says nothing about any object.
    #[error("the API server is unavailable: {0}")]
    Outage(String),
    /// No API group serves this kind.
    #[error("the cluster has no kind {0}")]
    UnknownKind(String),
    /// Several groups serve this kind, and none was named.
    #[error("several groups have the kind {0}; write it as {0}.GROUP")]
    AmbiguousKind(String),
    /// What was asked for makes no sense, such as a manifest without a name.
    #[error("{0}")]
    Invalid(String),
    /// The object was seen, or seen to be missing, until time ran out.
    #[error("{target} did not {goal} within {}", humantime::format_duration(*.timeout))]
    Timeout {
        /// The object that was waited for.
        target: String,
        /// The state that the object was to reach.
        goal: String,
        /// How long the object was given.
        timeout: Duration,
    },
}

pub(super) type Result<T> = std::result::Result<T, ClusterError>;

#[cfg(feature = "cluster")]
pub(super) fn describe(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return format!("{} ({})", status.message, status.code);
    }
    // The outer errors say only "client error"; "connection refused" is the innermost.
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    match (error.to_string(), causes.last().map(ToString::to_string)) {
        (outer, Some(root)) if !outer.contains(&root) => format!("{outer}: {root}"),
        (outer, _) => outer,
    }
}
