//! The stub as a provider: each call goes to the code of its resource type.

use std::future::ready;
use std::sync::{Arc, LazyLock, Mutex};

use tfprobe_model::Value;
use tfprobe_model::schema::ProviderSchema;
use tfprobe_plugin::codec::json;
use tfprobe_plugin::{
    Answer, ChangeRequest, MoveRequest, PlannedObject, Provider, Refusal, Reply, ResourceObject,
    lock,
};

use crate::attributes::ObjectAttributes;
use crate::backend::Backend;
use crate::declared::{self, Declarations, DeclaredResource, Problem};
use crate::failure::Failure;
use crate::resources::{ResourceAnswer, ResourcePlan, ResourceState, ResourceType, lookup};

static SCHEMA: LazyLock<ProviderSchema> = LazyLock::new(|| ProviderSchema {
    resources: ResourceType::ALL
        .map(|resource| (resource.name().to_owned(), resource.definition().schema.clone()))
        .into(),
    data_sources: [(lookup::NAME.to_owned(), lookup::DEFINITION.schema.clone())].into(),
    ..ProviderSchema::default()
});

/// Returns the stub's schemas, as it gives them to an engine when nothing is declared.
pub fn schema() -> &'static ProviderSchema {
    &SCHEMA
}

/// The stub on one connection. An engine makes one for each `provider` block, so aliases keep
/// their own arguments.
pub(crate) struct StubProvider {
    backend: Arc<Backend>,
    declarations: Arc<Declarations>,
    /// The schemas with the declared types, or `None` when nothing is declared.
    schema: Option<ProviderSchema>,
    arguments: Mutex<Value>,
}

impl StubProvider {
    pub fn new(backend: Arc<Backend>) -> Self {
        let declarations = lock(&backend.api).declarations.clone();
        let is_plain = declarations.types.is_empty() && declarations.provider.is_empty();
        let schema = (!is_plain).then(|| declarations.schema());
        Self { backend, declarations, schema, arguments: Mutex::default() }
    }

    fn declared(&self, type_name: &str) -> Option<DeclaredResource<'_>> {
        let declared = self.declarations.types.get(type_name)?;
        let provider = lock(&self.arguments).clone();
        Some(DeclaredResource { declared, backend: &self.backend, provider })
    }

    /// Turns a call's result into its answer. `unchanged` is the answer's value if the call has
    /// failed.
    fn report<T>(&self, result: Result<T, Problem>, unchanged: T) -> Answered<T> {
        match result {
            Ok(value) => answer(value, None),
            Err(Problem::Reported(failure)) => answer(unchanged, Some(failure)),
            Err(Problem::Mistake(message)) => {
                self.backend.mistake.get_or_init(|| message.clone());
                answer(unchanged, Some(Failure::new("Mistake in a declared type", message)))
            }
        }
    }
}

type Answered<T> = Result<Answer<T>, Refusal>;

fn answer<T>(value: T, failure: Option<Failure>) -> Answered<T> {
    Ok(Answer::new(value, failure.map(Failure::into_error)))
}

#[allow(refining_impl_trait_internal, reason = "an `async fn` is the plainest `Reply`")]
impl Provider for StubProvider {
    fn schema(&self) -> &ProviderSchema {
        self.schema.as_ref().unwrap_or(schema())
    }

    fn validate_provider(&self, config: Value) -> impl Reply<()> {
        ready(answer((), declared::validate(&self.declarations.provider, &config, &[]).err()))
    }

    fn configure(&self, config: Value) -> impl Reply<()> {
        *lock(&self.arguments) = config;
        ready(answer((), None))
    }

    async fn validate_resource(&self, type_name: &str, config: Value) -> Answered<()> {
        let checked = match self.declarations.types.get(type_name) {
            Some(declared) => declared::validate(&declared.fields, &config, &[]),
            None => ResourceType::named(type_name)?.validate(&config),
        };
        answer((), checked.err())
    }

    async fn upgrade_state(&self, type_name: &str, version: u64, stored: &[u8]) -> Answered<Value> {
        if let Some(declared) = self.declared(type_name) {
            return self.report(declared.upgrade_state(version, stored), Value::NULL);
        }
        // Every built-in schema is still at its first version.
        let ty = ResourceType::named(type_name)?.definition().schema.block.implied_type();
        answer(json::decode(stored, &ty)?, None)
    }

    async fn read(&self, type_name: &str, current: ResourceObject) -> Answered<ResourceObject> {
        if let Some(declared) = self.declared(type_name) {
            return self.report(declared.read(current.clone()), current);
        }
        let current = ResourceState::new(current.state, &current.private);
        let outcome = ResourceType::named(type_name)?.read(&self.backend, current.clone()).await;
        Ok(outcome.unwrap_or_else(|failure| ResourceAnswer::failed(current, failure)).into_answer())
    }

    async fn plan(&self, type_name: &str, change: ChangeRequest) -> Answered<PlannedObject> {
        if let Some(declared) = self.declared(type_name) {
            return self.report(declared.plan(change), PlannedObject::default());
        }
        let resource_type = ResourceType::named(type_name)?;
        let planned = ResourcePlan::new(resource_type.definition(), change).and_then(|mut plan| {
            if !plan.next.state.is_null() {
                resource_type.plan(&mut plan)?;
            }
            Ok(PlannedObject { object: plan.next.into_stored(), requires_replace: plan.replace })
        });
        self.report(planned, PlannedObject::default())
    }

    async fn apply(&self, type_name: &str, change: ChangeRequest) -> Answered<ResourceObject> {
        if let Some(declared) = self.declared(type_name) {
            let applied = declared.apply(&change);
            return self
                .report(applied, ResourceObject { state: change.prior, private: change.private });
        }
        let (resource_type, backend) = (ResourceType::named(type_name)?, &self.backend);
        let prior = ResourceState::new(change.prior, &change.private);
        let mut planned = ResourceState::new(change.next, &change.private);
        let outcome = if planned.state.is_null() {
            resource_type.delete(backend, &prior.state).await.map(|()| ResourceAnswer::gone())
        } else {
            if prior.state.is_null() {
                planned.state.set_attribute("id", backend.new_id(resource_type));
            }
            resource_type.write(backend, &prior.state, planned).await
        };
        Ok(outcome.unwrap_or_else(|failure| ResourceAnswer::failed(prior, failure)).into_answer())
    }

    async fn import(&self, type_name: &str, id: &str) -> Answered<Option<ResourceObject>> {
        if let Some(declared) = self.declared(type_name) {
            return self.report(declared.import(id).map(Some), None);
        }
        match ResourceType::named(type_name)?.import(&self.backend, id).await {
            Ok(state) => answer(Some(ResourceObject { state, private: Vec::new() }), None),
            Err(failure) => answer(None, Some(failure)),
        }
    }

    /// Moves are always accepted, as in the framework, which then refuses each one for which the
    /// type has no mover.
    fn accepts_moves(&self) -> bool {
        !self.declarations.types.is_empty()
    }

    fn move_state(&self, type_name: &str, source: MoveRequest) -> impl Reply<ResourceObject> {
        let moved = match self.declared(type_name) {
            Some(declared) => declared.move_state(&source),
            None => Err(Failure::no_mover(&source.type_name, type_name).into()),
        };
        ready(self.report(moved, ResourceObject::default()))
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
