//! The record of the calls that the engine really made.

use std::sync::Mutex;
use std::time::SystemTime;

use tfprobe_model::Value;
use tfprobe_model::schema::ProviderSchema;
use tfprobe_plugin::{
    Answer, ChangeRequest, PlannedObject, Provider, Refusal, Reply, ResourceObject,
};

use crate::backend::lock;

/// What a call asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Make a new object.
    Create,
    /// Refresh a resource, or read a data source.
    Read,
    /// Change an object in place.
    Update,
    /// Destroy an object.
    Delete,
    /// Adopt an object.
    Import,
}

/// One finished call. The protocol gives a provider no address, only the object's own values.
#[derive(Clone, Debug)]
pub struct Call {
    /// What was asked for.
    pub operation: Operation,
    /// The resource or data source type.
    pub type_name: String,
    /// Whether the type is that of a data source.
    pub is_data_source: bool,
    /// The object's `id`. No two managed objects of one stub ever share one. It is empty for
    /// a create that left no object.
    pub id: String,
    /// When the call arrived.
    pub started: SystemTime,
    /// When it was answered.
    pub finished: SystemTime,
    /// Whether the answer was free of errors.
    pub succeeded: bool,
}

/// Any provider, unchanged, with a journal of the calls that read or write an object.
pub(crate) struct Journalled<P> {
    provider: P,
    calls: Mutex<Vec<Call>>,
}

fn id_of(state: &Value) -> Option<String> {
    state.get("id")?.as_str().map(str::to_owned)
}

impl Call {
    fn arriving(operation: Operation, type_name: &str, id: Option<String>) -> Self {
        let now = SystemTime::now();
        Self {
            operation,
            type_name: type_name.to_owned(),
            is_data_source: false,
            id: id.unwrap_or_default(),
            started: now,
            finished: now,
            succeeded: false,
        }
    }
}

impl<P> Journalled<P> {
    pub fn new(provider: P) -> Self {
        Self { provider, calls: Mutex::default() }
    }

    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut lock(&self.calls))
    }

    /// Waits for the answer, and writes the call down. `new_id` finds an id that only the answer has.
    async fn record<T>(
        &self,
        call: Call,
        reply: impl Reply<T>,
        new_id: impl FnOnce(&T) -> Option<String>,
    ) -> Result<Answer<T>, Refusal> {
        let answer = reply.await?;
        let (finished, succeeded) = (SystemTime::now(), !answer.has_error());
        let id = new_id(&answer.value).unwrap_or(call.id);
        lock(&self.calls).push(Call { id, finished, succeeded, ..call });
        Ok(answer)
    }
}

impl<P: Provider> Provider for Journalled<P> {
    fn read(&self, type_name: &str, current: ResourceObject) -> impl Reply<ResourceObject> {
        let call = Call::arriving(Operation::Read, type_name, id_of(&current.state));
        self.record(call, self.provider.read(type_name, current), |_| None)
    }

    fn apply(&self, type_name: &str, change: ChangeRequest) -> impl Reply<ResourceObject> {
        let operation = match (change.prior.is_null(), change.next.is_null()) {
            (_, true) => Operation::Delete,
            (true, false) => Operation::Create,
            (false, false) => Operation::Update,
        };
        let call = Call::arriving(operation, type_name, id_of(&change.prior));
        self.record(call, self.provider.apply(type_name, change), move |applied| {
            id_of(&applied.state).filter(|_| operation == Operation::Create)
        })
    }

    fn import(&self, type_name: &str, id: &str) -> impl Reply<Option<ResourceObject>> {
        let call = Call::arriving(Operation::Import, type_name, Some(id.to_owned()));
        self.record(call, self.provider.import(type_name, id), |it| id_of(&it.as_ref()?.state))
    }

    fn read_data_source(&self, type_name: &str, config: Value) -> impl Reply<Value> {
        let call =
            Call { is_data_source: true, ..Call::arriving(Operation::Read, type_name, None) };
        self.record(call, self.provider.read_data_source(type_name, config), id_of)
    }

    fn schema(&self) -> &ProviderSchema {
        self.provider.schema()
    }

    fn validate_provider(&self, config: Value) -> impl Reply<()> {
        self.provider.validate_provider(config)
    }

    fn configure(&self, config: Value) -> impl Reply<()> {
        self.provider.configure(config)
    }

    fn validate_resource(&self, type_name: &str, config: Value) -> impl Reply<()> {
        self.provider.validate_resource(type_name, config)
    }

    fn upgrade_state(&self, type_name: &str, version: u64, json: &[u8]) -> impl Reply<Value> {
        self.provider.upgrade_state(type_name, version, json)
    }

    fn plan(&self, type_name: &str, change: ChangeRequest) -> impl Reply<PlannedObject> {
        self.provider.plan(type_name, change)
    }

    fn validate_data_source(&self, type_name: &str, config: Value) -> impl Reply<()> {
        self.provider.validate_data_source(type_name, config)
    }

    fn stop(&self) {
        self.provider.stop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::StubProvider;
    use crate::resources::{ObjectAttributes, resource};

    #[tokio::test]
    async fn each_call_is_written_down_with_its_object_and_its_outcome() {
        let provider = Journalled::new(StubProvider::new(Default::default()));
        let apply = async |prior: &Value, next: &Value| {
            let (prior, next) = (prior.clone(), next.clone());
            let change = ChangeRequest { prior, next, ..Default::default() };
            provider.apply("stub_resource", change).await.unwrap().value.state
        };
        let created = apply(&Value::NULL, &resource::DEFINITION.schema.block.empty_value()).await;
        let mut failing = created.clone();
        failing.set_attribute("fail_on", Value::tuple(["update".into()]));
        apply(&created, &failing).await;
        apply(&created, &Value::NULL).await;
        provider.import("stub_resource", "missing").await.unwrap();

        let calls = provider.take_calls();
        assert_eq!(
            Vec::from_iter(calls.iter().map(|it| (it.operation, it.id.as_str(), it.succeeded))),
            [
                (Operation::Create, "resource-1", true),
                (Operation::Update, "resource-1", false),
                (Operation::Delete, "resource-1", true),
                (Operation::Import, "missing", false),
            ]
        );
        assert!(provider.take_calls().is_empty());
    }
}
