//! The protocol's messages, with only the fields that tfprobe reads or writes. Calls whose messages
//! have the same numbering share one type, and so do the two versions, except for an attribute's
//! schema. To change a message that is passed on, use [`crate::RawMessage`], which loses nothing.

use std::collections::BTreeMap;

use bytes::Bytes;
use tfprobe_model::{AttributePath, PathStep, Type, Value};

use crate::codec::{CodecError, json, msgpack};

#[derive(Clone, PartialEq, prost::Message)]
pub struct DynamicValue {
    #[prost(bytes, tag = "1")]
    pub msgpack: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub json: Vec<u8>,
}

const MSGPACK_NIL: u8 = 0xc0;

impl DynamicValue {
    /// The null of any type.
    pub fn null() -> Self {
        Self { msgpack: vec![MSGPACK_NIL], json: Vec::new() }
    }

    /// Encodes a value as MessagePack, which is the only form that every engine accepts in every
    /// answer.
    pub fn of(value: &Value, ty: &Type) -> Result<Self, CodecError> {
        Ok(Self { msgpack: msgpack::encode(value, ty)?, json: Vec::new() })
    }

    /// Decodes a value. One that is left out is null.
    pub fn read(message: Option<&Self>, ty: &Type) -> Result<Value, CodecError> {
        match message {
            Some(message) if !message.msgpack.is_empty() => msgpack::decode(&message.msgpack, ty),
            Some(message) if !message.json.is_empty() => json::decode(&message.json, ty),
            _ => Ok(Value::null(ty.clone())),
        }
    }

    /// Whether the whole value is null, which needs no type to tell.
    pub fn is_null(message: Option<&Self>) -> bool {
        message.is_none_or(|message| match message.msgpack[..] {
            [] => matches!(message.json.trim_ascii(), b"" | b"null"),
            [only] => only == MSGPACK_NIL,
            _ => false,
        })
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct DiagnosticMessage {
    #[prost(int32, tag = "1")]
    pub severity: i32,
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "3")]
    pub detail: String,
    #[prost(message, optional, tag = "4")]
    pub attribute: Option<PathMessage>,
}

impl DiagnosticMessage {
    pub const ERROR: i32 = 1;
    pub const WARNING: i32 = 2;

