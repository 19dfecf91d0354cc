//! Plays the kubelet for one namespace: writes pod status, so that the real controllers react.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, ResourceExt};
use serde_json::{Value as Json, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::start::Cluster;
use crate::cluster::JobControl;

/// A pod with this `schedulerName` is left to us even on a cluster that has nodes.
const SCHEDULER: &str = "tfprobe";
/// How soon a patch that failed is tried again.
const RETRY: Duration = Duration::from_secs(2);

type Jobs = BTreeMap<String, JobControl>;

pub(super) struct PodDriver {
    jobs: watch::Sender<Jobs>,
    task: JoinHandle<()>,
}

impl PodDriver {
    pub fn start(cluster: &Cluster, namespace: &str) -> Self {
        let (jobs, receiver) = watch::channel(Jobs::new());
        let pods = Api::namespaced(cluster.connection.client(), namespace);
        Self { jobs, task: cluster.runtime.spawn(drive(pods, receiver, cluster.runs_pods)) }
    }

    pub fn control(&self, job: &str, control: JobControl) {
        self.jobs.send_modify(|jobs| jobs.extend([(job.to_owned(), control)]));
    }
}

impl Drop for PodDriver {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn drive(api: Api<Pod>, mut jobs: watch::Receiver<Jobs>, only_ours: bool) {
    let (pods, writer) = reflector::store();
    // The watcher lists again when its watch expires.
    let mut events =
        pin!(watcher(api.clone(), watcher::Config::default()).default_backoff().reflect(writer));
    loop {
        tokio::select! {
            Some(_) = events.next() => {}
            Ok(()) = jobs.changed() => {}
            () = tokio::time::sleep(RETRY) => {}
        }
        for pod in pods.state() {
            let is_ours = pod.spec.as_ref().is_some_and(|spec| {
                !only_ours || spec.scheduler_name.as_deref() == Some(SCHEDULER)
            });
            let status = if is_ours { next_status(&pod, &jobs.borrow()) } else { None };
            if let Some(status) = status {
                // With the version, a stale view of the pod conflicts instead of undoing a newer status.
                let patch = json!({ "metadata": { "resourceVersion": pod.resource_version() }, "status": status });
                let _ = api
                    .patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Merge(patch))
                    .await;
            }
        }
    }
}

fn next_status(pod: &Pod, jobs: &Jobs) -> Option<Json> {
    let job = pod.owner_references().iter().find(|owner| owner.kind == "Job");
    let phase = match job.map(|job| jobs.get(&job.name).copied().unwrap_or(JobControl::Finish)) {
        None | Some(JobControl::Hold) => "Running",
        Some(JobControl::Finish) => "Succeeded",
        Some(JobControl::Fail) => "Failed",
    };
    let current = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    if current == Some(phase)
        || matches!(current, Some("Succeeded" | "Failed"))
        || pod.metadata.deletion_timestamp.is_some()
    {
        return None;
    }
    let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let ready = if phase == "Running" { "True" } else { "False" };
    let conditions = ["Ready", "ContainersReady"]
        .map(|kind| json!({ "type": kind, "status": ready, "lastTransitionTime": now }));
    Some(json!({ "phase": phase, "startTime": now, "conditions": conditions }))
}
