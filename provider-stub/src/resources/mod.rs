//! The resource types, and the small framework that they share.

mod framework;
pub(crate) mod lookup;
mod object;
pub(crate) mod resource;
mod resource_type;
mod wait;
mod waiting;

pub(crate) use framework::{ResourceAnswer, ResourcePlan, ResourceState};
pub(crate) use resource_type::ResourceType;
