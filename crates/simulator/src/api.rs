//! What a simulated provider hears when it calls its API: a refusal, with a few exceptions that it
//! needs in order to start and to plan.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use tfprobe_plugin::lock;

use crate::profile::{INVENTED_ACCOUNT, Placement};

/// An HTTP request of a provider, to its API or to its proxy.
#[derive(Clone, Debug, Default)]
pub struct ApiRequest {
    /// The HTTP method, such as `POST` or `CONNECT`.
    pub method: String,
    /// The headers, whose names may be in any case.
    pub headers: Vec<(String, String)>,
    /// The body. Its start is enough.
    pub body: Vec<u8>,
}

/// The answer to an [`ApiRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiResponse {
    /// The HTTP status.
    pub status: u16,
    /// The value of `Content-Type`.
    pub content_type: &'static str,
    /// The whole body.
    pub body: String,
}

/// The API of one process. It counts requests, which is how a call is known to need the network.
#[derive(Default)]
pub struct MockApi {
    placement: Mutex<Placement>,
    requests: AtomicU64,
    blocked: Mutex<Option<Counter>>,
}

type Counter = Box<dyn Fn() -> u64 + Send + Sync>;

impl fmt::Debug for MockApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MockApi").field("requests", &self.requests).finish_non_exhaustive()
    }
}

const REFUSAL: &str = "tfprobe simulates this provider, so there is no API to call";

impl MockApi {
    /// An API for a program that is no provider.
    pub fn of_the_invented_account() -> Self {
        Self {
            placement: Mutex::new(Placement {
                account: INVENTED_ACCOUNT.to_owned(),
                ..Placement::default()
            }),
            ..Self::default()
        }
    }

    /// Answers a request. The answer depends only on the request and on the provider's
    /// configuration.
    pub fn answer(&self, request: &ApiRequest) -> ApiResponse {
        let body = String::from_utf8_lossy(&request.body);
        if body.split('&').any(|field| field == "Action=GetCallerIdentity") {
            return caller_identity(&lock(&self.placement));
        }
        self.requests.fetch_add(1, Ordering::SeqCst);
        let json = |status, body: String| ApiResponse {
            status,
            content_type: "application/x-amz-json-1.0",
            body,
        };
        let error = |name| json(400, format!(r#"{{"__type":"{name}","message":"{REFUSAL}"}}"#));
        let target =
            request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("x-amz-target"));
        match target.and_then(|(_, value)| value.rsplit('.').next()) {
            // Without these two answers a table or a state machine cannot be planned at all.
            Some("DescribeTable") => error("ResourceNotFoundException"),
            Some("ValidateStateMachineDefinition") => {
                json(200, r#"{"result":"OK","diagnostics":[]}"#.into())
            }
            Some(_) => error("Simulated"),
            // No SDK retries either status.
            None => ApiResponse {
                status: if request.method == "CONNECT" { 403 } else { 400 },
                content_type: "text/plain",
                body: REFUSAL.into(),
            },
        }
    }

    pub(super) fn set_placement(&self, placement: Placement) {
        *lock(&self.placement) = placement;
    }

    /// Counts the connections that the process tries to open to anywhere else as requests too.
    /// `counter` gives their number, and replaces the counter of an earlier start of the process.
    pub fn count_blocked(&self, counter: Counter) {
        *lock(&self.blocked) = Some(counter);
    }

    /// Returns a count that changes whenever the process tries to use the network.
    pub(super) fn attempts(&self) -> u64 {
        self.requests.load(Ordering::SeqCst)
            + lock(&self.blocked).as_ref().map_or(0, |counter| counter())
    }
}

fn caller_identity(placement: &Placement) -> ApiResponse {
    let (account, partition) = (&placement.account, placement.partition());
    let body = format!(
        "<GetCallerIdentityResponse xmlns=\"https://sts.amazonaws.com/doc/2011-06-15/\">\
         <GetCallerIdentityResult><Arn>arn:{partition}:iam::{account}:user/simulated</Arn>\
         <UserId>AIDASIMULATED00000000</UserId><Account>{account}</Account>\
         </GetCallerIdentityResult></GetCallerIdentityResponse>"
    );
    ApiResponse { status: 200, content_type: "text/xml", body }
}
