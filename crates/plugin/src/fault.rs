//! Makes chosen calls go wrong on purpose. This stands between the engine and the journal, so the
//! journal still says what the provider really did.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use tfprobe_model::{FaultKind, Value};
use tokio::sync::watch;
use tonic::Status;

use crate::exchange::Request;
use crate::messages::DiagnosticMessage;
use crate::{CallError, CallResult, Method, Operation, lock};

/// The summary of the error that the engine gets from a fault.
pub const INJECTED_ERROR: &str = "Injected fault";

/// How long an interrupted engine gets to tell its providers to stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an engine gets to store the answers that it already has, before it is killed.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// A call that has arrived and has not yet been passed on.
pub struct IncomingCall<'a> {
    pub operation: Operation,
    pub type_name: &'a str,
    pub is_data_source: bool,
    /// Decodes the object: as it is planned for a create, and otherwise as it is now.
    pub object: &'a dyn Fn() -> Value,
}

/// One call that is to go wrong.
pub struct Fault {
    pub kind: FaultKind,
    /// Recognises the call. Only the first one that it accepts goes wrong.
    pub is_meant: Box<dyn Fn(&IncomingCall) -> bool + Send + Sync>,
}

/// The engine that makes the calls.
pub trait EngineProcess: Send + Sync {
    fn interrupt(&self);
    fn kill(&self);
}

/// What happened to the call that a fault met.
#[derive(Clone, Copy, Debug)]
pub struct Fired {
    pub started: SystemTime,
    pub finished: SystemTime,
    /// Whether the provider got the call, and answered it without an error.
    pub is_done: bool,
}

/// The faults of one engine command. All providers of the command share it.
pub struct Injection {
    faults: Vec<Fault>,
    fired: Mutex<Vec<Option<Fired>>>,
    engine: Box<dyn EngineProcess>,
    traffic: watch::Sender<Traffic>,
}

#[derive(Default)]
struct Traffic {
    /// How many calls the providers are working on.
    in_flight: usize,
    was_told_to_stop: bool,
    /// The engine is about to be killed, so no call starts and none is answered.
    is_frozen: bool,
    is_killed: bool,
}

impl Injection {
    pub fn new(faults: Vec<Fault>, engine: impl EngineProcess + 'static) -> Arc<Self> {
        Arc::new(Self {
            fired: Mutex::new(vec![None; faults.len()]),
            faults,
            engine: Box::new(engine),
            traffic: watch::Sender::default(),
        })
    }

    /// Returns for each fault, in order, what happened if it has fired.
    pub fn fired(&self) -> Vec<Option<Fired>> {
        lock(&self.fired).clone()
    }

    pub(crate) fn note(&self, method: Method) {
        if method == Method::Stop {
            self.traffic.send_modify(|traffic| traffic.was_told_to_stop = true);
        }
    }

    /// Returns the position of the fault that this call sets off, if it sets one off.
    pub(crate) fn claim(&self, call: &IncomingCall) -> Option<usize> {
        let mut fired = lock(&self.fired);
        let position = (0..self.faults.len())
            .find(|at| fired[*at].is_none() && (self.faults[*at].is_meant)(call))?;
        let now = SystemTime::now();
        fired[position] = Some(Fired { started: now, finished: now, is_done: false });
        Some(position)
    }

    /// Answers a call that reads or writes an object. `pass_on` hands it to the provider.
    pub(crate) async fn answer(
        &self,
        claimed: Option<usize>,
        request: &Request,
        pass_on: impl Future<Output = CallResult>,
    ) -> CallResult {
        let Some(position) = claimed else {
            let answer = self.counted(pass_on).await;
            return self.unless_frozen(answer).await;
        };
        let work = async {
            let answer = self.counted(pass_on).await;
            if let Some(fired) = &mut lock(&self.fired)[position] {
                fired.finished = SystemTime::now();
                fired.is_done = answer.as_ref().is_ok_and(|response| request.succeeded(response));
            }
            answer
        };
        let answer = match self.faults[position].kind {
            FaultKind::Error => Ok(request.refusal(error("The provider did nothing."))),
            FaultKind::Partial => work.await.map(|response| {
                // A protobuf message that is appended to another adds to its lists.
                let added = request.only(error("The provider did the work, and then failed."));
                [response, added].concat().into()
            }),
            FaultKind::LostResponse => work.await.map(|_| {
                request.refusal(error("The provider did the work, but its answer was lost."))
            }),
            FaultKind::Interrupt => futures::future::join(work, self.interrupt()).await.0,
            FaultKind::Kill => {
                let answer = work.await;
                self.kill().await;
                answer
            }
        };
        self.unless_frozen(answer).await
    }

    async fn counted(&self, pass_on: impl Future<Output = CallResult>) -> CallResult {
        let may_start = self.traffic.send_if_modified(|traffic| {
            traffic.in_flight += usize::from(!traffic.is_frozen);
            !traffic.is_frozen
        });
        if !may_start {
            return Err(engine_is_gone());
        }
        let answer = pass_on.await;
        self.traffic.send_modify(|traffic| traffic.in_flight -= 1);
        answer
    }

    async fn unless_frozen(&self, answer: CallResult) -> CallResult {
        if !self.traffic.borrow().is_frozen {
            return answer;
        }
        self.until(|traffic| traffic.is_killed).await;
        Err(engine_is_gone())
    }

    /// Returns once the engine has acted on the signal, so that it starts no further call.
    async fn interrupt(&self) {
        self.engine.interrupt();
        let told = self.until(|traffic| traffic.was_told_to_stop);
        let _ = tokio::time::timeout(STOP_TIMEOUT, told).await;
    }

    /// Lets the other calls in flight end first, so that the journal has all that was made.
    async fn kill(&self) {
        self.traffic.send_modify(|traffic| traffic.is_frozen = true);
        self.until(|traffic| traffic.in_flight == 0).await;
        tokio::time::sleep(SETTLING_TIME).await;
        self.engine.kill();
        self.traffic.send_modify(|traffic| traffic.is_killed = true);
    }

    async fn until(&self, holds: impl FnMut(&Traffic) -> bool) {
        let _ = self.traffic.subscribe().wait_for(holds).await;
    }
}

fn error(detail: &str) -> DiagnosticMessage {
    DiagnosticMessage {
        severity: DiagnosticMessage::ERROR,
        summary: INJECTED_ERROR.to_owned(),
        detail: detail.to_owned(),
        attribute: None,
    }
}

fn engine_is_gone() -> CallError {
    CallError::Status(Status::cancelled("the engine was killed"))
}
