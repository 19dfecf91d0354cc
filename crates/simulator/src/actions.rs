//! Actions, such as `aws_lambda_invoke`. A simulation tells the engine that each has completed.

use std::sync::Arc;

use prost::Message;
use tfprobe_plugin::messages::{ConfigRequest, DiagnosticsResponse, InvokeActionEvent};
use tfprobe_plugin::{Bytes, HttpRequest, StreamResult, answer_once, call_name};

use crate::cloud::Cloud;

const INVOKE: &str = "InvokeAction";

/// Whether the call plans or invokes an action. A provider may use its service for either.
pub fn is_action(request: &HttpRequest) -> bool {
    matches!(call_name(request), Some("PlanAction" | INVOKE))
}

pub async fn skip_action(request: HttpRequest, cloud: Arc<Cloud>) -> StreamResult {
    let invokes = call_name(&request) == Some(INVOKE);
    let answer = move |message: Bytes| {
        if !invokes {
            return Bytes::new();
        }
        // The request starts with the action's type and its configuration, as this message does.
        let name = ConfigRequest::decode(message).unwrap_or_default().type_name;
        cloud.note(format!("The action {name} was not invoked."));
        InvokeActionEvent { completed: Some(DiagnosticsResponse::default()) }.encode_to_vec().into()
    };
    Ok(answer_once(request, answer).await)
}
