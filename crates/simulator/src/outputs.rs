//! A provider of tfprobe's own for the data sources that read another root's outputs. The engine's
//! built-in one cannot be simulated, and the real `tfe` is then not needed.

use std::sync::Arc;

use tfprobe_model::schema::{AttributeSchema, BlockSchema, Presence, ProviderSchema, Schema};
use tfprobe_model::{AttributePath, Type, Value};
use tfprobe_plugin::{Answer, ChangeRequest, PlannedObject, Provider, Refusal, ResourceObject};

use crate::cloud::{Cloud, Phase};
use crate::draft::{Draft, Subject};
use crate::profile::Placement;
use crate::upstream::Publication;
use crate::values::{digest, fingerprint, key, with_part};

pub const REMOTE_STATE: &str = "terraform_remote_state";
pub const TFE_OUTPUTS: &str = "tfe_outputs";
/// The attributes that hold the outputs.
const RESULTS: [&str; 3] = ["outputs", "values", "nonsensitive_values"];

pub struct OutputsProvider {
    cloud: Arc<Cloud>,
    schema: ProviderSchema,
}

fn schema(arguments: &[(&str, Type)], results: &[&str]) -> Schema {
    let arguments = arguments.iter().map(|(name, ty)| {
        ((*name).to_owned(), AttributeSchema::new(ty.clone(), Presence::Optional))
    });
    let result = |name: &&str| {
        let ty = if *name == "id" { Type::String } else { Type::Dynamic };
        let attribute = AttributeSchema {
            sensitive: *name == "values",
            ..AttributeSchema::new(ty, Presence::Computed)
        };
        ((*name).to_owned(), attribute)
    };
    let attributes = arguments.chain(results.iter().map(result)).collect();
    Schema { version: 0, block: BlockSchema { attributes, ..BlockSchema::default() } }
}

impl OutputsProvider {
    pub fn new(cloud: Arc<Cloud>) -> Self {
        let text = |name| (name, Type::String);
        let of_a_backend = [
            text("backend"),
            text("workspace"),
            ("config", Type::Dynamic),
            ("defaults", Type::Dynamic),
        ];
        let data_sources = [
            (REMOTE_STATE.to_owned(), schema(&of_a_backend, &["id", "outputs"])),
            (
                TFE_OUTPUTS.to_owned(),
                schema(
                    &[text("organization"), text("workspace")],
                    &["id", "values", "nonsensitive_values"],
                ),
            ),
        ];
        let provider = schema(
            &[
                text("hostname"),
                text("organization"),
                text("token"),
                ("ssl_skip_verify", Type::Bool),
            ],
            &[],
        );
        Self {
            cloud,
            schema: ProviderSchema {
                provider,
                data_sources: data_sources.into(),
                ..ProviderSchema::default()
            },
        }
    }

    /// Returns the outputs that a reader gets from this root. Where the reader's state has stored an
    /// output that the change leaves alone, the stored value is used.
    fn outputs_of(&self, root: &Publication, config: &Value, stored: Option<&Value>) -> Value {
        let published = &root.side(self.cloud.phase()).values;
        let mut outputs =
            config.get("defaults").and_then(Value::entries).cloned().unwrap_or_default();
        match stored.and_then(|stored| RESULTS.iter().find_map(|name| stored.get(name)?.entries()))
        {
            None => outputs.extend(published.clone()),
            Some(stored) => {
                outputs.extend(stored.clone());
                for name in root
                    .changes
                    .keys()
                    .filter(|name| self.cloud.phase() == Phase::NewSide && root.differs(name))
                {
                    outputs.remove(name);
                    outputs.extend(published.get(name).map(|value| (name.clone(), value.clone())));
                }
            }
        }
        Value::object(outputs)
    }

