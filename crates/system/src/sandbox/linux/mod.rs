//! The ways to confine a program without privileges, and the choice between them.
//!
//! | | With user namespaces | Without |
//! |---|---|---|
//! | The network | A namespace with only loopback | The filter refuses internet sockets |
//! | Writes | Read-only mounts, or else Landlock | Landlock |
//! | Unix sockets | The supervisor | The supervisor |

mod descriptors;
mod filter;
mod namespace;
mod supervisor;
#[cfg(test)]
mod tests;
mod writes;

use std::fs::File;
use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use filter::{Filter, InternetSockets};
use namespace::Namespace;
use supervisor::Supervisor;
use tfprobe_model::{Word, words};
use writes::{WriteBarrier, WriteRules};

use super::Connection;
use crate::error::{Context, Error, Result};
use crate::process::{BeforeExec, Command, Deadline, Scratch};

const CHOICE_VARIABLE: &str = "TFPROBE_SANDBOX";
const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);

words! {
    /// How the network is cut off, in the order of preference.
    Mechanism {
        /// A user namespace, and in it a network namespace that has only loopback.
        Namespace = "namespace",
        /// A filter that lets a program have no internet socket.
        Seccomp = "seccomp",
    }
}

/// Takes a program's connection to the API's address.
type Api = Arc<dyn Fn(Connection) + Send + Sync>;

pub struct Sandbox {
    /// `None` if the filter has to cut off the network alone.
    namespace: Option<Arc<Namespace>>,
    /// `None` if nothing on this machine can keep a program from writing.
    write_barrier: Option<WriteBarrier>,
    /// False where a container or WSL has taken the one seccomp listener that a process may have.
    is_supervised: bool,
}

/// Hands on one program's connections to the API's address, until it is dropped.
pub struct Gateway {
    /// The program sends its listener through this. Shutting it ends the thread that accepts.
    channel: Arc<UnixStream>,
    blocked: Arc<Blocked>,
}

/// The connections that a program tried to make to any other address.
#[derive(Default)]
struct Blocked {
    by_the_filter: AtomicU64,
    /// The kernel's statistics of the program's network namespace.
    statistics: OnceLock<Vec<File>>,
}

impl Sandbox {
    /// The strictest confinement under which a program really starts on this machine.
    pub fn detect() -> Result<Self> {
        let mechanisms = match std::env::var(CHOICE_VARIABLE).unwrap_or_default().as_str() {
            "" => Mechanism::ALL.to_vec(),
            word => vec![Mechanism::from_word(word).ok_or_else(|| {
                Error::new(format!("{CHOICE_VARIABLE}: there is no sandbox `{word}`"))
                    .suggest(word, Mechanism::words())
            })?],
        };
        let mut failures = Vec::new();
        for mechanism in mechanisms {
            match Self::strictest(mechanism) {
                Ok(sandbox) => {
                    let (writes, supervised) = (sandbox.write_barrier, sandbox.is_supervised);
                    tracing::info!(%mechanism, ?writes, supervised, "chose the sandbox");
                    return Ok(sandbox);
                }
                Err(error) => failures.push(format!("{mechanism}: {error}")),
            }
        }
        let failures = failures.join("; ");
        Err(Error::new(format!("simulation cannot cut off the network here ({failures})")).help(
            "it needs unprivileged user namespaces, or else seccomp notifications (Linux 5.9)",
        ))
    }

    fn strictest(mechanism: Mechanism) -> Result<Self> {
        let namespace = (mechanism == Mechanism::Namespace).then(|| Arc::new(Namespace::new()));
        let mut last = Error::new("nothing was tried");
        for is_supervised in [true, false] {
            for write_barrier in
                [Some(WriteBarrier::ReadOnlyMounts), Some(WriteBarrier::Landlock), None]
            {
                let needs_namespace =
                    !is_supervised || write_barrier == Some(WriteBarrier::ReadOnlyMounts);
                if needs_namespace && namespace.is_none() {
                    continue;
                }
                let sandbox = Self { namespace: namespace.clone(), write_barrier, is_supervised };
                match sandbox.try_out() {
                    Ok(()) => return Ok(sandbox),
                    Err(error) => last = error,
                }
            }
        }
        Err(last)
    }

    fn try_out(&self) -> Result<()> {
        let folder = Scratch::new()?;
        let (before_exec, _gateway) = self.with_gateway(&[folder.path().to_owned()], drop)?;
        let trial = Command::new("/bin/sh").args(["-c", ":"]).dir(folder.path());
        trial.before_exec(Some(before_exec)).read(&Deadline::after(TRIAL_TIMEOUT)).map(drop)
    }

