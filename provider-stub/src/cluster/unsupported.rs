//! Stands in for `scope` in a build without the `cluster` feature.

use std::time::Duration;

use serde_json::Value as Json;

use super::error::Result;
use super::{Goal, ObjectRef};

/// Access to a cluster, which nobody can have in this build.
#[derive(Clone)]
pub enum Scope {}

impl Scope {
    pub(crate) fn outage(&self) -> Option<String> {
        match *self {}
    }

    pub(crate) async fn get(&self, _: &ObjectRef) -> Result<Option<Json>> {
        match *self {}
    }

    pub(crate) async fn get_as(&self, _: &ObjectRef, _: &str) -> Result<Option<Json>> {
        match *self {}
    }

    pub(crate) async fn get_with_bad_credentials(&self, _: &ObjectRef) -> Result<Option<Json>> {
        match *self {}
    }

    pub(crate) async fn apply(&self, _: &Json, _: &str) -> Result<Json> {
        match *self {}
    }

    pub(crate) async fn delete(&self, _: &ObjectRef) -> Result<Option<Json>> {
        match *self {}
    }

    pub(crate) async fn wait(
        &self,
        _: &ObjectRef,
        _: &Goal,
        _: Duration,
        _: impl FnMut(),
    ) -> Result<Json> {
        match *self {}
    }
}