    fn look_up(&self, type_name: &str, config: &Value) -> Result<Value, Refusal> {
        let unknown_type = || Refusal::UnknownType(type_name.to_owned());
        let schema = &self.schema.data_sources.get(type_name).ok_or_else(unknown_type)?.block;
        let seed = digest(&[type_name, &fingerprint(config)]);
        let with_results = |result: &dyn Fn(&str) -> Value| {
            let named = with_part(config, &[key("id")], &seed[..16].into());
            RESULTS
                .iter()
                .fold(named, |object, name| with_part(&object, &[key(name)], &result(name)))
        };
        let stored =
            self.cloud.stored_read(type_name, schema, config, &seed, &Placement::default());
        if let Some(root) =
            self.cloud.upstream.as_ref().and_then(|upstream| (upstream.find)(type_name, config))
        {
            let outputs = self.outputs_of(&root, config, stored.as_ref());
            let state = with_results(&|_| outputs.clone());
            let is_used = |path: &&AttributePath| {
                stored.is_none() || root.changes.keys().any(|name| path.0[0] == key(name))
            };
            let below = |result| {
                root.made_up()
                    .filter(is_used)
                    .map(move |path| AttributePath([&[key(result)], &path.0[..]].concat()))
            };
            self.cloud.set_invented_paths(
                true,
                type_name,
                &state,
                RESULTS.into_iter().flat_map(below),
            );
            return Ok(state);
        }
        if let Some(stored) = stored {
            return Ok(with_results(&|name| stored.get(name).cloned().unwrap_or_default()));
        }
        let subject = Subject {
            is_data_source: true,
            type_name,
            schema,
            placement: &Placement::default(),
            defaults: self.cloud.defaults(true, type_name),
            shape: self.cloud.shape_of(true, type_name),
            seed: seed.clone(),
            prior: Value::MISSING,
        };
        let (state, invented) = Draft::new(subject, &with_results(&|_| Value::UNKNOWN)).finish();
        self.cloud.set_invented_paths(true, type_name, &state, invented.paths);
        self.cloud.add_supplied_paths(true, type_name, (config, &state), invented.mocked);
        self.cloud.ledger().add_all(invented.entries);
        Ok(state)
    }
}

fn no_such_resource<T>(type_name: &str) -> Result<Answer<T>, Refusal> {
    Err(Refusal::UnknownType(type_name.to_owned()))
}

impl Provider for OutputsProvider {
    fn schema(&self) -> &ProviderSchema {
        &self.schema
    }

    async fn validate_provider(&self, _: Value) -> Result<Answer<()>, Refusal> {
        Ok(Answer::default())
    }

    async fn configure(&self, _: Value) -> Result<Answer<()>, Refusal> {
        Ok(Answer::default())
    }

    async fn validate_data_source(&self, _: &str, _: Value) -> Result<Answer<()>, Refusal> {
        Ok(Answer::default())
    }

    async fn read_data_source(
        &self,
        type_name: &str,
        config: Value,
    ) -> Result<Answer<Value>, Refusal> {
        Ok(Answer::new(self.look_up(type_name, &config)?, None))
    }

    async fn validate_resource(&self, type_name: &str, _: Value) -> Result<Answer<()>, Refusal> {
        no_such_resource(type_name)
    }

    async fn upgrade_state(
        &self,
        type_name: &str,
        _: u64,
        _: &[u8],
    ) -> Result<Answer<Value>, Refusal> {
        no_such_resource(type_name)
    }

    async fn read(
        &self,
        type_name: &str,
        _: ResourceObject,
    ) -> Result<Answer<ResourceObject>, Refusal> {
        no_such_resource(type_name)
    }

    async fn plan(
        &self,
        type_name: &str,
        _: ChangeRequest,
    ) -> Result<Answer<PlannedObject>, Refusal> {
        no_such_resource(type_name)
    }

    async fn apply(
        &self,
        type_name: &str,
        _: ChangeRequest,
    ) -> Result<Answer<ResourceObject>, Refusal> {
        no_such_resource(type_name)
    }

    async fn import(
        &self,
        type_name: &str,
        _: &str,
    ) -> Result<Answer<Option<ResourceObject>>, Refusal> {
        no_such_resource(type_name)
    }

    fn stop(&self) {}
}
