//! Carries out `kube` blocks.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tfprobe_provider_stub::cluster::{ClusterError, Goal, ObjectRef};
use tfprobe_system::error::{Context, Result};
use tfprobe_system::process::Deadline;

use super::namespace::Namespace;
use crate::cluster::{JobControl, KubeAction};

/// The field manager of `kube` blocks. It differs from the stub's and the engine's field manager,
/// so that our changes count as drift.
const FIELD_MANAGER: &str = "tfprobe-outside";
const JOB_TIMEOUT: Duration = Duration::from_secs(60);

impl Namespace<'_> {
    pub fn perform(&self, action: &KubeAction, deadline: &Deadline) -> Result<()> {
        deadline
            .block_on(&self.cluster.runtime, self.perform_async(action))?
            .context(format_args!("cannot {action}"))
    }

    async fn perform_async(&self, action: &KubeAction) -> Result<(), ClusterError> {
        let scope = &self.scope;
        let delete = async |object| {
            scope.delete(object).await?.ok_or(ClusterError::Invalid("it does not exist".to_owned()))
        };
        match action {
            KubeAction::Apply(manifest) => scope.apply(manifest, FIELD_MANAGER).await.map(drop),
            KubeAction::Patch(object, patch) => scope.patch(object, patch, FIELD_MANAGER).await,
            KubeAction::PatchStatus(object, status) => scope.patch_status(object, status).await,
            KubeAction::Delete(object) => delete(object).await.map(drop),
            KubeAction::Recreate(object) => {
                scope.apply(&as_manifest(delete(object).await?), FIELD_MANAGER).await.map(drop)
            }
            KubeAction::Wait(object, goal, timeout) => {
                scope.wait(object, goal, *timeout, || ()).await.map(drop)
            }
            KubeAction::Job(name, control) => self.control_job(name, *control).await,
        }
    }

    /// Decides the fate of a Job's pods. If the Job is running now, this also waits until its
    /// controller has noticed.
    async fn control_job(&self, name: &str, control: JobControl) -> Result<(), ClusterError> {
        let object: ObjectRef = format!("Job/{name}").parse().map_err(ClusterError::Invalid)?;
        let job = self.scope.get(&object).await?;
        self.pods.control(name, control);
        let has_ended = |job: &Json| {
            let mut conditions = job["status"]["conditions"].as_array().into_iter().flatten();
            conditions.any(|condition| {
                (condition["type"] == "Complete" || condition["type"] == "Failed")
                    && condition["status"] == "True"
            })
        };
        let Some(job) = job.filter(|job| !has_ended(job)) else { return Ok(()) };
        let goal = match control {
            JobControl::Hold => return Ok(()),
            JobControl::Finish => Goal::Condition("Complete".to_owned()),
            JobControl::Fail if job["spec"]["backoffLimit"] == 0 => {
                Goal::Condition("Failed".to_owned())
            }
            // Its controller retries for minutes; the first failed pod is all that can be waited for.
            JobControl::Fail => {
                Goal::Field("status.failed".parse().map_err(ClusterError::Invalid)?)
            }
        };
        self.scope.wait(&object, &goal, JOB_TIMEOUT, || ()).await.map(drop)
    }
}

/// Returns a live object without what the server filled in when it was created.
fn as_manifest(mut object: Json) -> Json {
    fn remove(from: Option<&mut Json>, keys: &[&str]) {
        if let Some(Json::Object(fields)) = from {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
    let metadata = ["name", "namespace", "labels", "annotations"]
        .map(|key| (key, object["metadata"][key].clone()));
    object["metadata"] = metadata.into_iter().filter(|(_, value)| !value.is_null()).collect();
    remove(Some(&mut object), &["status"]);
    if object["kind"] == "Job" && object["spec"]["manualSelector"] != json!(true) {
        let by_uid = ["controller-uid", "batch.kubernetes.io/controller-uid"];
        remove(object.get_mut("spec"), &["selector"]);
        remove(object.pointer_mut("/metadata/labels"), &by_uid);
        remove(object.pointer_mut("/spec/template/metadata/labels"), &by_uid);
    }
    object
}
