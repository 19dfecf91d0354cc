//! The record of the calls that the engine really made.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures::future::BoxFuture;
use prost::Message;
use tfprobe_model::{Type, Value};

use crate::messages::{
    ApplyResponse, ChangeMessage, ConfigRequest, DiagnosticMessage, DynamicValue, ImportRequest,
    ImportResponse, ReadRequest, ReadResponse, StateResponse,
};
use crate::{
    Bytes, CallResult, Endpoint, HttpRequest, Method, Protocol, StreamResult, WireSchemas, lock,
};

/// The kind of work that a call asked for.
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
}

/// The calls to one provider that read or write an object, over all of its connections.
pub struct Journal {
    protocol: Protocol,
    /// The provider's last answer to `GetSchema`, which an engine asks for before anything else.
    schemas: Mutex<Bytes>,
    exchanges: Mutex<Vec<Exchange>>,
}

/// A call as it travelled. It is decoded only if somebody asks for it.
struct Exchange {
    method: Method,
    request: Bytes,
    response: Option<Bytes>,
    started: SystemTime,
    finished: SystemTime,
}

/// The parts of a call's messages that can be read without a schema.
struct Contents {
    operation: Operation,
    type_name: String,
    imported_id: Option<String>,
    before: Option<DynamicValue>,
    after: Option<DynamicValue>,
    diagnostics: Vec<DiagnosticMessage>,
}

impl Exchange {
    fn contents(&self) -> Result<Contents, prost::DecodeError> {
        let (request, response) = (self.request.clone(), self.response.clone().unwrap_or_default());
        let mut imported_id = None;
        let (operation, type_name, before, after, diagnostics) = match self.method {
            Method::Apply => {
                let (asked, told) =
                    (ChangeMessage::decode(request)?, ApplyResponse::decode(response)?);
                let is_null = |state: &Option<DynamicValue>| DynamicValue::is_null(state.as_ref());
                let operation = match (is_null(&asked.prior_state), is_null(&asked.next_state)) {
                    (_, true) => Operation::Delete,
                    (true, false) => Operation::Create,
                    (false, false) => Operation::Update,
                };
                (operation, asked.type_name, asked.prior_state, told.new_state, told.diagnostics)
            }
            Method::Import => {
                let (asked, told) =
                    (ImportRequest::decode(request)?, ImportResponse::decode(response)?);
                let object = told
                    .imported_resources
                    .into_iter()
                    .find(|imported| imported.type_name == asked.type_name);
                imported_id = Some(asked.id);
                (
                    Operation::Import,
                    asked.type_name,
                    None,
                    object.and_then(|imported| imported.state),
                    told.diagnostics,
                )
            }
            Method::ReadDataSource => {
                let (asked, told) =
                    (ConfigRequest::decode(request)?, StateResponse::decode(response)?);
                (Operation::Read, asked.type_name, None, told.state, told.diagnostics)
            }
            _ => {
                let (asked, told) =
                    (ReadRequest::decode(request)?, ReadResponse::decode(response)?);
                (
                    Operation::Read,
                    asked.type_name,
                    asked.current_state,
                    told.new_state,
                    told.diagnostics,
                )
            }
        };
        Ok(Contents { operation, type_name, imported_id, before, after, diagnostics })
    }
}

impl Journal {
    /// Creates an empty journal, for a provider that speaks this protocol.
    pub fn new(protocol: Protocol) -> Arc<Self> {
        Arc::new(Self { protocol, schemas: Mutex::default(), exchanges: Mutex::default() })
    }

    /// Wraps an endpoint, so that its calls enter this journal.
    pub fn watch(self: &Arc<Self>, endpoint: impl Endpoint) -> Arc<dyn Endpoint> {
        Arc::new(Journalled { endpoint, journal: self.clone() })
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
            // An engine fails the whole command on a message that does not decode.
            let contents = exchange.contents().ok()?;
            let Contents { operation, type_name, .. } = contents;
            let is_data_source = exchange.method == Method::ReadDataSource;
            let ty = types.entry((is_data_source, type_name.clone())).or_insert_with(|| {
                let schema_of =
                    if is_data_source { WireSchemas::data_source } else { WireSchemas::resource };
                Some(schema_of(schemas.as_ref()?, &type_name).ok()?.block.implied_type())
            });
            let [before, after] = [contents.before, contents.after].map(|state| {
                ty.as_ref()
                    .and_then(|ty| DynamicValue::read(state.as_ref(), ty).ok())
                    .unwrap_or_default()
            });
            let id = [&before, &after].into_iter().find_map(|state| state.get("id")?.as_str());
            Some(Call {
                operation,
                type_name,
                is_data_source,
                id: id.map(str::to_owned).or(contents.imported_id).unwrap_or_default(),
                before,
                after,
                started: exchange.started,
                finished: exchange.finished,
                succeeded: exchange.response.is_some()
                    && !contents.diagnostics.iter().any(DiagnosticMessage::is_error),
            })
        });
        calls.collect()
    }
}

struct Journalled<E> {
    endpoint: E,
    journal: Arc<Journal>,
}

impl<E: Endpoint> Endpoint for Journalled<E> {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            let started = SystemTime::now();
            let answer = self.endpoint.call(method, request.clone()).await;
            let (finished, response) = (SystemTime::now(), answer.as_ref().ok().cloned());
            match method {
                Method::GetSchema => *lock(&self.journal.schemas) = response.unwrap_or_default(),
                Method::Read | Method::Apply | Method::Import | Method::ReadDataSource => {
                    let exchange = Exchange { method, request, response, started, finished };
                    lock(&self.journal.exchanges).push(exchange);
                }
                _ => {}
            }
            answer
        })
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        self.endpoint.pass_on(request)
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.endpoint.close()
    }
}
