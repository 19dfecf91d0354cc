//! Puts an engine's questions about one resource type to the real provider, with no engine.

use std::sync::Arc;

use prost::Message;
use tfprobe_model::schema::BlockSchema;
use tfprobe_model::{AttributePath, Value};
use tfprobe_plugin::messages::{
    ChangeMessage, ClientCapabilities, ConfigureRequest, DiagnosticMessage, DiagnosticsResponse,
    DynamicValue, PlanResponse, ValidateResourceRequest,
};
use tfprobe_plugin::{CallError, Method};

use crate::clues::without_set_members;
use crate::draft::Draft;
use crate::plan::{Outcome, forcing_paths, outcome};
use crate::process::Observed;
use crate::proposal::proposed;
use crate::schemas::{Mode, TypeSchema};
use crate::session::Session;
use crate::simulator::Simulator;
use crate::values::digest;

/// An error that a provider reported.
#[derive(Clone, Debug)]
pub struct ProviderError {
    /// The argument that the error is about, if the provider says. The path may end at a set that
    /// holds the argument.
    pub path: AttributePath,
    /// The error's first line.
    pub summary: String,
    /// The rest of the error's text.
    pub detail: String,
}

impl ProviderError {
    /// Returns the summary and the detail as one text, with `[*]` for each member of a set.
    pub fn text(&self) -> String {
        let text = format!("{}: {}", self.summary, self.detail);
        without_set_members(text.trim_end_matches([':', ' ']))
    }
}

/// An object as it would be stored.
#[derive(Clone)]
pub struct StoredObject {
    /// The object's attributes, of which the computed ones are invented.
    pub state: Value,
    private: Vec<u8>,
}

/// The change that the provider plans for an object.
pub struct PlannedChange {
    /// The planned action, which is never [`Outcome::Failed`].
    pub outcome: Outcome,
    /// The paths that force a replacement, if there is one.
    pub forced_by: Vec<AttributePath>,
    /// The object once the change has been made, or as planned if the configuration has unknowns.
    pub object: StoredObject,
    /// Whether the provider called its API, whose real answer might have changed the plan.
    pub asked_api: bool,
}

/// The provider's answer, or its errors. The outer error is a failure of the call itself.
pub type Examined<T> = Result<Result<T, Vec<ProviderError>>, CallError>;

/// One resource type of a provider that is configured as for a simulation.
pub struct Examiner {
    session: Arc<Session>,
    schema: Arc<TypeSchema>,
}

fn errors_in(diagnostics: Vec<DiagnosticMessage>) -> Result<(), Vec<ProviderError>> {
    let errors = diagnostics.into_iter().filter(DiagnosticMessage::is_error);
    let all = Vec::from_iter(errors.map(|error| ProviderError {
        path: error.attribute.map(|path| path.to_path()).unwrap_or_default(),
        summary: error.summary,
        detail: error.detail,
    }));
    if all.is_empty() { Ok(()) } else { Err(all) }
}

impl Simulator {
    /// Returns the name of each managed resource type, with the size of its schema in bytes.
    pub fn resource_types(&self) -> impl Iterator<Item = (&str, usize)> {
        let all = &self.provider.schemas.wire.response.resource_schemas;
        all.iter().map(|(name, schema)| (name.as_str(), schema.len()))
    }

    /// Configures the provider as an empty `provider` block would, unless that has been done.
    pub async fn examine(&self, type_name: &str) -> Examined<Examiner> {
        let schemas = &self.provider.schemas;
        let schema = Arc::new(TypeSchema::new(type_name, schemas.wire.resource(type_name)?.block));
        let own = schemas.wire.provider()?.block;
        let config = Some(DynamicValue::of(&own.empty_value(), &own.implied_type())?);
        Ok(match self.session(ConfigureRequest { config }.encode_to_vec().into()).await? {
            Ok(session) => Ok(Examiner { session, schema }),
            Err(diagnostics) => Err(errors_in(diagnostics).err().unwrap_or_default()),
        })
    }
}

impl Examiner {
    /// Returns the type's schema.
    pub fn schema(&self) -> &BlockSchema {
        &self.schema.block
    }

    /// Whether the provider's validators accept a configuration.
    pub async fn validate(&self, config: &Value) -> Examined<()> {
        let type_name = self.schema.name.clone();
        let capabilities = Some(ClientCapabilities { write_only_attributes_allowed: true });
        let request = ValidateResourceRequest {
            type_name,
            config: self.schema.encode(config)?,
            capabilities,
        };
        let answer =
            self.session.process.call(Method::ValidateResource, request.encode_to_vec().into());
        Ok(errors_in(DiagnosticsResponse::decode(answer.await?)?.diagnostics))
    }

    /// Plans a new object, and applies that as a simulation does.
    pub async fn create(&self, config: &Value) -> Examined<StoredObject> {
        let none = StoredObject { state: Value::null(self.schema.ty.clone()), private: Vec::new() };
        let (response, _) = self.plan(&none, config).await?;
        if let Err(all) = errors_in(response.diagnostics) {
            return Ok(Err(all));
        }
        let mut draft = self.draft(&self.schema.decode(&response.planned_state)?, &none.state);
        self.session.learn_id(&mut draft).await;
        let ((state, mut made), private) = (draft.finish(), response.planned_private);
        let state = self.session.settle(&self.schema, config, state, &private, &mut made).await?;
        Ok(Ok(StoredObject { state, private }))
    }

    /// Plans to give an object another configuration.
    pub async fn change(&self, prior: &StoredObject, config: &Value) -> Examined<PlannedChange> {
        let (response, asked_api) = self.plan(prior, config).await?;
        let planned = self.schema.decode(&response.planned_state)?;
        let outcome = outcome(&prior.state, &planned, &response);
        let forced_by = forcing_paths(&prior.state, &planned, &response).collect();
        Ok(errors_in(response.diagnostics).map(|()| {
            let state = match config.has_unknown() {
                true => planned,
                false => self.draft(&planned, &prior.state).finish().0,
            };
            let object = StoredObject { state, private: response.planned_private };
            PlannedChange { outcome, forced_by, object, asked_api }
        }))
    }

    fn draft<'a>(&'a self, planned: &Value, prior: &'a Value) -> Draft<'a> {
        let seed = digest(&[&self.schema.name]);
        Draft::new(self.session.subject(Mode::Managed, &self.schema, seed, prior), planned)
    }

    async fn plan(
        &self,
        prior: &StoredObject,
        config: &Value,
    ) -> Result<(PlanResponse, bool), CallError> {
        let schema = &self.schema;
        let request = ChangeMessage {
            type_name: schema.name.clone(),
            prior_state: schema.encode(&prior.state)?,
            next_state: schema.encode(&proposed(&schema.block, &prior.state, config))?,
            config: schema.encode(config)?,
            private: prior.private.clone(),
        };
        let Observed { answer, asked_api } =
            self.session.process.plan(request.encode_to_vec().into()).await?;
        Ok((PlanResponse::decode(answer)?, asked_api))
    }
}
