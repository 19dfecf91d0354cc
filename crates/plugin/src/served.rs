//! The endpoint of a [`Provider`]. Each call has a function that decodes the request, asks the
//! provider, and encodes the answer.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures::future::BoxFuture;
use prost::Message;
use tfprobe_model::schema::Schema;
use tfprobe_model::{AttributePath, PathStep, Type, Value};

use crate::messages::*;
use crate::write_only;
use crate::{
    CallError, CallResult, ChangeRequest, Diagnostic, Endpoint, Method, MoveRequest, Provider,
    Refusal, ResourceObject, Severity,
};

/// A provider that answers in protocol 6.
pub struct Served<P>(pub P);

impl<P: Provider> Endpoint for Served<P> {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        let provider = &self.0;
        match method {
            Method::GetSchema => answer(request, move |()| schema(provider)),
            Method::ValidateProvider => {
                answer(request, |request| validate_provider(provider, request))
            }
            Method::Configure => answer(request, |request| configure(provider, request)),
            Method::ValidateResource => {
                answer(request, |request| validate_resource(provider, request))
            }
            Method::UpgradeState => answer(request, |request| upgrade_state(provider, request)),
            Method::Read => answer(request, |request| read(provider, request)),
            Method::Plan => answer(request, |request| plan(provider, request)),
            Method::Apply => answer(request, |request| apply(provider, request)),
            Method::Import => answer(request, |request| import(provider, request)),
            Method::Move if provider.accepts_moves() => {
                answer(request, |request| move_state(provider, request))
            }
            Method::ValidateDataSource => {
                answer(request, |request| validate_data_source(provider, request))
            }
            Method::ReadDataSource => {
                answer(request, |request| read_data_source(provider, request))
            }
            Method::Stop => answer(request, move |()| stop(provider)),
            _ => Box::pin(async { Err(CallError::unimplemented()) }),
        }
    }
}

fn answer<'a, In: Message + Default, Out: Message, Answered>(
    request: Bytes,
    handler: impl FnOnce(In) -> Answered + Send + 'a,
) -> BoxFuture<'a, CallResult>
where
    Answered: Future<Output = Handled<Out>> + Send,
{
    Box::pin(async move {
        let answered = handler(In::decode(request)?);
        Ok(answered.await?.encode_to_vec().into())
    })
}

type Handled<T> = Result<T, Refusal>;

/// The type that every value in one call has.
struct WireType(Type);

impl WireType {
    fn of(schema: &Schema) -> Self {
        Self(schema.block.implied_type())
    }

    fn named(schemas: &BTreeMap<String, Schema>, name: &str) -> Handled<Self> {
        schemas.get(name).map(Self::of).ok_or_else(|| Refusal::UnknownType(name.to_owned()))
    }

    fn decode(&self, message: Option<DynamicValue>) -> Handled<Value> {
        Ok(DynamicValue::read(message.as_ref(), &self.0)?)
    }

    fn decode_change(&self, message: ChangeMessage) -> Handled<(String, ChangeRequest)> {
        let change = ChangeRequest {
            prior: self.decode(message.prior_state)?,
            next: self.decode(message.next_state)?,
            config: self.decode(message.config)?,
            private: message.private,
        };
        Ok((message.type_name, change))
    }

    fn encode(&self, value: &Value) -> Handled<Option<DynamicValue>> {
        Ok(Some(DynamicValue::of(value, &self.0)?))
    }
}

async fn schema<P: Provider>(provider: &P) -> Handled<SchemaResponse> {
    let capabilities = provider
        .accepts_moves()
        .then(|| ServerCapabilities { move_resource_state: true, ..Default::default() });
    Ok(SchemaResponse { capabilities, ..crate::schema::response(provider.schema()) })
}

async fn validate_provider<P: Provider>(
    provider: &P,
    request: ValidateProviderRequest,
) -> Handled<ValidateProviderResponse> {
    let config = WireType::of(&provider.schema().provider).decode(request.config)?;
    let answer = provider.validate_provider(config).await?;
    Ok(ValidateProviderResponse { diagnostics: diagnostics(answer.diagnostics) })
}

