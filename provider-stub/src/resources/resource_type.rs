//! Dispatch from a type name to the code of that resource type.

use tfprobe_model::Value;
use tfprobe_plugin::Refusal;

use super::framework::{Definition, ResourceAnswer, ResourcePlan, ResourceState};
use super::{object, resource, wait};
use crate::backend::Backend;
use crate::failure::Failure;

#[derive(Clone, Copy)]
pub(crate) enum ResourceType {
    Resource,
    Object,
    Wait,
}

impl ResourceType {
    pub const ALL: [Self; 3] = [Self::Resource, Self::Object, Self::Wait];

    pub fn name(self) -> &'static str {
        match self {
            Self::Resource => "stub_resource",
            Self::Object => "stub_object",
            Self::Wait => "stub_wait",
        }
    }

    pub fn named(name: &str) -> Result<Self, Refusal> {
        let found = Self::ALL.into_iter().find(|resource| resource.name() == name);
        found.ok_or_else(|| Refusal::UnknownType(name.to_owned()))
    }

    pub fn definition(self) -> &'static Definition {
        match self {
            Self::Resource => &resource::DEFINITION,
            Self::Object => &object::DEFINITION,
            Self::Wait => &wait::DEFINITION,
        }
    }

    pub fn validate(self, config: &Value) -> Result<(), Failure> {
        match self {
            Self::Resource => resource::validate(config),
            Self::Object => object::validate(config),
            Self::Wait => wait::validate(config),
        }
    }

    pub fn plan(self, plan: &mut ResourcePlan) -> Result<(), Failure> {
        match self {
            Self::Resource => resource::plan(plan),
            Self::Object => object::plan(plan),
            Self::Wait => wait::plan(plan),
        }
    }

    pub async fn read(
        self,
        backend: &Backend,
        current: ResourceState,
    ) -> Result<ResourceAnswer, Failure> {
        match self {
            Self::Resource => resource::read(backend, current),
            Self::Object => object::read(backend, current).await,
            Self::Wait => wait::read(backend, current).await,
        }
    }

    /// Creates (`prior` is null) or updates. An `Err` leaves the prior state as it was.
    pub async fn write(
        self,
        backend: &Backend,
        prior: &Value,
        planned: ResourceState,
    ) -> Result<ResourceAnswer, Failure> {
        match self {
            Self::Resource => resource::write(backend, prior, planned).await,
            Self::Object => object::write(backend, prior, planned).await,
            Self::Wait => wait::write(backend, prior, planned).await,
        }
    }

    pub async fn delete(self, backend: &Backend, prior: &Value) -> Result<(), Failure> {
        match self {
            Self::Resource => resource::delete(backend, prior).await,
            Self::Object => object::delete(backend, prior).await,
            Self::Wait => Ok(()),
        }
    }

    pub async fn import(self, backend: &Backend, id: &str) -> Result<Value, Failure> {
        match self {
            Self::Resource => resource::import(backend, id),
            Self::Object => object::import(backend, id).await,
            Self::Wait => Err(Failure::new("Cannot import", "A wait exists only in state.")),
        }
    }
}
