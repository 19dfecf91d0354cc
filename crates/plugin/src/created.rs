//! Deletes an object without an engine, for when no state has it.

use prost::Message;

use crate::exchange::Request;
use crate::messages::{ChangeMessage, DiagnosticsResponse, DynamicValue, ReadRequest};
use crate::{Bytes, CallError, Endpoint, Method};

/// All that a provider needs to delete an object that it has created. It may hold credentials.
#[derive(Clone)]
pub struct CreatedObject {
    /// The request that configured the provider which created the object.
    pub(crate) configuration: Bytes,
    pub(crate) type_name: String,
    pub(crate) state: DynamicValue,
    pub(crate) private: Vec<u8>,
}

impl std::fmt::Debug for CreatedObject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CreatedObject").field("type_name", &self.type_name).finish_non_exhaustive()
    }
}

impl CreatedObject {
    /// Deletes the object through a new connection, unless it is gone already. Returns whether it
    /// is gone now.
    pub async fn delete(&self, provider: &dyn Endpoint) -> Result<bool, CallError> {
        provider.call(Method::GetSchema, Bytes::new()).await?;
        let configured = provider.call(Method::Configure, self.configuration.clone()).await?;
        if DiagnosticsResponse::decode(configured)?.diagnostics.iter().any(|said| said.is_error()) {
            return Ok(false);
        }
        let ask = async |method, request: Vec<u8>| {
            let request = Bytes::from(request);
            let answer = provider.call(method, request.clone()).await?;
            let response =
                Request::decode(method, request).and_then(|asked| asked.decode_response(answer));
            Ok::<_, CallError>(response.filter(|response| !response.has_error))
        };

        let read = ReadRequest {
            type_name: self.type_name.clone(),
            current_state: Some(self.state.clone()),
            private: self.private.clone(),
        };
        let (state, private) = match ask(Method::Read, read.encode_to_vec()).await? {
            Some(found) if DynamicValue::is_null(found.after.as_ref()) => return Ok(true),
            Some(found) => (found.after, found.private),
            None => (read.current_state, read.private),
        };
        let delete = ChangeMessage {
            type_name: read.type_name,
            prior_state: state,
            next_state: Some(DynamicValue::null()),
            config: Some(DynamicValue::null()),
            private,
        };
        Ok(ask(Method::Apply, delete.encode_to_vec()).await?.is_some())
    }
}
