//! Keeps the control plane's processes alive together or not at all.
//!
//! Without its controllers or etcd an API server stays up, and whatever waits on it waits until
//! its own timeout. Once the server is stopped too, every provider's requests fail at once.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tfprobe_system::error::{Context, Error, ErrorKind, Result};
use tfprobe_system::process::Child;
use tfprobe_system::sync::lock;

const INTERVAL: Duration = Duration::from_millis(250);

/// The living processes, or else why there are none.
struct Members(Mutex<Result<Vec<Child>>>);

impl Members {
    fn lock(&self) -> MutexGuard<'_, Result<Vec<Child>>> {
        lock(&self.0)
    }

    fn check(&self) -> Result<()> {
        let mut members = self.lock();
        let checked = members.as_ref().map_err(Error::clone)?.iter().try_for_each(check_alive);
        checked.inspect_err(|error| *members = Err(error.clone()))
    }
}

fn check_alive(child: &Child) -> Result<()> {
    let Some(output) = child.try_wait()? else { return Ok(()) };
    let (name, status, tail) = (child.name(), output.status, output.output_tail());
    // The programs exit with 1 whatever went wrong, so only their output can tell this cause.
    let is_port_taken = tail.contains("address already in use");
    let message = format!("the control plane's {name} died ({status}); its last lines:\n{tail}");
    Err(Error::new(message).with_kind(if is_port_taken {
        ErrorKind::PortTaken
    } else {
        ErrorKind::Other
    }))
}

/// A group of processes, which are killed when the supervisor is dropped.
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

    /// Fails if a process has died, and says which was first.
    pub fn check_alive(&self) -> Result<()> {
        self.0.check()
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        *self.0.lock() = Err(Error::new("the control plane was stopped"));
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_system::process::{Command, Deadline};

    use super::*;

    #[test]
    fn a_server_that_lost_its_port_is_told_from_one_that_died_otherwise() {
        for (line, kind) in [
            ("bind: address already in use", ErrorKind::PortTaken),
            ("unknown flag", ErrorKind::Other),
        ] {
            let script = format!("echo {line} >&2; exit 1");
            let child = Command::new("/bin/sh").args(["-c", &script]).spawn().unwrap();
            let error =
                Deadline::after(Duration::from_secs(120)).poll(|| Ok(check_alive(&child).err()));
            assert_eq!(error.unwrap().kind, kind);
        }
    }
}
