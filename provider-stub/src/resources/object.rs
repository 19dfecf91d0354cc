//! `stub_object`: a manifest in a real cluster.

use std::sync::LazyLock;

use serde_json::Value as Json;
use tfprobe_model::schema::Presence;
use tfprobe_model::{Type, Value};

use super::framework::{Attribute, Definition, ResourceAnswer, ResourcePlan, ResourceState};
use super::resource_type::ResourceType;
use super::waiting::{self, Waiting};
use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::cluster::ObjectRef;
use crate::failure::Failure;

const FIELD_MANAGER: &str = "stub-provider";

pub(super) static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    Definition::new(vec![
        Attribute::stable_string("id"),
        Attribute::new("manifest", Type::Dynamic, Presence::Required),
        Attribute::optional_string("force_value").requires_replace(),
        Attribute::block("wait", waiting::attributes()),
        Attribute::stable_string("ref"),
        Attribute::stable_string("uid"),
        Attribute::new("status", Type::Dynamic, Presence::Computed),
    ])
});

fn identity(manifest: &Value) -> Result<ObjectRef, Failure> {
    ObjectRef::of_manifest(&manifest.to_json())
        .map_err(|error| Failure::argument("manifest", error))
}

fn identity_is_known(manifest: &Value) -> bool {
    let metadata = manifest.attribute("metadata");
    [
        manifest.attribute("apiVersion"),
        manifest.attribute("kind"),
        metadata.attribute("name"),
        metadata.attribute("namespace"),
    ]
    .iter()
    .all(|part| !part.has_unknown())
}

pub(super) fn validate(config: &Value) -> Result<(), Failure> {
    if identity_is_known(config.attribute("manifest")) {
        identity(config.attribute("manifest"))?;
    }
    match config.attribute("wait").items().unwrap_or_default() {
        [] => Ok(()),
        [wait] => Waiting::validate(wait),
        _ => Err(Failure::argument("wait", "only one such block is allowed")),
    }
}

pub(super) fn plan(plan: &mut ResourcePlan) -> Result<(), Failure> {
    let (before, after) = (plan.prior.attribute("manifest"), plan.next.state.attribute("manifest"));
    if !before.is_null() && (!identity_is_known(after) || identity(before)? != identity(after)?) {
        plan.require_replace("manifest");
    }
    let wait = plan.next.state.attribute("wait");
    if !wait.has_unknown()
        && wait.items().unwrap_or_default().iter().all(|wait| wait.attribute("field").is_null())
    {
        plan.next.state.set_attribute("status", Value::NULL);
    }
    Ok(())
}

/// Returns the live object's values for the fields that the manifest declares.
fn project(declared: &Json, live: &Json) -> Json {
    match (declared, live) {
        (Json::Object(declared), Json::Object(live)) => declared
            .iter()
            .filter_map(|(key, inner)| Some((key.clone(), project(inner, live.get(key)?))))
            .collect(),
        (Json::Array(declared), Json::Array(live)) if declared.len() == live.len() => {
            declared.iter().zip(live).map(|(declared, live)| project(declared, live)).collect()
        }
        _ => live.clone(),
    }
}

pub(super) async fn read(
    backend: &Backend,
    mut current: ResourceState,
) -> Result<ResourceAnswer, Failure> {
    let target = waiting::target(&current.state, "ref")?;
    let Some(mut live) = waiting::fetch(backend, &current, &target).await? else {
        return Ok(ResourceAnswer::gone());
    };
    current.state.set_attribute("uid", waiting::uid(&live));
    // The server normalises some values, so drift is measured from what it answered to the apply.
    if let Some(applied) = &current.private.applied {
        // Another version of the API has other fields, which would all look like drift.
        if let Some(version) =
            applied["apiVersion"].as_str().filter(|version| live["apiVersion"] != *version)
        {
            live = backend.scope()?.get_as(&target, version).await?.unwrap_or(live);
        }
        let now = project(applied, &live);
        if now != *applied {
            current.state.set_attribute("manifest", Value::from(&now));
            current.private.applied = Some(now);
        }
    }
    Ok(current.into())
}

pub(super) async fn write(
    backend: &Backend,
    prior: &Value,
    mut next: ResourceState,
) -> Result<ResourceAnswer, Failure> {
    let scope = backend.scope()?;
    let manifest = next.state.attribute("manifest").to_json();
    let target = identity(next.state.attribute("manifest"))?;
    // Server-side apply would adopt the object, and teardown would then destroy somebody else's.
    if prior.is_null() && scope.get(&target).await?.is_some() {
        return Err(Failure::new(
            "Object already exists",
            format!("Import {target} to manage it."),
        ));
    }
    let live = scope.apply(&manifest, FIELD_MANAGER).await?;
    next.private.applied = Some(project(&manifest, &live));
    next.state.set_attribute("uid", waiting::uid(&live));
    next.state.set_attribute("status", Value::NULL);
    if prior.is_null() {
        next.state.set_attribute("ref", target.to_string().as_str());
    }
    if let [wait] = next.state.attribute("wait").items().unwrap_or_default() {
        let wait = Waiting::of(wait)?;
        match wait.run(backend, &target).await {
            Ok(ready) => next.state.set_attribute("status", wait.status(&ready)),
            Err(failure) if prior.is_null() => return Ok(wait.give_up(next, failure)),
            Err(failure) => return Ok(ResourceAnswer::failed(next, failure)),
        }
    }
    Ok(next.into())
}

pub(super) async fn delete(backend: &Backend, prior: &Value) -> Result<(), Failure> {
    let target = waiting::target(prior, "ref")?;
    backend.unless_stopped(backend.scope()?.delete(&target)).await??;
    Ok(())
}

pub(super) async fn import(backend: &Backend, id: &str) -> Result<Value, Failure> {
    let target: ObjectRef = id.parse().map_err(|error| Failure::new("Cannot import", error))?;
    let live = backend.scope()?.get(&target).await?;
    let live =
        live.ok_or_else(|| Failure::new("Cannot import", format!("{target} does not exist.")))?;
    let mut state = DEFINITION.schema.block.empty_value();
    state.set_attribute("id", backend.new_id(ResourceType::Object).as_str());
    state.set_attribute("ref", id);
    state.set_attribute("uid", waiting::uid(&live));
    Ok(state)
}
