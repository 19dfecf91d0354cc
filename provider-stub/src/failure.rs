//! An error that the stub reports to the engine, as a real provider would.

use std::fmt::Display;

use tfprobe_plugin::{Diagnostic, Severity};

use crate::cluster::ClusterError;

pub(crate) struct Failure {
    pub summary: &'static str,
    pub detail: String,
}

impl Failure {
    pub fn new(summary: &'static str, detail: impl Display) -> Self {
        Self { summary, detail: detail.to_string() }
    }

    pub fn argument(name: &str, problem: impl Display) -> Self {
        Self::new("Invalid argument", format!("{name}: {problem}"))
    }

    pub fn unreadable() -> Self {
        Self::new("Cannot read the object", "A drift block made it unreadable.")
    }

    pub fn into_error(self) -> Diagnostic {
        Diagnostic { severity: Severity::Error, summary: self.summary.into(), detail: self.detail }
    }
}

impl From<ClusterError> for Failure {
    fn from(error: ClusterError) -> Self {
        Self::new("Cluster request failed", error)
    }
}
