//! One function per provider call: decode, hand over to the resource type, journal, encode.

use std::sync::Arc;

use tonic::Status;

use super::codec::{decode, encode};
use super::decoding::Unreadable;
use super::json;
use super::messages::*;
use crate::backend::Backend;
use crate::journal::Operation;
use crate::resources::{self, Failure, Instance, Kind, Mode, Outcome, Plan, lookup};

type Reply<T> = Result<T, Status>;

impl From<Unreadable> for Status {
    fn from(error: Unreadable) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

pub(super) async fn schema(_: Arc<Backend>, (): ()) -> Reply<SchemaResponse> {
    let of = |attributes: &[resources::Attribute]| Schema { block: Some(block(attributes)) };
    Ok(SchemaResponse {
        provider: Some(of(&[])),
        resource_schemas: Kind::ALL
            .map(|k| (k.name().to_owned(), of(&k.schema().attributes)))
            .into(),
        data_source_schemas: [(lookup::NAME.to_owned(), of(&lookup::SCHEMA.attributes))].into(),
    })
}

fn block(attributes: &[resources::Attribute]) -> Block {
    let mut out = Block::default();
    for attribute in attributes {
        match &attribute.mode {
            Mode::Block(inner) => out.block_types.push(NestedBlock {
                type_name: attribute.name.to_owned(),
                block: Some(block(inner)),
                nesting: NESTING_LIST,
            }),
            mode => out.attributes.push(Attribute {
                name: attribute.name.to_owned(),
                r#type: attribute.ty.to_json().to_string().into_bytes(),
                required: matches!(mode, Mode::Required),
                optional: matches!(mode, Mode::Optional),
                computed: matches!(mode, Mode::Computed | Mode::Kept),
            }),
        }
    }
    out
}

pub(super) async fn validate(_: Arc<Backend>, request: ConfigRequest) -> Reply<ValidateResponse> {
    let kind = kind(&request.type_name)?;
    let config = decode(request.config, &kind.schema().ty)?;
    Ok(ValidateResponse { diagnostics: errors(kind.validate(&config).err()) })
}

pub(super) async fn upgrade(_: Arc<Backend>, request: UpgradeRequest) -> Reply<StateResponse> {
    let ty = &kind(&request.type_name)?.schema().ty;
    let state = json::decode(&request.raw_state.unwrap_or_default().json, ty)?;
    Ok(StateResponse { state: encode(&state), diagnostics: Vec::new() })
}

pub(super) async fn read(backend: Arc<Backend>, request: ReadRequest) -> Reply<ReadResponse> {
    let kind = kind(&request.type_name)?;
    let current =
        Instance::new(decode(request.current_state, &kind.schema().ty)?, &request.private);
    let entry = backend.journal.begin(Operation::Read, kind.name());
    let outcome = kind.read(&backend, current.clone()).await;
    let outcome = outcome.unwrap_or_else(|failure| Outcome::failed(current.clone(), failure));
    entry.end(current.id(), outcome.error.is_none());
    Ok(ReadResponse {
        new_state: encode(&outcome.instance.state),
        private: outcome.instance.private_bytes(),
        diagnostics: diagnostics(outcome),
    })
}

pub(super) async fn plan(_: Arc<Backend>, request: ChangeRequest) -> Reply<PlanResponse> {
    let kind = kind(&request.type_name)?;
    let schema = kind.schema();
    let prior = decode(request.prior_state, &schema.ty)?;
    let proposed = Instance::new(decode(request.next_state, &schema.ty)?, &request.private);
    let mut plan = Plan::new(schema, prior, proposed);
    let failure = if plan.next.state.is_null() { None } else { kind.plan(&mut plan).err() };
    let path =
        |name: &&str| AttributePath { steps: vec![PathStep { attribute_name: name.to_string() }] };
    Ok(PlanResponse {
        planned_state: encode(&plan.next.state),
        requires_replace: plan.replace.iter().map(path).collect(),
        planned_private: plan.next.private_bytes(),
        diagnostics: errors(failure),
    })
}

pub(super) async fn apply(backend: Arc<Backend>, request: ChangeRequest) -> Reply<ApplyResponse> {
    let kind = kind(&request.type_name)?;
    let ty = &kind.schema().ty;
    let prior = Instance::new(decode(request.prior_state, ty)?, &request.private);
    let mut planned = Instance::new(decode(request.next_state, ty)?, &request.private);
    let operation = if planned.state.is_null() {
        Operation::Delete
    } else if prior.state.is_null() {
        planned.state.set("id", backend.new_id(kind).as_str());
        Operation::Create
    } else {
        Operation::Update
    };
    let id = if operation == Operation::Create { planned.id() } else { prior.id() }.to_owned();
    let entry = backend.journal.begin(operation, kind.name());
    let outcome = match operation {
        Operation::Delete => kind.delete(&backend, &prior.state).await.map(|()| Outcome::gone()),
        _ => kind.write(&backend, &prior.state, planned).await,
    };
    let outcome = outcome.unwrap_or_else(|failure| Outcome::failed(prior, failure));
    entry.end(&id, outcome.error.is_none());
    Ok(ApplyResponse {
        new_state: encode(&outcome.instance.state),
        private: outcome.instance.private_bytes(),
        diagnostics: diagnostics(outcome),
    })
}

pub(super) async fn import(backend: Arc<Backend>, request: ImportRequest) -> Reply<ImportResponse> {
    let kind = kind(&request.type_name)?;
    let entry = backend.journal.begin(Operation::Import, kind.name());
    let imported = kind.import(&backend, &request.id).await;
    let id = imported.as_ref().ok().and_then(|state| state.get("id").as_str());
    entry.end(id.unwrap_or(&request.id), imported.is_ok());
    let found = imported.iter().map(|state| ImportedResource {
        type_name: request.type_name.clone(),
        state: encode(state),
    });
    Ok(ImportResponse { imported_resources: found.collect(), diagnostics: errors(imported.err()) })
}

pub(super) async fn read_data(
    backend: Arc<Backend>,
    request: ConfigRequest,
) -> Reply<StateResponse> {
    let entry = backend.journal.begin(Operation::Read, lookup::NAME);
    let state = lookup::read(decode(request.config, &lookup::SCHEMA.ty)?);
    entry.end(state.get("id").as_str().unwrap_or_default(), true);
    Ok(StateResponse { state: encode(&state), diagnostics: Vec::new() })
}

pub(super) async fn stop(backend: Arc<Backend>, (): ()) -> Reply<()> {
    backend.stop();
    Ok(())
}

fn kind(name: &str) -> Reply<Kind> {
    let found = Kind::ALL.into_iter().find(|kind| kind.name() == name);
    found.ok_or_else(|| Status::invalid_argument(format!("no resource type {name}")))
}

fn diagnostic(severity: i32, failure: Failure) -> Diagnostic {
    Diagnostic { severity, summary: failure.summary.to_owned(), detail: failure.detail }
}

fn errors(failure: Option<Failure>) -> Vec<Diagnostic> {
    failure.map(|failure| diagnostic(SEVERITY_ERROR, failure)).into_iter().collect()
}

fn diagnostics(outcome: Outcome) -> Vec<Diagnostic> {
    let mut all = errors(outcome.error);
    all.extend(outcome.warning.map(|warning| diagnostic(SEVERITY_WARNING, warning)));
    all
}
