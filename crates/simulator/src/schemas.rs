//! A provider's schemas: fetched once, kept on disk, and served without the types that are not in use.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use prost::Message;
use tfprobe_model::schema::BlockSchema;
use tfprobe_model::{Type, Value};
use tfprobe_plugin::messages::{DynamicValue, IdentitySchemaMessage, IdentitySchemasResponse};
use tfprobe_plugin::{Bytes, CallError, Protocol, RawMessage, Refusal, WireSchemas, lock};

const FILE_NAME: &str = "schemas-1.pb";
/// The fields of the answer to `GetSchema` that map the names of resources, data sources, ephemeral
/// resources and list resources to their schemas.
const TYPE_FIELDS: [u32; 4] = [2, 3, 8, 9];
const IDENTITY_FIELDS: [u32; 1] = [1];

/// A provider's two answers, as they came.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Fetched {
    #[prost(bytes = "bytes", tag = "1")]
    pub schemas: Bytes,
    /// The identity schemas, or `None` if the provider has no such call.
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub identities: Option<Bytes>,
    /// The protocol's version. It comes last, so a file that was cut short has none.
    #[prost(uint64, tag = "3")]
    pub protocol: u64,
}

impl Fetched {
    /// Writes the schemas to the cache. The cache only saves time, so a failure to write it is
    /// ignored.
    pub fn save(&self, folder: &Path) {
        static WRITTEN: AtomicU64 = AtomicU64::new(0);
        let count = WRITTEN.fetch_add(1, Ordering::Relaxed);
        let partial = folder.join(format!("{FILE_NAME}.{}.{count}", std::process::id()));
        let saved = fs::create_dir_all(folder)
            .and_then(|()| fs::write(&partial, self.encode_to_vec()))
            .and_then(|()| fs::rename(&partial, folder.join(FILE_NAME)));
        if saved.is_err() {
            let _ = fs::remove_file(partial);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

/// The schema of one type.
pub struct TypeSchema {
    pub name: String,
    pub block: BlockSchema,
    pub ty: Type,
}

impl TypeSchema {
    pub fn new(name: &str, block: BlockSchema) -> Self {
        Self { name: name.to_owned(), ty: block.implied_type(), block }
    }

    pub fn decode(&self, message: &Option<DynamicValue>) -> Result<Value, Refusal> {
        Ok(DynamicValue::read(message.as_ref(), &self.ty)?)
    }

    pub fn encode(&self, value: &Value) -> Result<Option<DynamicValue>, Refusal> {
        Ok(Some(DynamicValue::of(value, &self.ty)?))
    }
}

pub struct Schemas {
    pub protocol: Protocol,
    pub wire: WireSchemas,
    fetched: Fetched,
    identities: BTreeMap<String, IdentitySchemaMessage>,
    decoded: Mutex<BTreeMap<(Mode, String), Arc<TypeSchema>>>,
    /// The types whose schemas engines are given. `None` stands for all.
    kept: Mutex<Option<BTreeSet<String>>>,
}

impl Schemas {
    pub fn load(folder: &Path) -> Option<Self> {
        Self::new(Fetched::decode(Bytes::from(fs::read(folder.join(FILE_NAME)).ok()?)).ok()?).ok()
    }

    pub fn new(fetched: Fetched) -> Result<Self, Refusal> {
        let protocol = Protocol::from_number(fetched.protocol)
            .ok_or_else(|| Refusal::InvalidSchema("the provider".into()))?;
        let wire = WireSchemas::parse(protocol, fetched.schemas.clone())?;
        let identities = fetched.identities.clone().unwrap_or_default();
        let identities = IdentitySchemasResponse::decode(identities)?.identity_schemas;
        let (decoded, kept) = Default::default();
        Ok(Self { protocol, wire, fetched, identities, decoded, kept })
    }

    /// Returns the size of the schemas, which tells two builds apart when their versions are not
    /// known.
    pub fn size(&self) -> usize {
        self.fetched.schemas.len()
    }

    pub fn is_needed_by_each_process(&self) -> bool {
        !self
            .wire
            .response
            .capabilities
            .as_ref()
            .is_some_and(|capabilities| capabilities.get_provider_schema_optional)
    }

    pub fn of(&self, mode: Mode, name: &str) -> Result<Arc<TypeSchema>, Refusal> {
        let key = (mode, name.to_owned());
        if let Some(known) = lock(&self.decoded).get(&key) {
            return Ok(known.clone());
        }
        let block = match mode {
            Mode::Managed => self.wire.resource(name),
            Mode::Data => self.wire.data_source(name),
            Mode::Ephemeral => self.wire.ephemeral_resource(name),
        }?
        .block;
        let schema = Arc::new(TypeSchema::new(name, block));
        lock(&self.decoded).insert(key, schema.clone());
        Ok(schema)
    }

    pub fn identity(&self, type_name: &str) -> Option<&IdentitySchemaMessage> {
        self.identities.get(type_name)
    }

    pub fn keep(&self, types: impl IntoIterator<Item = String>) {
        lock(&self.kept).get_or_insert_default().extend(types);
    }

    pub fn served_schemas(&self) -> Result<Bytes, CallError> {
        self.pruned(&self.fetched.schemas, &TYPE_FIELDS)
    }

    pub fn served_identities(&self) -> Result<Bytes, CallError> {
        let all = self.fetched.identities.as_ref().ok_or_else(CallError::unimplemented)?;
        self.pruned(all, &IDENTITY_FIELDS)
    }

    fn pruned(&self, answer: &Bytes, fields: &[u32]) -> Result<Bytes, CallError> {
        let Some(kept) = &*lock(&self.kept) else { return Ok(answer.clone()) };
        let mut message = RawMessage::parse(answer.clone())?;
        message.retain_entries(fields, |name| kept.contains(name));
        Ok(message.to_bytes())
    }
}
