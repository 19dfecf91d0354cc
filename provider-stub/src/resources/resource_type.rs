//! Dispatch from a type name to the code of that resource type.

use super::framework::{Failure, Instance, Outcome, Plan, Schema};
use super::{object, resource, wait};
use crate::backend::Backend;
use crate::value::Value;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Resource,
    Object,
    Wait,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Resource, Self::Object, Self::Wait];

    pub fn name(self) -> &'static str {
        match self {
            Self::Resource => "stub_resource",
            Self::Object => "stub_object",
            Self::Wait => "stub_wait",
        }
    }

    pub fn schema(self) -> &'static Schema {
        match self {
            Self::Resource => &resource::SCHEMA,
            Self::Object => &object::SCHEMA,
            Self::Wait => &wait::SCHEMA,
        }
    }

    pub fn validate(self, config: &Value) -> Result<(), Failure> {
        match self {
            Self::Resource => resource::validate(config),
            Self::Object => object::validate(config),
            Self::Wait => wait::validate(config),
        }
    }

    pub fn plan(self, plan: &mut Plan) -> Result<(), Failure> {
        match self {
            Self::Resource => resource::plan(plan),
            Self::Object => object::plan(plan),
            Self::Wait => wait::plan(plan),
        }
    }

    pub async fn read(self, backend: &Backend, current: Instance) -> Result<Outcome, Failure> {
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
        planned: Instance,
    ) -> Result<Outcome, Failure> {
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
