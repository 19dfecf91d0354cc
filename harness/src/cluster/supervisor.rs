//! Keeps the control plane's processes alive together or not at all.
//!
//! Without its controllers or etcd an API server stays up, and whatever waits on it waits until
//! its own timeout. Once the server is stopped too, every provider's requests fail at once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{Context, Error, Result};
use crate::process::Child;

const INTERVAL: Duration = Duration::from_millis(250);

/// The living processes, or else why there are none.
struct Members(Mutex<Result<Vec<Child>>>);

impl Members {
    fn lock(&self) -> MutexGuard<'_, Result<Vec<Child>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check(&self) -> Result<()> {
        let mut members = self.lock();
        let checked = members.as_ref().map_err(Error::clone)?.iter().try_for_each(check_alive);
        checked.inspect_err(|error| *members = Err(error.clone()))
    }
}

fn check_alive(child: &Child) -> Result<()> {
    child.try_wait()?.map_or(Ok(()), |output| {
        let (name, status, words) = (child.name(), output.status, output.output_tail());
        Err(Error::new(format!(
            "the control plane's {name} died ({status}); its last lines:\n{words}"
        )))
    })
}

/// Dropping it kills the processes.
pub(super) struct Supervisor(Arc<Members>);

impl Supervisor {
    pub fn start() -> Result<Self> {
        let members = Arc::new(Members(Mutex::new(Ok(Vec::new()))));
        let watched = members.clone();
        let watch = move || {
            while watched.check().is_ok() {
                std::thread::sleep(INTERVAL);
            }
        };
        std::thread::Builder::new().spawn(watch).context("cannot watch the control plane")?;
        Ok(Self(members))
    }

    pub fn adopt(&self, child: Child) -> Result<()> {
        self.0.lock().as_mut().map(|members| members.push(child)).map_err(|error| error.clone())
    }

    /// An error that says which process died first, if one did.
    pub fn check_alive(&self) -> Result<()> {
        self.0.check()
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        *self.0.lock() = Err(Error::new("the control plane was stopped"));
    }
}
