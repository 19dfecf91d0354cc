//! Repeats a request that failed for a passing reason, and reports an outage if that goes on.
//!
//! The client itself repeats a request that gets 429, 503 or 504, and obeys `Retry-After`.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::error::{ClusterError, Result, describe};

/// The API server's own limit on a request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a request is retried. This is short, because a control plane that has died must not
/// hold up its cases.
const RETRY_PERIOD: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Read,
    /// The request writes, and must be safe to repeat.
    Write,
}

fn is_transient(error: &kube::Error, effect: Effect) -> bool {
    match error {
        // It is also how a write is refused for an unknown field, or by a webhook that is down.
        kube::Error::Api(status) if status.code == 500 => effect == Effect::Read,
        kube::Error::Api(status) => matches!(status.code, 429 | 502..=504),
        kube::Error::HyperError(_) | kube::Error::Service(_) => true,
        _ => false,
    }
}

pub(super) async fn with_retries<T, F: Future<Output = kube::Result<T>>>(
    effect: Effect,
    request: impl Fn() -> F,
) -> Result<T> {
    let mut failing_since = None;
    loop {
        match answer_within(REQUEST_TIMEOUT, request()).await? {
            Err(error) if is_transient(&error, effect) => {
                if failing_since.get_or_insert_with(Instant::now).elapsed() >= RETRY_PERIOD {
                    return Err(ClusterError::Outage(describe(&error)));
                }
                sleep(PAUSE).await;
            }
            answer => return Ok(answer?),
        }
    }
}

async fn answer_within<T>(limit: Duration, request: impl Future<Output = T>) -> Result<T> {
    timeout(limit, request).await.map_err(|_| {
        let limit = humantime::format_duration(limit);
        ClusterError::Outage(format!("it was silent, or put a request off, for {limit}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn silence_is_an_outage() {
        let answer = answer_within(Duration::from_millis(10), std::future::pending::<()>()).await;
        assert!(matches!(answer, Err(ClusterError::Outage(_))));
    }
}
