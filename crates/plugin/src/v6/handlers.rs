//! One function for each call: it decodes the request, asks the provider, and encodes the answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfprobe_model::schema::Schema;
use tfprobe_model::{AttributePath, PathStep, Type, Value};

use super::messages::*;
use crate::codec::{json, msgpack};
use crate::provider::{ChangeRequest, Diagnostic, Provider, Refusal, ResourceObject, Severity};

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
        Ok(match message.unwrap_or_default() {
            it if !it.msgpack.is_empty() => msgpack::decode(&it.msgpack, &self.0)?,
            it if !it.json.is_empty() => json::decode(&it.json, &self.0)?,
            _ => Value::null(self.0.clone()),
        })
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

    /// Always MessagePack, which alone every engine accepts in every answer.
    fn encode(&self, value: &Value) -> Handled<Option<DynamicValue>> {
        Ok(Some(DynamicValue { msgpack: msgpack::encode(value, &self.0)?, json: Vec::new() }))
    }
}

pub(super) async fn schema<P: Provider>(provider: Arc<P>, (): ()) -> Handled<SchemaResponse> {
    Ok(super::schema::response(provider.schema()))
}

pub(super) async fn validate_provider<P: Provider>(
    provider: Arc<P>,
    request: ValidateProviderRequest,
) -> Handled<ValidateProviderResponse> {
    let config = WireType::of(&provider.schema().provider).decode(request.config)?;
    let answer = provider.validate_provider(config).await?;
    Ok(ValidateProviderResponse { diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn configure<P: Provider>(
    provider: Arc<P>,
    request: ConfigureRequest,
) -> Handled<DiagnosticsResponse> {
    let config = WireType::of(&provider.schema().provider).decode(request.config)?;
    let answer = provider.configure(config).await?;
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn validate_resource<P: Provider>(
    provider: Arc<P>,
    request: ConfigRequest,
) -> Handled<DiagnosticsResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let answer = provider.validate_resource(&request.type_name, ty.decode(request.config)?).await?;
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn upgrade_state<P: Provider>(
    provider: Arc<P>,
    request: UpgradeRequest,
) -> Handled<StateResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let stored = request.raw_state.unwrap_or_default().json;
    let answer = provider.upgrade_state(&request.type_name, request.version, &stored).await?;
    let state = ty.encode(&answer.value)?;
    Ok(StateResponse { state, diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn read<P: Provider>(
    provider: Arc<P>,
    request: ReadRequest,
) -> Handled<ReadResponse> {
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

pub(super) async fn plan<P: Provider>(
    provider: Arc<P>,
    request: ChangeMessage,
) -> Handled<PlanResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let (type_name, change) = ty.decode_change(request)?;
    let answer = provider.plan(&type_name, change).await?;
    let planned = answer.value;
    Ok(PlanResponse {
        planned_state: ty.encode(&planned.object.state)?,
        requires_replace: planned.requires_replace.iter().map(|it| path(it, &ty.0)).collect(),
        planned_private: planned.object.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

pub(super) async fn apply<P: Provider>(
    provider: Arc<P>,
    request: ChangeMessage,
) -> Handled<ApplyResponse> {
    let ty = WireType::named(&provider.schema().resources, &request.type_name)?;
    let (type_name, change) = ty.decode_change(request)?;
    let answer = provider.apply(&type_name, change).await?;
    Ok(ApplyResponse {
        new_state: ty.encode(&answer.value.state)?,
        private: answer.value.private,
        diagnostics: diagnostics(answer.diagnostics),
    })
}

pub(super) async fn import<P: Provider>(
    provider: Arc<P>,
    request: ImportRequest,
) -> Handled<ImportResponse> {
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

pub(super) async fn validate_data_source<P: Provider>(
    provider: Arc<P>,
    ConfigRequest { type_name, config }: ConfigRequest,
) -> Handled<DiagnosticsResponse> {
    let ty = WireType::named(&provider.schema().data_sources, &type_name)?;
    let answer = provider.validate_data_source(&type_name, ty.decode(config)?).await?;
    Ok(DiagnosticsResponse { diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn read_data_source<P: Provider>(
    provider: Arc<P>,
    ConfigRequest { type_name, config }: ConfigRequest,
) -> Handled<StateResponse> {
    let ty = WireType::named(&provider.schema().data_sources, &type_name)?;
    let answer = provider.read_data_source(&type_name, ty.decode(config)?).await?;
    let state = ty.encode(&answer.value)?;
    Ok(StateResponse { state, diagnostics: diagnostics(answer.diagnostics) })
}

pub(super) async fn stop<P: Provider>(provider: Arc<P>, (): ()) -> Handled<()> {
    provider.stop();
    Ok(())
}

/// The protocol tells an attribute from a map's key, which only the type can decide.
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
            Severity::Error => 1,
            Severity::Warning => 2,
        };
        DiagnosticMessage { severity, summary, detail }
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
