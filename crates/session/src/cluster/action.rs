//! What a `kube` block asks for.

use std::fmt;
use std::time::Duration;

use serde_json::Value as Json;
use tfprobe_provider_stub::cluster::{Goal, ObjectRef};

#[derive(Clone, Debug)]
pub enum KubeAction {
    Apply(Json),
    Patch(ObjectRef, Json),
    PatchStatus(ObjectRef, Json),
    Delete(ObjectRef),
    Recreate(ObjectRef),
    Wait(ObjectRef, Goal, Duration),
    Job(String, JobControl),
}

/// The fate of the pods of every Job of some name, from now on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobControl {
    Hold,
    Finish,
    Fail,
}

impl fmt::Display for KubeAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Only the name: a manifest may be a Secret.
            Self::Apply(manifest) => match ObjectRef::of_manifest(manifest) {
                Ok(object) => write!(f, "apply {object}"),
                Err(_) => f.write_str("apply a manifest"),
            },
            Self::Patch(object, _) => write!(f, "patch {object}"),
            Self::PatchStatus(object, status) => {
                write!(f, "patch the status of {object} with {status}")
            }
            Self::Delete(object) => write!(f, "delete {object}"),
            Self::Recreate(object) => write!(f, "recreate {object}"),
            Self::Wait(object, goal, _) => write!(f, "wait for {object} to {goal}"),
            Self::Job(name, JobControl::Hold) => write!(f, "hold Job/{name}"),
            Self::Job(name, JobControl::Finish) => write!(f, "finish Job/{name}"),
            Self::Job(name, JobControl::Fail) => write!(f, "fail Job/{name}"),
        }
    }
}
