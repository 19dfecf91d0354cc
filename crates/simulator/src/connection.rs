//! One connection of an engine, which has one provider configuration at most.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use prost::Message;
use tfprobe_plugin::messages::{
    DiagnosticsResponse, ImportRequest, ImportResponse, MoveMessage, ReadResponse, StateResponse,
};
use tfprobe_plugin::{
    Bytes, CallError, CallResult, Endpoint, HttpRequest, Malfunction, Method, RawMessage,
    StreamResult, call_name, lock,
};

use crate::actions::{is_action, skip_action};
use crate::doubts::Doubts;
use crate::process::{Process, has_error};
use crate::record::Record;
use crate::schemas::Mode;
use crate::session::{Session, error};
use crate::simulator::Simulator;
use crate::stand_in::read_without_upgrade;
use crate::validate::validate;

const SOURCE_PRIVATE_FIELD: u32 = 6;

/// The further calls that the real provider gets as they are, since they only compute. Any other is
/// refused: it may act, and the plugin system's own calls would end the process.
const HARMLESS_CALLS: [&str; 7] = [
    "CallFunction",
    "GetFunctions",
    "GetMetadata",
    "UpgradeResourceIdentity",
    "ValidateActionConfig",
    "ValidateEphemeralResourceConfig",
    "ValidateListResourceConfig",
];

pub struct SimulatedConnection {
    simulator: Arc<Simulator>,
    doubts: Arc<Doubts>,
    session: Mutex<Option<Arc<Session>>>,
}

pub fn encoded(message: &impl Message) -> CallResult {
    Ok(message.encode_to_vec().into())
}

impl SimulatedConnection {
    pub fn new(simulator: Arc<Simulator>, doubts: Arc<Doubts>) -> Self {
        Self { simulator, doubts, session: Mutex::default() }
    }

    /// Returns the configured session, or a malfunction if there is none. The cloud providers crash if
    /// they are asked to plan before they are configured.
    fn session(&self) -> Result<Arc<Session>, Malfunction> {
        lock(&self.session)
            .clone()
            .ok_or_else(|| Malfunction::NotStarted("it was not configured".into()))
    }

    async fn process(&self) -> Arc<Process> {
        match self.session() {
            Ok(session) => session.process.clone(),
            Err(_) => self.simulator.any_process().await,
        }
    }

    async fn answer(&self, method: Method, request: Bytes) -> CallResult {
        let provider = &self.simulator.provider;
        let is_local = provider.profile.has_local_resources();
        match method {
            Method::GetSchema => provider.schemas.served_schemas(),
            Method::GetIdentitySchemas => provider.schemas.served_identities(),
            // The user's provider block may hold credentials, so it is not even sent for validation.
            Method::ValidateProvider => Ok(Bytes::new()),
            // The process serves other connections too, and no call to it takes long.
            Method::Stop | Method::RenewEphemeral | Method::CloseEphemeral => Ok(Bytes::new()),
            Method::Configure => self.configure(request).await,
            Method::ValidateResource | Method::ValidateDataSource => {
                validate(provider, &*self.process().await, method, request).await
            }
            Method::UpgradeState => {
                let answer = self.process().await.call(method, request.clone()).await?;
                let has_failed = has_error(&StateResponse::decode(answer.clone())?.diagnostics);
                has_failed
                    .then(|| read_without_upgrade(provider, request))
                    .flatten()
                    .unwrap_or(Ok(answer))
            }
            Method::Read | Method::Plan | Method::Apply | Method::Import | Method::Move
                if is_local =>
            {
                self.process().await.call(method, request).await
            }
            Method::Read => self.session()?.read(request),
            Method::Plan => self.session()?.plan(request, &self.doubts).await,
            Method::Apply => self.session()?.apply(request).await,
            Method::Import => self.refuse_import(request),
            Method::Move => self.move_state(request).await,
            Method::ReadDataSource => self.session()?.look_up(Mode::Data, request).await,
            Method::OpenEphemeral => self.session()?.look_up(Mode::Ephemeral, request).await,
        }
    }

    async fn configure(&self, request: Bytes) -> CallResult {
        let diagnostics = match self.simulator.session(request).await? {
            Ok(session) => {
                *lock(&self.session) = Some(session);
                Vec::new()
            }
            Err(diagnostics) => diagnostics,
        };
        encoded(&DiagnosticsResponse { diagnostics })
    }

    /// Refuses an import. An importer gives little more than an id, and leaves the rest to a read
    /// of the real object.
    fn refuse_import(&self, request: Bytes) -> CallResult {
        let type_name = ImportRequest::decode(request)?.type_name;
        let reason = format!(
            "The import of {type_name} was refused: only the real service knows what the object \
             looks like, and any plan for it would be a guess."
        );
        self.simulator.provider.cloud.note(reason.clone());
        let diagnostics = vec![error("A simulated provider cannot import", reason)];
        encoded(&ImportResponse { diagnostics, ..Default::default() })
    }

    async fn move_state(&self, request: Bytes) -> CallResult {
        let (record, source_private) =
            Record::from_private(&MoveMessage::decode(request.clone())?.source_private);
        let mut request = RawMessage::parse(request)?;
        request.remove(SOURCE_PRIVATE_FIELD);
        request.overlay(&MoveMessage { source_private, ..Default::default() });
        let answer = self.process().await.call(Method::Move, request.to_bytes()).await?;
        let private = record.to_private(&ReadResponse::decode(answer.clone())?.private);
        let mut answer = RawMessage::parse(answer)?;
        answer.overlay(&ReadResponse { private, ..Default::default() });
        Ok(answer.to_bytes())
    }
}

impl Endpoint for SimulatedConnection {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(self.answer(method, request))
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        Box::pin(async move {
            if is_action(&request) {
                return skip_action(request, self.simulator.provider.cloud.clone()).await;
            }
            if !call_name(&request).is_some_and(|name| HARMLESS_CALLS.contains(&name)) {
                return Err(CallError::unimplemented());
            }
            self.process().await.relay().await?.pass_on(request).await
        })
    }
}
