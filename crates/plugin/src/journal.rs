//! The record of the calls that the engine really made.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures::future::BoxFuture;
use tfprobe_model::{Type, Value};

use crate::exchange::Request;
use crate::messages::DynamicValue;
use crate::{
    Bytes, CallResult, CreatedObject, Endpoint, HttpRequest, IncomingCall, Injection, Method,
    Operation, Protocol, StreamResult, WireSchemas, lock,
};

/// One finished call. The protocol gives a provider no address, only the object's own values.
#[derive(Clone, Debug)]
pub struct Call {
    /// The kind of work that was asked for.
    pub operation: Operation,
    /// The resource or data source type.
    pub type_name: String,
    /// Whether the type is that of a data source.
    pub is_data_source: bool,
    /// The object's `id`, or empty if it has none. No two managed objects of one stub ever share
    /// one, but those of another provider may.
    pub id: String,
    /// The state that the provider was given. It is null if there was none, or if it does not fit
    /// the provider's schema.
    pub before: Value,
    /// The state that the provider returned. It is null in the same cases as `before`.
    pub after: Value,
    /// When the call arrived.
    pub started: SystemTime,
    /// When the call was answered.
    pub finished: SystemTime,
    /// Whether the answer was free of errors.
    pub succeeded: bool,
    /// The object that a create has made, which it can do even though it fails.
    pub created: Option<CreatedObject>,
}

impl Call {
    /// Whether the provider did what it was asked for.
    pub fn took_effect(&self) -> bool {
        self.succeeded || self.created.is_some()
    }
}

/// The calls to one provider that read or write an object, over all of its connections.
pub struct Journal {
    protocol: Protocol,
    /// The provider's last answer to `GetSchema`, which an engine asks for before anything else.
    schemas: Mutex<Bytes>,
    exchanges: Mutex<Vec<Exchange>>,
    injection: Mutex<Option<Arc<Injection>>>,
}

/// A call as it travelled. It is decoded only if somebody asks for it.
struct Exchange {
    method: Method,
    request: Bytes,
    response: Option<Bytes>,
    /// The request that configured the provider on this connection.
    configuration: Bytes,
    started: SystemTime,
    finished: SystemTime,
}

fn type_of(schemas: Option<&WireSchemas>, request: &Request) -> Option<Type> {
    let schema_of =
        if request.is_data_source() { WireSchemas::data_source } else { WireSchemas::resource };
    Some(schema_of(schemas?, &request.type_name).ok()?.block.implied_type())
}

/// Returns null for a state that does not fit its schema.
fn decoded(state: Option<&DynamicValue>, ty: Option<&Type>) -> Value {
    ty.and_then(|ty| DynamicValue::read(state, ty).ok()).unwrap_or_default()
}

impl Journal {
    /// Creates an empty journal, for a provider that speaks this protocol.
    pub fn new(protocol: Protocol) -> Arc<Self> {
        let (schemas, exchanges, injection) = Default::default();
        Arc::new(Self { protocol, schemas, exchanges, injection })
    }

    /// Wraps an endpoint, so that its calls enter this journal.
    pub fn watch(self: &Arc<Self>, endpoint: impl Endpoint) -> Arc<dyn Endpoint> {
        Arc::new(Journalled { endpoint, journal: self.clone(), configuration: Mutex::default() })
    }

    /// Subjects the calls of every watched endpoint to these faults, or to none.
    pub fn inject(&self, injection: Option<Arc<Injection>>) {
        *lock(&self.injection) = injection;
    }

    /// Returns the schemas that the provider last gave to an engine, which are empty if no engine
    /// has asked yet.
    pub fn schemas(&self) -> Option<WireSchemas> {
        WireSchemas::parse(self.protocol, lock(&self.schemas).clone()).ok()
    }

    /// Empties the journal.
    pub fn clear(&self) {
        lock(&self.exchanges).clear();
    }

    /// Empties the journal, returning the calls finished since it was last emptied.
    pub fn take_calls(&self) -> Vec<Call> {
        let exchanges = std::mem::take(&mut *lock(&self.exchanges));
        let schemas = if exchanges.is_empty() { None } else { self.schemas() };
        let mut types = BTreeMap::<(bool, String), Option<Type>>::new();
        let calls = exchanges.into_iter().filter_map(|exchange| {
            let request = Request::decode(exchange.method, exchange.request)?;
            let was_answered = exchange.response.is_some();
            let response = request.decode_response(exchange.response.unwrap_or_default())?;
            let is_data_source = request.is_data_source();
            let ty = types
                .entry((is_data_source, request.type_name.clone()))
                .or_insert_with(|| type_of(schemas.as_ref(), &request));
            let before = decoded(request.before.as_ref(), ty.as_ref());
            let after = decoded(response.after.as_ref(), ty.as_ref());
            let id = [&before, &after].into_iter().find_map(|state| state.get("id")?.as_str());
            let created = match response.after {
                Some(state) if request.operation == Operation::Create && !after.is_null() => {
                    Some(CreatedObject {
                        configuration: exchange.configuration,
                        type_name: request.type_name.clone(),
                        state,
                        private: response.private,
                    })
                }
                _ => None,
            };
            Some(Call {
                operation: request.operation,
                type_name: request.type_name,
                is_data_source,
                id: id.map(str::to_owned).or(request.imported_id).unwrap_or_default(),
                before,
                after,
                started: exchange.started,
                finished: exchange.finished,
                succeeded: was_answered && !response.has_error,
                created,
            })
        });
        calls.collect()
    }
}

struct Journalled<E> {
    endpoint: E,
    journal: Arc<Journal>,
    configuration: Mutex<Bytes>,
}

impl<E: Endpoint> Journalled<E> {
    async fn recorded(&self, method: Method, request: Bytes) -> CallResult {
        let started = SystemTime::now();
        let answer = self.endpoint.call(method, request.clone()).await;
        let finished = SystemTime::now();
        let response = answer.as_ref().ok().cloned();
        match method {
            Method::GetSchema => *lock(&self.journal.schemas) = response.unwrap_or_default(),
            Method::Configure => *lock(&self.configuration) = request,
            Method::Read | Method::Apply | Method::Import | Method::ReadDataSource => {
                let configuration = lock(&self.configuration).clone();
                let exchange =
                    Exchange { method, request, response, configuration, started, finished };
                lock(&self.journal.exchanges).push(exchange);
            }
            _ => {}
        }
        answer
    }

    fn claim(&self, injection: &Injection, request: &Request) -> Option<usize> {
        let object = || {
            let is_new = request.operation == Operation::Create || request.is_data_source();
            let state = if is_new { &request.wanted } else { &request.before };
            decoded(state.as_ref(), type_of(self.journal.schemas().as_ref(), request).as_ref())
        };
        injection.claim(&IncomingCall {
            operation: request.operation,
            type_name: &request.type_name,
            is_data_source: request.is_data_source(),
            object: &object,
        })
    }
}

impl<E: Endpoint> Endpoint for Journalled<E> {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        let pass_on = self.recorded(method, request.clone());
        let Some(injection) = lock(&self.journal.injection).clone() else {
            return Box::pin(pass_on);
        };
        injection.note(method);
        let Some(request) = Request::decode(method, request) else { return Box::pin(pass_on) };
        let claimed = self.claim(&injection, &request);
        Box::pin(async move { injection.answer(claimed, &request, pass_on).await })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        self.endpoint.pass_on(request)
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.endpoint.close()
    }
}
