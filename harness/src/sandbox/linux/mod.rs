//! The two ways to cut off the network without privileges, and the choice between them.

mod descriptors;
mod filter;
mod namespace;
mod supervisor;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use filter::{Filter, InternetSockets};
use namespace::Namespace;
use tfprobe_model::{Word, words};

use super::Connection;
use crate::error::{Context, Error, Result};
use crate::process::{BeforeExec, Command, Deadline};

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

pub struct Sandbox {
    /// `None` if the filter has to do it alone.
    namespace: Option<Arc<Namespace>>,
}

/// Hands on one program's connections to the API's address, until it is dropped.
pub struct Gateway {
    /// The program sends its descriptors through this. Shutting it ends the thread that serves them.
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
    /// The first mechanism under which a program really starts on this machine.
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
            match Self::tried(mechanism) {
                Ok(sandbox) => {
                    tracing::info!(%mechanism, "chose the sandbox");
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

    fn tried(mechanism: Mechanism) -> Result<Self> {
        let namespace = (mechanism == Mechanism::Namespace).then(|| Arc::new(Namespace::new()));
        let sandbox = Self { namespace };
        let (before_exec, _gateway) = sandbox.with_gateway(drop)?;
        let trial = Command::new("/bin/sh").args(["-c", ":"]).before_exec(Some(before_exec));
        trial.read(&Deadline::after(TRIAL_TIMEOUT)).map(|_| sandbox)
    }

    /// For a program that reaches nothing but unix sockets.
    pub fn offline(&self) -> BeforeExec {
        let namespace = self.namespace.clone();
        let filter = Filter::new(match namespace {
            Some(_) => InternetSockets::Allowed,
            None => InternetSockets::Refused,
        });
        Arc::new(move || {
            namespace.iter().try_for_each(|it| it.enter())?;
            filter.install().map(drop)
        })
    }

    /// For one launch of a program whose connections to the API's address go to `serve`.
    pub fn with_gateway(
        &self,
        serve: impl Fn(Connection) + Send + 'static,
    ) -> Result<(BeforeExec, Gateway)> {
        let (channel, ours) = UnixStream::pair().context("cannot create the sandbox")?;
        let gateway = Gateway { channel: Arc::new(channel), blocked: Arc::default() };
        let (channel, blocked) = (gateway.channel.clone(), gateway.blocked.clone());
        let before_exec: BeforeExec = match self.namespace.clone() {
            Some(namespace) => {
                let filter = Filter::new(InternetSockets::Allowed);
                std::thread::spawn(move || accept_connections(&ours, &blocked, serve));
                Arc::new(move || {
                    namespace.enter()?;
                    descriptors::send(channel.as_fd(), namespace::listen()?)?;
                    for file in namespace::open_statistics()? {
                        descriptors::send(channel.as_fd(), file)?;
                    }
                    filter.install().map(drop)
                })
            }
            None => {
                let filter = Filter::new(InternetSockets::Supervised);
                std::thread::spawn(move || supervisor::run(&ours, &blocked.by_the_filter, serve));
                Arc::new(move || {
                    let notifications = filter.install()?.ok_or(io::ErrorKind::Unsupported)?;
                    descriptors::send(channel.as_fd(), notifications)
                })
            }
        };
        Ok((before_exec, gateway))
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
    while descriptors::wait_until_readable(listener.as_raw_fd(), channel.as_fd())? {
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
