//! The calls that read or write an object, as far as they can be understood without a schema.

use prost::Message;

use crate::messages::{
    ApplyResponse, ChangeMessage, ConfigRequest, DiagnosticMessage, DynamicValue, ImportRequest,
    ImportResponse, ReadRequest, ReadResponse, StateResponse,
};
use crate::{Bytes, Method};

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

pub(crate) struct Request {
    method: Method,
    pub operation: Operation,
    pub type_name: String,
    pub imported_id: Option<String>,
    /// The object's state before the call.
    pub before: Option<DynamicValue>,
    /// The planned state of a write, or the arguments of a data source.
    pub wanted: Option<DynamicValue>,
    private: Vec<u8>,
}

pub(crate) struct Response {
    pub after: Option<DynamicValue>,
    pub private: Vec<u8>,
    pub has_error: bool,
}

impl Request {
    /// Returns `None` for a call that is about no object, and for a message that does not decode.
    /// An engine fails the whole command on such a message.
    pub fn decode(method: Method, bytes: Bytes) -> Option<Self> {
        let about = |operation, type_name| Self {
            method,
            operation,
            type_name,
            imported_id: None,
            before: None,
            wanted: None,
            private: Vec::new(),
        };
        Some(match method {
            Method::Apply => {
                let ChangeMessage { type_name, prior_state, next_state, private, .. } =
                    Message::decode(bytes).ok()?;
                let operation = if DynamicValue::is_null(next_state.as_ref()) {
                    Operation::Delete
                } else if DynamicValue::is_null(prior_state.as_ref()) {
                    Operation::Create
                } else {
                    Operation::Update
                };
                Self {
                    before: prior_state,
                    wanted: next_state,
                    private,
                    ..about(operation, type_name)
                }
            }
            Method::Import => {
                let ImportRequest { type_name, id } = Message::decode(bytes).ok()?;
                Self { imported_id: Some(id), ..about(Operation::Import, type_name) }
            }
            Method::ReadDataSource => {
                let ConfigRequest { type_name, config } = Message::decode(bytes).ok()?;
                Self { wanted: config, ..about(Operation::Read, type_name) }
            }
            Method::Read => {
                let ReadRequest { type_name, current_state, private } =
                    Message::decode(bytes).ok()?;
                Self { before: current_state, private, ..about(Operation::Read, type_name) }
            }
            _ => return None,
        })
    }

    pub fn is_data_source(&self) -> bool {
        self.method == Method::ReadDataSource
    }

    pub fn decode_response(&self, bytes: Bytes) -> Option<Response> {
        let (after, private, diagnostics) = match self.method {
            Method::Apply => {
                let told = ApplyResponse::decode(bytes).ok()?;
                (told.new_state, told.private, told.diagnostics)
            }
            Method::Import => {
                let told = ImportResponse::decode(bytes).ok()?;
                let mut imported = told.imported_resources.into_iter();
                let object = imported.find(|object| object.type_name == self.type_name);
                (object.and_then(|object| object.state), Vec::new(), told.diagnostics)
            }
            Method::ReadDataSource => {
                let told = StateResponse::decode(bytes).ok()?;
                (told.state, Vec::new(), told.diagnostics)
            }
            _ => {
                let told = ReadResponse::decode(bytes).ok()?;
                (told.new_state, told.private, told.diagnostics)
            }
        };
        let has_error = diagnostics.iter().any(DiagnosticMessage::is_error);
        Some(Response { after, private, has_error })
    }

    pub fn succeeded(&self, response: &Bytes) -> bool {
        self.decode_response(response.clone()).is_some_and(|response| !response.has_error)
    }

    /// The answer of a provider that has failed and has left the object as it was.
    pub fn refusal(&self, error: DiagnosticMessage) -> Bytes {
        let unchanged = self.before.clone().unwrap_or_else(DynamicValue::null);
        self.response(Some(unchanged), self.private.clone(), error)
    }

    /// An answer that holds nothing but this error.
    pub fn only(&self, error: DiagnosticMessage) -> Bytes {
        self.response(None, Vec::new(), error)
    }

    fn response(
        &self,
        state: Option<DynamicValue>,
        private: Vec<u8>,
        error: DiagnosticMessage,
    ) -> Bytes {
        let diagnostics = vec![error];
        Bytes::from(match self.method {
            Method::Apply => {
                ApplyResponse { new_state: state, private, diagnostics }.encode_to_vec()
            }
            Method::Import => ImportResponse { diagnostics, ..Default::default() }.encode_to_vec(),
            Method::ReadDataSource => StateResponse { state, diagnostics }.encode_to_vec(),
            _ => ReadResponse { new_state: state, diagnostics, private }.encode_to_vec(),
        })
    }
}
