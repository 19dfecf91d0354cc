//! The two reasons to stop early: time is up, or the user asked.

use std::time::{Duration, Instant};

use super::signals;
use crate::error::{Error, Result, bail};

pub(super) const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Deadline {
    started: Instant,
    limit: Duration,
    signals_tolerated: usize,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self { started: Instant::now(), limit, signals_tolerated: 0 }
    }

    /// A deadline for cleaning up, which has to go on after the first signal.
    pub fn for_teardown(limit: Duration) -> Self {
        Self { signals_tolerated: 1, ..Self::after(limit) }
    }

    /// The same limit, counted from now.
    pub fn renewed(self) -> Self {
        Self { started: Instant::now(), ..self }
    }

    /// Runs `work` without counting its time, as for an install that only the first case pays for.
    pub fn paused<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let paused = Instant::now();
        let done = work();
        self.started += paused.elapsed();
        done
    }

    /// Counts time that was spent elsewhere.
    pub fn count(&mut self, spent: Duration) {
        self.started = self.started.checked_sub(spent).unwrap_or(self.started);
    }

    pub fn check(&self) -> Result<()> {
        if signals::received() > self.signals_tolerated {
            return Err(Error::interrupted());
        }
        if self.started.elapsed() > self.limit {
            bail!("timed out after {}", humantime::format_duration(self.limit));
        }
        Ok(())
    }

    /// Repeats `attempt` until it gives a value.
    pub fn poll<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        loop {
            if let Some(value) = attempt()? {
                return Ok(value);
            }
            self.check()?;
            std::thread::sleep(POLL);
        }
    }

    pub fn block_on<T>(
        &self,
        runtime: &tokio::runtime::Handle,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                match tokio::time::timeout(POLL, &mut work).await {
                    Ok(done) => return Ok(done),
                    Err(_) => self.check()?,
                }
            }
        })
    }
}