    pub fn is_error(&self) -> bool {
        self.severity == Self::ERROR
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct PathMessage {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<PathStepMessage>,
}

impl PathMessage {
    pub fn to_path(&self) -> AttributePath {
        let steps = self.steps.iter().filter_map(|step| {
            Some(match step.selector.as_ref()? {
                Selector::Attribute(key) | Selector::MapKey(key) => PathStep::Key(key.clone()),
                Selector::Index(index) => PathStep::Index(*index as usize),
            })
        });
        AttributePath(steps.collect())
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct PathStepMessage {
    #[prost(oneof = "Selector", tags = "1, 2, 3")]
    pub selector: Option<Selector>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
pub enum Selector {
    #[prost(string, tag = "1")]
    Attribute(String),
    #[prost(string, tag = "2")]
    MapKey(String),
    #[prost(uint64, tag = "3")]
    Index(u64),
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct RawState {
    #[prost(bytes, tag = "1")]
    pub json: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct SchemaMessage {
    #[prost(uint64, tag = "1")]
    pub version: u64,
    #[prost(message, optional, tag = "2")]
    pub block: Option<BlockMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct BlockMessage {
    /// Each attribute is an [`AttributeMessage`], followed by the fields that differ between the
    /// versions.
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub attributes: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub block_types: Vec<NestedBlockMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct AttributeMessage {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes, tag = "2")]
    pub r#type: Vec<u8>,
    #[prost(bool, tag = "4")]
    pub required: bool,
    #[prost(bool, tag = "5")]
    pub optional: bool,
    #[prost(bool, tag = "6")]
    pub computed: bool,
    #[prost(bool, tag = "7")]
    pub sensitive: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct AttributeFieldsV5 {
    #[prost(bool, tag = "10")]
    pub write_only: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct AttributeFieldsV6 {
    #[prost(message, optional, tag = "10")]
    pub nested_type: Option<NestedTypeMessage>,
    #[prost(bool, tag = "11")]
    pub write_only: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct NestedBlockMessage {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub block: Option<BlockMessage>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
    #[prost(uint64, tag = "4")]
    pub min_items: u64,
    #[prost(uint64, tag = "5")]
    pub max_items: u64,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct NestedTypeMessage {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub attributes: Vec<Bytes>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
}

/// The answer to `GetSchema`. A cloud has thousands of types, so each stays the bytes of its
/// [`SchemaMessage`] until it is used.
#[derive(Clone, PartialEq, prost::Message)]
pub struct SchemaResponse {
    #[prost(bytes = "bytes", tag = "1")]
    pub provider: Bytes,
    #[prost(btree_map = "string, bytes", tag = "2")]
    pub resource_schemas: BTreeMap<String, Bytes>,
    #[prost(btree_map = "string, bytes", tag = "3")]
    pub data_source_schemas: BTreeMap<String, Bytes>,
    #[prost(message, optional, tag = "6")]
    pub capabilities: Option<ServerCapabilities>,
    #[prost(btree_map = "string, bytes", tag = "8")]
    pub ephemeral_resource_schemas: BTreeMap<String, Bytes>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ServerCapabilities {
    /// Whether a process serves calls even if it was never asked for its schema.
    #[prost(bool, tag = "2")]
    pub get_provider_schema_optional: bool,
    #[prost(bool, tag = "3")]
    pub move_resource_state: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ValidateProviderRequest {
    #[prost(message, optional, tag = "1")]
    pub config: Option<DynamicValue>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ValidateProviderResponse {
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ConfigureRequest {
    #[prost(message, optional, tag = "2")]
    pub config: Option<DynamicValue>,
}

/// One message of the stream that answers `InvokeAction`. An engine panics on one that is empty.
#[derive(Clone, PartialEq, prost::Message)]
pub struct InvokeActionEvent {
    #[prost(message, optional, tag = "2")]
    pub completed: Option<DiagnosticsResponse>,
}

/// A request that validates a resource or data source, or reads a data source.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ConfigRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub config: Option<DynamicValue>,
}

/// A [`ConfigRequest`] that validates a resource, and says what the engine supports.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ValidateResourceRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub config: Option<DynamicValue>,
    #[prost(message, optional, tag = "3")]
    pub capabilities: Option<ClientCapabilities>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ClientCapabilities {
    #[prost(bool, tag = "2")]
    pub write_only_attributes_allowed: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct DiagnosticsResponse {
    #[prost(message, repeated, tag = "1")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct UpgradeRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(uint64, tag = "2")]
    pub version: u64,
    #[prost(message, optional, tag = "3")]
    pub raw_state: Option<RawState>,
}

/// The answer to a state upgrade or to the read of a data source.
#[derive(Clone, PartialEq, prost::Message)]
pub struct StateResponse {
    #[prost(message, optional, tag = "1")]
    pub state: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ReadRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub current_state: Option<DynamicValue>,
    #[prost(bytes, tag = "3")]
    pub private: Vec<u8>,
}

/// The answer to a read or a move.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ReadResponse {
    #[prost(message, optional, tag = "1")]
    pub new_state: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<DiagnosticMessage>,
    #[prost(bytes, tag = "3")]
    pub private: Vec<u8>,
}

/// A request that plans a change (`next_state` is proposed) or applies one (`next_state` is
/// planned).
#[derive(Clone, PartialEq, prost::Message)]
pub struct ChangeMessage {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub prior_state: Option<DynamicValue>,
    #[prost(message, optional, tag = "3")]
    pub next_state: Option<DynamicValue>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<DynamicValue>,
    #[prost(bytes, tag = "5")]
    pub private: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct PlanResponse {
    #[prost(message, optional, tag = "1")]
    pub planned_state: Option<DynamicValue>,
    #[prost(message, repeated, tag = "2")]
    pub requires_replace: Vec<PathMessage>,
    #[prost(bytes, tag = "3")]
    pub planned_private: Vec<u8>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

/// The field that is added to a [`PlanResponse`] of a provider with the older SDK.
#[derive(Clone, PartialEq, prost::Message)]
pub struct LegacyPlanFields {
    /// If this is set, the engine tolerates a plan that differs from the configuration.
    #[prost(bool, tag = "5")]
    pub legacy_type_system: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ApplyResponse {
    #[prost(message, optional, tag = "1")]
    pub new_state: Option<DynamicValue>,
    #[prost(bytes, tag = "2")]
    pub private: Vec<u8>,
    #[prost(message, repeated, tag = "3")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ImportRequest {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(string, tag = "2")]
    pub id: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ImportedResource {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, optional, tag = "2")]
    pub state: Option<DynamicValue>,
    #[prost(bytes, tag = "3")]
    pub private: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct ImportResponse {
    #[prost(message, repeated, tag = "1")]
    pub imported_resources: Vec<ImportedResource>,
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<DiagnosticMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct MoveMessage {
    #[prost(string, tag = "1")]
    pub source_provider_address: String,
    #[prost(string, tag = "2")]
    pub source_type_name: String,
    #[prost(uint64, tag = "3")]
    pub source_schema_version: u64,
    #[prost(message, optional, tag = "4")]
    pub source_state: Option<RawState>,
    #[prost(string, tag = "5")]
    pub target_type_name: String,
    #[prost(bytes, tag = "6")]
    pub source_private: Vec<u8>,
}

/// The field that follows an [`ApplyResponse`] of the older plugin SDK.
#[derive(Clone, PartialEq, prost::Message)]
pub struct LegacyApplyFields {
    /// If this is set, the engine tolerates a result that differs from the plan.
    #[prost(bool, tag = "4")]
    pub legacy_type_system: bool,
}

/// The parts of an answer to `GetSchema` that can be read without decoding any schema.
#[derive(Clone, PartialEq, prost::Message)]
pub struct SchemaOutcome {
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<DiagnosticMessage>,
    #[prost(message, optional, tag = "6")]
    pub capabilities: Option<ServerCapabilities>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct OpenEphemeralResponse {
    #[prost(message, repeated, tag = "1")]
    pub diagnostics: Vec<DiagnosticMessage>,
    #[prost(message, optional, tag = "3")]
    pub result: Option<DynamicValue>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct IdentitySchemasResponse {
    #[prost(btree_map = "string, message", tag = "1")]
    pub identity_schemas: BTreeMap<String, IdentitySchemaMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct IdentitySchemaMessage {
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<IdentityAttributeMessage>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct IdentityAttributeMessage {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes, tag = "2")]
    pub r#type: Vec<u8>,
    #[prost(bool, tag = "3")]
    pub required_for_import: bool,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct IdentityData {
    #[prost(message, optional, tag = "1")]
    pub identity_data: Option<DynamicValue>,
}

/// The field that follows an [`ImportRequest`] which names the object by its identity.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ImportIdentityFields {
    #[prost(message, optional, tag = "4")]
    pub identity: Option<IdentityData>,
}
