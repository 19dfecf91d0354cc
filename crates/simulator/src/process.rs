//! One process of the real provider. It outlives engine launches, and is started again if it dies.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prost::Message;
use tfprobe_plugin::messages::{DiagnosticMessage, DiagnosticsResponse, PlanResponse};
use tfprobe_plugin::{
    Bytes, CallError, CallResult, Endpoint, Handshake, Launcher, Malfunction, Method,
    ProviderProcess, Relay,
};
use tokio::sync::{Mutex, RwLock};

use crate::api::MockApi;

/// How long a lookup may go on after its first request was refused. Some retry for minutes.
const GRACE_AFTER_REQUEST: Duration = Duration::from_secs(1);
/// How long a plan may go on after its first request was refused. A plan has more left to do than a
/// lookup.
const PLAN_GRACE_AFTER_REQUEST: Duration = Duration::from_secs(4);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a lookup may take if none of its requests is seen.
const LOOKUP_LIMIT: Duration = Duration::from_secs(30);

/// Runs one provider's program where it can reach nothing but its [`MockApi`].
pub trait Sandbox: Send + Sync + 'static {
    /// Returns where a process finds its mock API, such as `http://127.0.0.1:4566`.
    fn api_url(&self) -> String;

    /// Whether a process is also cut off from the user's files and sockets.
    fn is_sealed(&self) -> bool;

    /// Starts a process with an empty home, and none of the user's environment. It may block.
    fn launch(&self, spec: &ProcessSpec) -> Result<(Box<dyn ProviderProcess>, Handshake), String>;
}

/// The surroundings that one provider process needs.
#[derive(Clone, Debug)]
pub struct ProcessSpec {
    /// The process's environment, besides what any provider needs in order to start.
    pub env: Vec<(String, String)>,
    /// The names and texts of shell scripts, which are all that the process's `PATH` holds.
    pub programs: Vec<(&'static str, String)>,
    /// The API that answers every HTTP request of this process, and of no other.
    pub api: Arc<MockApi>,
}

struct Launch {
    sandbox: Arc<dyn Sandbox>,
    spec: ProcessSpec,
}

impl Launcher for Launch {
    fn launch(&self) -> Result<(Box<dyn ProviderProcess>, Handshake), String> {
        self.sandbox.launch(&self.spec)
    }
}

pub struct Process {
    launch: Arc<Launch>,
    needs_schema_call: bool,
    /// The request that configured the process, which is repeated after a restart.
    configuration: OnceLock<Bytes>,
    relay: Mutex<Option<Arc<Relay>>>,
    /// Calls share this lock. A call takes it alone to be sure that an API request or a crash is
    /// its own.
    turn: RwLock<()>,
}

/// An answer, and whether the provider called its API to give it.
pub struct Observed {
    pub answer: Bytes,
    pub asked_api: bool,
}

/// The summary of the error that ends a plan which keeps retrying its API.
pub const WAITS_FOR_API: &str = "The provider waits for its API in order to plan this";

fn abandoned_plan() -> Bytes {
    let error = DiagnosticMessage {
        severity: DiagnosticMessage::ERROR,
        summary: WAITS_FOR_API.to_owned(),
        detail: "A simulation has no API to answer it. Leave this resource out, or try it without --simulate.".to_owned(),
        attribute: None,
    };
    PlanResponse { diagnostics: vec![error], ..Default::default() }.encode_to_vec().into()
}

pub fn has_error(diagnostics: &[DiagnosticMessage]) -> bool {
    diagnostics.iter().any(DiagnosticMessage::is_error)
}

pub fn is_crash(error: &CallError) -> bool {
    matches!(
        error,
        CallError::Malfunction(Malfunction::Crashed { .. } | Malfunction::Disconnected(_))
    )
}

impl Process {
    pub fn new(sandbox: Arc<dyn Sandbox>, spec: ProcessSpec, needs_schema_call: bool) -> Arc<Self> {
        let launch = Arc::new(Launch { sandbox, spec });
        let (configuration, relay, turn) = Default::default();
        Arc::new(Self { launch, needs_schema_call, configuration, relay, turn })
    }

    pub fn spec(&self) -> &ProcessSpec {
        &self.launch.spec
    }

    pub fn is_configured(&self) -> bool {
        self.configuration.get().is_some()
    }