async fn configure<P: Provider>(
    provider: &P,
    request: ConfigureRequest,
) -> Handled<DiagnosticsResponse> {
    let config = WireType::of(&provider.schema().provider).decode(request.config)?;
    let answer = provider.configure(config).await?;
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

async fn validate_resource<P: Provider>(
    provider: &P,
    request: ValidateResourceRequest,
) -> Handled<DiagnosticsResponse> {
    let schemas = &provider.schema().resources;
    let config = WireType::named(schemas, &request.type_name)?.decode(request.config)?;
    let is_allowed =
        request.capabilities.is_some_and(|capabilities| capabilities.write_only_attributes_allowed);
    let schema = if is_allowed { None } else { schemas.get(&request.type_name) };
    let refused = schema.and_then(|schema| write_only::refusal(&schema.block, &config));
    let mut answer = provider.validate_resource(&request.type_name, config).await?;
    answer.diagnostics.extend(refused);
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

async fn upgrade_state<P: Provider>(
    provider: &P,
    request: UpgradeRequest,
) -> Handled<StateResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let stored = request.raw_state.unwrap_or_default().json;
    let answer = provider.upgrade_state(&request.type_name, request.version, &stored).await?;
    let state = ty.encode(&answer.value)?;
    Ok(StateResponse { state, diagnostics: diagnostics(answer.diagnostics) })
}

async fn read<P: Provider>(provider: &P, request: ReadRequest) -> Handled<ReadResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let current =
        ResourceObject { state: ty.decode(request.current_state)?, private: request.private };
    let answer = provider.read(&request.type_name, current).await?;
    Ok(ReadResponse {
        new_state: ty.encode(&answer.value.state)?,
        private: answer.value.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

async fn plan<P: Provider>(provider: &P, request: ChangeMessage) -> Handled<PlanResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let (type_name, change) = ty.decode_change(request)?;
    let answer = provider.plan(&type_name, change).await?;
    let planned = answer.value;
    Ok(PlanResponse {
        planned_state: ty.encode(&planned.object.state)?,
        requires_replace: planned
            .requires_replace
            .iter()
            .map(|forcing| path(forcing, &ty.0))
            .collect(),
        planned_private: planned.object.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

async fn apply<P: Provider>(provider: &P, request: ChangeMessage) -> Handled<ApplyResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let (type_name, change) = ty.decode_change(request)?;
    let answer = provider.apply(&type_name, change).await?;
    Ok(ApplyResponse {
        new_state: ty.encode(&answer.value.state)?,
        private: answer.value.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

async fn import<P: Provider>(provider: &P, request: ImportRequest) -> Handled<ImportResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let answer = provider.import(&request.type_name, &request.id).await?;
    let imported = answer.value.into_iter().map(|ResourceObject { state, private }| {
        let type_name = request.type_name.clone();
        Ok(ImportedResource { type_name, state: ty.encode(&state)?, private })
    });
    Ok(ImportResponse {
        imported_resources: imported.collect::<Handled<_>>()?,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

async fn move_state<P: Provider>(provider: &P, request: MoveMessage) -> Handled<ReadResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.target_type_name)?;
    let source = MoveRequest {
        provider: request.source_provider_address,
        type_name: request.source_type_name,
        schema_version: request.source_schema_version,
        json: request.source_state.unwrap_or_default().json,
        private: request.source_private,
    };
    let answer = provider.move_state(&request.target_type_name, source).await?;
    Ok(ReadResponse {
        new_state: ty.encode(&answer.value.state)?,
        private: answer.value.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

async fn validate_data_source<P: Provider>(
    provider: &P,
    ConfigRequest { type_name, config }: ConfigRequest,
) -> Handled<DiagnosticsResponse> {
    let ty = WireType::named(&provider.schema().data_sources, &type_name)?;
    let answer = provider.validate_data_source(&type_name, ty.decode(config)?).await?;
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

async fn read_data_source<P: Provider>(
    provider: &P,
    ConfigRequest { type_name, config }: ConfigRequest,
) -> Handled<StateResponse> {
    let ty = WireType::named(&provider.schema().data_sources, &type_name)?;
    let answer = provider.read_data_source(&type_name, ty.decode(config)?).await?;
    let state = ty.encode(&answer.value)?;
    Ok(StateResponse { state, diagnostics: diagnostics(answer.diagnostics) })
}

async fn stop<P: Provider>(provider: &P) -> Handled<()> {
    provider.stop();
    Ok(())
}

/// Encodes a path. The protocol tells an attribute from a map's key, which only the type can
/// decide.
fn path(path: &AttributePath, root: &Type) -> PathMessage {
    let mut ty = Some(root);
    let steps = path.0.iter().map(|step| {
        let (selector, inner) = match (step, ty) {
            (PathStep::Key(key), Some(Type::Map(element))) => {
                (Selector::MapKey(key.clone()), Some(&**element))
            }
            (PathStep::Key(name), Some(Type::Object(attributes))) => {
                (Selector::Attribute(name.clone()), attributes.get(name))
            }
            (PathStep::Key(name), _) => (Selector::Attribute(name.clone()), None),
            (PathStep::Index(index), Some(Type::Tuple(elements))) => {
                (Selector::Index(*index as u64), elements.get(*index))
            }
            (PathStep::Index(index), _) => {
                (Selector::Index(*index as u64), ty.and_then(Type::element))
            }
        };
        ty = inner;
        PathStepMessage { selector: Some(selector) }
    });
    PathMessage { steps: steps.collect() }
}

fn diagnostics(all: Vec<Diagnostic>) -> Vec<DiagnosticMessage> {
    let messages = all.into_iter().map(|Diagnostic { severity, summary, detail }| {
        let severity = match severity {
            Severity::Error => DiagnosticMessage::ERROR,
            Severity::Warning => DiagnosticMessage::WARNING,
        };
        DiagnosticMessage { severity, summary, detail, attribute: None }
    });
    messages.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_attributes_from_keys() {
        let rule = Type::object([("tags", Type::map(Type::String))]);
        let ty = Type::object([("rule", Type::list(rule))]);
        let steps = path(&"rule[1].tags.team".parse().unwrap(), &ty).steps;
        assert_eq!(
            Vec::from_iter(steps.into_iter().filter_map(|step| step.selector)),
            [
                Selector::Attribute("rule".into()),
                Selector::Index(1),
                Selector::Attribute("tags".into()),
                Selector::MapKey("team".into())
            ]
        );
    }
}
