//! The stub's calls, as a journal has them.

use prost::Message;
use tfprobe_model::{Type, Value};
use tfprobe_plugin::messages::{ApplyResponse, ChangeMessage, DynamicValue, ImportRequest};
use tfprobe_plugin::{Bytes, Journal, Method, Operation, Protocol, Served};

use crate::attributes::ObjectAttributes;
use crate::provider::StubProvider;
use crate::resources::resource;

#[tokio::test]
async fn each_call_is_written_down_with_its_object_and_its_outcome() {
    let journal = Journal::new(Protocol::V6);
    let provider = journal.watch(Served(StubProvider::new(Default::default())));
    let block = &resource::DEFINITION.schema.block;
    let (ty, type_name) = (block.implied_type(), || "stub_resource".to_owned());
    let apply = async |prior: &Value, next: &Value| {
        let [prior_state, next_state] =
            [prior, next].map(|state| DynamicValue::of(state, &ty).ok());
        let change =
            ChangeMessage { type_name: type_name(), prior_state, next_state, ..Default::default() };
        let answer = provider.call(Method::Apply, change.encode_to_vec().into()).await.unwrap();
        let state = ApplyResponse::decode(answer).unwrap().new_state;
        DynamicValue::read(state.as_ref(), &ty).unwrap()
    };
    provider.call(Method::GetSchema, Bytes::new()).await.unwrap();
    let created = apply(&Value::NULL, &block.empty_value()).await;
    let mut failing = created.clone();
    failing.set_attribute("fail_on", Value::list(Type::String, ["update".into()]));
    apply(&created, &failing).await;
    apply(&created, &Value::NULL).await;
    let import = ImportRequest { type_name: type_name(), id: "missing".into() };
    provider.call(Method::Import, import.encode_to_vec().into()).await.unwrap();

    let calls = journal.take_calls();
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| (call.operation, call.id.as_str(), call.succeeded))),
        [
            (Operation::Create, "resource-1", true),
            (Operation::Update, "resource-1", false),
            (Operation::Delete, "resource-1", true),
            (Operation::Import, "missing", false),
        ]
    );
    assert!(calls[0].before.is_null() && calls[0].after.has_same_content(&calls[2].before));
    assert!(journal.take_calls().is_empty());
}