    /// Whether a program can reach no file and no socket outside its own folders. If not, only
    /// programs whose effects are known may be run.
    pub fn is_sealed(&self) -> bool {
        self.write_barrier.is_some() && self.is_supervised
    }

    /// Returns a confinement for any number of programs, which reach nothing but what is in these
    /// folders.
    pub fn offline(&self, own_folders: &[PathBuf]) -> Result<BeforeExec> {
        self.confine(own_folders, None, Arc::default(), None)
    }

    /// Returns a confinement for one launch of a program, whose connections to the API's address go
    /// to `serve`.
    pub fn with_gateway(
        &self,
        own_folders: &[PathBuf],
        serve: impl Fn(Connection) + Send + Sync + 'static,
    ) -> Result<(BeforeExec, Gateway)> {
        let (channel, ours) = UnixStream::pair().context("cannot create the sandbox")?;
        let gateway = Gateway { channel: Arc::new(channel), blocked: Arc::default() };
        let blocked = gateway.blocked.clone();
        if self.namespace.is_none() {
            return Ok((self.confine(own_folders, Some(Arc::new(serve)), blocked, None)?, gateway));
        }
        std::thread::spawn(move || accept_connections(&ours, &blocked, serve));
        let before_exec =
            self.confine(own_folders, None, Arc::default(), Some(gateway.channel.clone()))?;
        Ok((before_exec, gateway))
    }

    /// The API's connections go to `api` through the supervisor, or else to a listener in the
    /// program's namespace, which it sends through `listener_channel`.
    fn confine(
        &self,
        own_folders: &[PathBuf],
        api: Option<Api>,
        blocked: Arc<Blocked>,
        listener_channel: Option<Arc<UnixStream>>,
    ) -> Result<BeforeExec> {
        let namespace = self.namespace.clone();
        let rules =
            self.write_barrier.map(|barrier| WriteRules::new(barrier, own_folders)).transpose()?;
        let internet = match (&namespace, &api) {
            (Some(_), _) => InternetSockets::Allowed,
            (None, Some(_)) => InternetSockets::Supervised,
            (None, None) => InternetSockets::Refused,
        };
        let mut supervised = Vec::new();
        if self.is_supervised {
            supervised.push(nix::libc::SYS_connect);
            if self.write_barrier != Some(WriteBarrier::ReadOnlyMounts) {
                supervised.extend(supervisor::metadata_calls());
            }
        }
        let filter = Filter::new(internet, &supervised);
        let (calls_channel, ours) = UnixStream::pair().context("cannot create the sandbox")?;
        Supervisor { own_folders: own_folders.to_vec(), api, blocked }.start(ours);
        Ok(Arc::new(move || {
            if let Some(namespace) = &namespace {
                namespace.enter()?;
            }
            if let Some(channel) = &listener_channel {
                descriptors::send(channel.as_fd(), namespace::listen()?)?;
                for file in namespace::open_statistics()? {
                    descriptors::send(channel.as_fd(), file)?;
                }
            }
            if let Some(rules) = &rules {
                rules.enforce()?;
            }
            match filter.install()? {
                Some(calls) => descriptors::send(calls_channel.as_fd(), calls),
                None => Ok(()),
            }
        }))
    }
}

fn accept_connections(
    channel: &UnixStream,
    blocked: &Blocked,
    serve: impl Fn(Connection),
) -> io::Result<()> {
    let receive = || descriptors::receive(channel.as_fd());
    let listener = TcpListener::from(receive()?);
    blocked.statistics.set(vec![receive()?.into(), receive()?.into()]).ok();
    listener.set_nonblocking(true)?;
    while descriptors::wait_until_readable(listener.as_raw_fd(), Some(channel.as_fd()))? {
        if let Ok((stream, _)) = listener.accept() {
            serve(OwnedFd::from(stream).into());
        }
    }
    Ok(())
}

impl Gateway {
    /// Tells how many connections the program has tried to make to any other address so far.
    pub fn blocked_counter(&self) -> Box<dyn Fn() -> u64 + Send + Sync> {
        let blocked = self.blocked.clone();
        Box::new(move || {
            let statistics = blocked.statistics.get().into_iter().flatten();
            blocked.by_the_filter.load(Ordering::SeqCst)
                + statistics.map(namespace::failed_connections).sum::<u64>()
        })
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.channel.shutdown(Shutdown::Both);
    }
}
