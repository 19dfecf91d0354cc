//! Validation by the real provider, which must not fail a configuration for what was invented.

use prost::Message;
use tfprobe_model::Value;
use tfprobe_plugin::messages::{ConfigRequest, DiagnosticMessage, DiagnosticsResponse};
use tfprobe_plugin::{Bytes, CallResult, Method, RawMessage};

use crate::cloud::Cloud;
use crate::connection::encoded;
use crate::inventions::Invention;
use crate::process::{Process, has_error};
use crate::schemas::Mode;
use crate::simulator::SimulatedProvider;
use crate::values::{leaves, map_leaves};

/// Validates a configuration. What remains of the provider's errors is the user's mistake.
pub async fn validate(
    provider: &SimulatedProvider,
    process: &Process,
    method: Method,
    request: Bytes,
) -> CallResult {
    let answer = validate_without_inventions(provider, process, method, request.clone()).await?;
    let mut diagnostics = DiagnosticsResponse::decode(answer.clone())?.diagnostics;
    if !has_error(&diagnostics) {
        return Ok(answer);
    }
    let type_name = ConfigRequest::decode(request)?.type_name;
    diagnostics.retain(|error| {
        let kind = || format!("validate {type_name} {} {}", error.summary, error.detail);
        !error.is_error() || !provider.cloud.excuses(kind(), &[])
    });
    encoded(&DiagnosticsResponse { diagnostics })
}

/// If the provider rejects a configuration, it is asked again with the invented values unknown, as
/// they were in the plan before they were invented.
async fn validate_without_inventions(
    provider: &SimulatedProvider,
    process: &Process,
    method: Method,
    request: Bytes,
) -> CallResult {
    let answer = process.call(method, request.clone()).await?;
    if !has_error(&DiagnosticsResponse::decode(answer.clone())?.diagnostics) {
        return Ok(answer);
    }
    let ConfigRequest { type_name, config } = ConfigRequest::decode(request.clone())?;
    let mode = if method == Method::ValidateResource { Mode::Managed } else { Mode::Data };
    let Ok(schema) = provider.schemas.of(mode, &type_name) else { return Ok(answer) };
    let config = schema.decode(&config)?;
    let masked = map_leaves(&config, &mut |path, leaf| {
        // The account is well formed, so a name that holds it is wrong for another reason.
        match provider.cloud.ledger().origin(&type_name, path, leaf) {
            Some(entry) if !entry.owner.is_empty() => Value::unknown(leaf.ty()),
            _ => leaf.clone(),
        }
    });
    if masked == config {
        return Ok(answer);
    }
    let mut request = RawMessage::parse(request)?;
    request.overlay(&ConfigRequest { config: schema.encode(&masked)?, ..Default::default() });
    let answer = process.call(method, request.to_bytes()).await?;
    if !has_error(&DiagnosticsResponse::decode(answer.clone())?.diagnostics) {
        provider.cloud.note(format!(
            "An argument of {type_name} that holds an invented value was not validated."
        ));
    }
    Ok(answer)
}

/// Adds to each error how to replace the invented values that it quotes or points at.
pub fn add_advice(
    cloud: &Cloud,
    type_name: &str,
    config: &Value,
    diagnostics: &mut [DiagnosticMessage],
) {
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.is_error()) {
        let mut found =
            cloud.inventions_in(&format!("{} {}", diagnostic.summary, diagnostic.detail));
        if found.is_empty()
            && let Some(path) = diagnostic.attribute.as_ref().map(|attribute| attribute.to_path())
        {
            let ledger = cloud.ledger();
            let below = leaves(config).into_iter().filter(|(at, _)| at.0.starts_with(&path.0));
            let origins = below.filter_map(|(at, leaf)| ledger.origin(type_name, &at.0, &leaf));
            found.extend(origins.take(1).map(|entry| entry.invention.clone()));
        }
        for advice in found.iter().map(Invention::advice) {
            diagnostic.detail = format!("{}\n\n{advice}", diagnostic.detail).trim().to_owned();
        }
    }
}
