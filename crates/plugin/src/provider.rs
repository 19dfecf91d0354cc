//! What an engine can ask of a provider, whatever the version of the protocol.

use tfprobe_model::schema::ProviderSchema;
use tfprobe_model::{AttributePath, Value};

use crate::codec::CodecError;

/// A provider. Each value that it is given has the type that the schema implies, and each value
/// that it returns has to fit that type; a null or an unknown fits any.
pub trait Provider: Send + Sync + 'static {
    fn schema(&self) -> &ProviderSchema;

    fn validate_provider(&self, config: Value) -> impl Reply<()>;

    fn configure(&self, config: Value) -> impl Reply<()>;

    fn validate_resource(&self, type_name: &str, config: Value) -> impl Reply<()>;

    /// Reads the JSON that a state file holds, which was written under that schema version.
    fn upgrade_state(&self, type_name: &str, version: u64, json: &[u8]) -> impl Reply<Value>;

    /// Refreshes an object. A null state says that it is gone.
    fn read(&self, type_name: &str, current: ResourceObject) -> impl Reply<ResourceObject>;

    fn plan(&self, type_name: &str, change: ChangeRequest) -> impl Reply<PlannedObject>;

    /// Applies a change. A create that returns both a state and an error leaves a tainted object.
    fn apply(&self, type_name: &str, change: ChangeRequest) -> impl Reply<ResourceObject>;

    fn import(&self, type_name: &str, id: &str) -> impl Reply<Option<ResourceObject>>;

    /// Whether a `moved` block may bring the provider an object of another type.
    fn accepts_moves(&self) -> bool {
        false
    }

    /// Makes an object of this type out of the state of another. This is called only if the
    /// provider accepts moves.
    fn move_state(&self, type_name: &str, _source: MoveRequest) -> impl Reply<ResourceObject> {
        std::future::ready(Err(Refusal::UnknownType(type_name.to_owned())))
    }

    fn validate_data_source(&self, type_name: &str, config: Value) -> impl Reply<()>;

    fn read_data_source(&self, type_name: &str, config: Value) -> impl Reply<Value>;

    /// Ends the calls that are in flight, because the engine was interrupted.
    fn stop(&self);
}

/// The future that an `async fn` which answers a call returns.
pub trait Reply<T>: Future<Output = Result<Answer<T>, Refusal>> + Send {}

impl<T, F: Future<Output = Result<Answer<T>, Refusal>> + Send> Reply<T> for F {}

/// A call that could not be understood. A failure of what it asked for is a [`Diagnostic`].
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("no resource type {0}")]
    UnknownType(String),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error(transparent)]
    Message(#[from] prost::DecodeError),
    #[error("the schema of {0} is not valid")]
    InvalidSchema(String),
}

#[derive(Debug, Default)]
pub struct Answer<T> {
    pub value: T,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Answer<T> {
    pub fn new(value: T, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { value, diagnostics: Vec::from_iter(diagnostics) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// One object of a resource type.
#[derive(Clone, Debug, Default)]
pub struct ResourceObject {
    pub state: Value,
    /// Bytes that the engine stores beside the state, and never shows.
    pub private: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct ChangeRequest {
    /// The state before the change, which is null for a create.
    pub prior: Value,
    /// The state that the engine proposes to a plan, or that was planned for an apply. It is null
    /// for a delete.
    pub next: Value,
    pub config: Value,
    pub private: Vec<u8>,
}

/// The object that a `moved` block takes from another type, as the state file has it.
#[derive(Clone, Debug, Default)]
pub struct MoveRequest {
    pub provider: String,
    pub type_name: String,
    pub schema_version: u64,
    pub json: Vec<u8>,
    pub private: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct PlannedObject {
    pub object: ResourceObject,
    /// The attributes whose change cannot be made in place.
    pub requires_replace: Vec<AttributePath>,
}