    pub async fn relay(&self) -> Result<Arc<Relay>, CallError> {
        let mut current = self.relay.lock().await;
        if let Some(relay) = &*current {
            return Ok(relay.clone());
        }
        let relay = Arc::new(Relay::launch(self.launch.clone()).await?);
        tokio::spawn(relay.client().clone().discard_output());
        if self.needs_schema_call {
            relay.call(Method::GetSchema, Bytes::new()).await?;
        }
        if let Some(request) = self.configuration.get() {
            let answer = relay.call(Method::Configure, request.clone()).await?;
            let diagnostics = DiagnosticsResponse::decode(answer)?.diagnostics;
            if let Some(error) = diagnostics.into_iter().find(DiagnosticMessage::is_error) {
                return Err(Malfunction::NotStarted(error.summary).into());
            }
        }
        Ok(current.insert(relay).clone())
    }

    /// Configures the process, and returns the provider's diagnostics. After an error the process
    /// counts as not configured.
    pub async fn configure(&self, request: Bytes) -> Result<Vec<DiagnosticMessage>, CallError> {
        let _alone = self.turn.write().await;
        let answer = self.call_once(Method::Configure, request.clone()).await?;
        let diagnostics = DiagnosticsResponse::decode(answer)?.diagnostics;
        match has_error(&diagnostics) {
            true => *self.relay.lock().await = None,
            false => drop(self.configuration.set(request)),
        }
        Ok(diagnostics)
    }

    async fn call_once(&self, method: Method, request: Bytes) -> CallResult {
        let relay = self.relay().await?;
        let answer = relay.call(method, request).await;
        if answer.as_ref().is_err_and(is_crash) {
            self.relay.lock().await.take_if(|current| Arc::ptr_eq(current, &relay));
        }
        answer
    }

    /// Makes a call. No call changes anything, so one that another's crash cut short is simply made
    /// again.
    pub async fn call(&self, method: Method, request: Bytes) -> CallResult {
        let shared = self.turn.read().await;
        match self.call_once(method, request.clone()).await {
            Err(error) if is_crash(&error) => {
                drop(shared);
                let _alone = self.turn.write().await;
                self.call_once(method, request).await
            }
            answer => answer,
        }
    }

    /// Plans a change. A plan seldom uses the API. One that might have used it is repeated alone,
    /// and fails if it keeps trying.
    pub async fn plan(&self, request: Bytes) -> Result<Observed, CallError> {
        let api = &self.spec().api;
        let before = api.attempts();
        tokio::select! {
            answer = self.call(Method::Plan, request.clone()) => {
                let answer = answer?;
                if api.attempts() == before {
                    return Ok(Observed { answer, asked_api: false });
                }
            }
            () = self.after_refusal(before, GRACE_AFTER_REQUEST) => {}
        }
        let _alone = self.turn.write().await;
        self.relay().await?;
        let before = api.attempts();
        let answer = tokio::select! {
            answer = self.call_once(Method::Plan, request) => answer?,
            () = self.after_refusal(before, PLAN_GRACE_AFTER_REQUEST) => abandoned_plan(),
        };
        Ok(Observed { answer, asked_api: api.attempts() != before })
    }

    /// Waits until the process next tries its API, and then for `grace`. `before` is how often it
    /// had tried so far.
    async fn after_refusal(&self, before: u64, grace: Duration) {
        // Counting is not free, and most calls have ended before the first count.
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.spec().api.attempts() != before {
                break;
            }
        }
        tokio::time::sleep(grace).await;
    }

    /// Makes a call of a kind that mostly uses the API. Returns `None` if this one did, or crashed
    /// for want of an answer.
    pub async fn try_offline(
        &self,
        method: Method,
        request: Bytes,
    ) -> Result<Option<Bytes>, CallError> {
        let _alone = self.turn.write().await;
        self.relay().await?;
        let api = &self.spec().api;
        let before = api.attempts();
        let answer = tokio::select! {
            answer = self.call_once(method, request) => answer,
            () = self.after_refusal(before, GRACE_AFTER_REQUEST) => return Ok(None),
            () = tokio::time::sleep(LOOKUP_LIMIT) => return Ok(None),
        };
        match answer {
            Err(error) if is_crash(&error) => Ok(None),
            _ if api.attempts() != before => Ok(None),
            answer => answer.map(Some),
        }
    }
}
