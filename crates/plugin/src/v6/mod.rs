//! Version 6 of the plugin protocol.

mod handlers;
mod messages;
mod schema;

use std::sync::Arc;

use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::Response;

use crate::provider::Provider;
use crate::server::IncomingCall;

pub(crate) const VERSION: u32 = 6;

pub(crate) async fn route<P: Provider>(provider: Arc<P>, call: IncomingCall) -> Response<Body> {
    let method = call.path().strip_prefix("/tfplugin6.Provider/").unwrap_or("").to_owned();
    match method.as_str() {
        "GetProviderSchema" => call.answer(provider, handlers::schema).await,
        "ValidateProviderConfig" => call.answer(provider, handlers::validate_provider).await,
        "ConfigureProvider" => call.answer(provider, handlers::configure).await,
        "ValidateResourceConfig" => call.answer(provider, handlers::validate_resource).await,
        "UpgradeResourceState" => call.answer(provider, handlers::upgrade_state).await,
        "ReadResource" => call.answer(provider, handlers::read).await,
        "PlanResourceChange" => call.answer(provider, handlers::plan).await,
        "ApplyResourceChange" => call.answer(provider, handlers::apply).await,
        "ImportResourceState" => call.answer(provider, handlers::import).await,
        "ValidateDataResourceConfig" => call.answer(provider, handlers::validate_data_source).await,
        "ReadDataSource" => call.answer(provider, handlers::read_data_source).await,
        "StopProvider" => call.answer(provider, handlers::stop).await,
        _ => Status::unimplemented("this provider has no such call").into_http(),
    }
}
