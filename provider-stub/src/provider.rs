//! The stub as a provider: each call goes to the code of its resource type.

use std::future::ready;
use std::sync::{Arc, LazyLock};

use tfprobe_model::schema::ProviderSchema;
use tfprobe_model::{AttributePath, PathStep, Value};
use tfprobe_plugin::codec::json;
use tfprobe_plugin::{
    Answer, ChangeRequest, PlannedObject, Provider, Refusal, Reply, ResourceObject,
};

use crate::backend::Backend;
use crate::resources::{
    Failure, ObjectAttributes, Outcome, PlannedChange, ResourceState, ResourceType, lookup,
};

static SCHEMA: LazyLock<ProviderSchema> = LazyLock::new(|| ProviderSchema {
    resources: ResourceType::ALL
        .map(|it| (it.name().to_owned(), it.definition().schema.clone()))
        .into(),
    data_sources: [(lookup::NAME.to_owned(), lookup::DEFINITION.schema.clone())].into(),
    ..ProviderSchema::default()
});

/// The stub's schemas, as it gives them to an engine.
pub fn schema() -> &'static ProviderSchema {
    &SCHEMA
}

pub(crate) struct StubProvider {
    backend: Arc<Backend>,
}

impl StubProvider {
    pub fn new(backend: Arc<Backend>) -> Self {
        Self { backend }
    }
}

type Answered<T> = Result<Answer<T>, Refusal>;

fn answer<T>(value: T, failure: Option<Failure>) -> Answered<T> {
    Ok(Answer::new(value, failure.map(Failure::into_error)))
}

#[allow(refining_impl_trait_internal, reason = "an `async fn` is the plainest `Reply`")]
impl Provider for StubProvider {
    fn schema(&self) -> &ProviderSchema {
        schema()
    }

    fn validate_provider(&self, _: Value) -> impl Reply<()> {
        ready(answer((), None))
    }

    fn configure(&self, _: Value) -> impl Reply<()> {
        ready(answer((), None))
    }

    async fn validate_resource(&self, type_name: &str, config: Value) -> Answered<()> {
        answer((), ResourceType::named(type_name)?.validate(&config).err())
    }

    /// Every schema is still at its first version.
    async fn upgrade_state(&self, type_name: &str, _: u64, stored: &[u8]) -> Answered<Value> {
        let ty = ResourceType::named(type_name)?.definition().schema.block.implied_type();
        answer(json::decode(stored, &ty)?, None)
    }

    async fn read(&self, type_name: &str, current: ResourceObject) -> Answered<ResourceObject> {
        let current = ResourceState::new(current.state, &current.private);
        let outcome = ResourceType::named(type_name)?.read(&self.backend, current.clone()).await;
        Ok(outcome.unwrap_or_else(|failure| Outcome::failed(current, failure)).into_answer())
    }

    async fn plan(&self, type_name: &str, change: ChangeRequest) -> Answered<PlannedObject> {
        let resource_type = ResourceType::named(type_name)?;
        let proposed = ResourceState::new(change.next, &change.private);
        let mut plan = PlannedChange::new(resource_type.definition(), change.prior, proposed);
        let is_delete = plan.next.state.is_null();
        let failure = if is_delete { None } else { resource_type.plan(&mut plan).err() };
        let path = |name: &str| AttributePath(vec![PathStep::Key(name.to_owned())]);
        let requires_replace = plan.replace.into_iter().map(path).collect();
        answer(PlannedObject { object: plan.next.into_stored(), requires_replace }, failure)
    }

    async fn apply(&self, type_name: &str, change: ChangeRequest) -> Answered<ResourceObject> {
        let (resource_type, backend) = (ResourceType::named(type_name)?, &self.backend);
        let prior = ResourceState::new(change.prior, &change.private);
        let mut planned = ResourceState::new(change.next, &change.private);
        let outcome = if planned.state.is_null() {
            resource_type.delete(backend, &prior.state).await.map(|()| Outcome::gone())
        } else {
            if prior.state.is_null() {
                planned.state.set_attribute("id", backend.new_id(resource_type));
            }
            resource_type.write(backend, &prior.state, planned).await
        };
        Ok(outcome.unwrap_or_else(|failure| Outcome::failed(prior, failure)).into_answer())
    }

    async fn import(&self, type_name: &str, id: &str) -> Answered<Option<ResourceObject>> {
        match ResourceType::named(type_name)?.import(&self.backend, id).await {
            Ok(state) => answer(Some(ResourceObject { state, private: Vec::new() }), None),
            Err(failure) => answer(None, Some(failure)),
        }
    }

    fn validate_data_source(&self, _: &str, _: Value) -> impl Reply<()> {
        ready(answer((), None))
    }

    fn read_data_source(&self, _: &str, config: Value) -> impl Reply<Value> {
        ready(answer(lookup::read(config), None))
    }

    fn stop(&self) {
        self.backend.stop();
    }
}
