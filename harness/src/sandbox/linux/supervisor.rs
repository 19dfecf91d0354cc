//! Answers the `socket` and `connect` calls of a program that has no network namespace.
//!
//! The program never gets an internet socket. It gets one end of a pair of unix sockets, whose
//! other end serves the API. No `connect` reaches the kernel: one to the API's address is said to
//! have succeeded, and any other fails and is counted.

use std::fs::File;
use std::io;
use std::net::SocketAddrV4;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};

use nix::errno::Errno;
use nix::libc::{self, seccomp_notif};

use super::descriptors;
use crate::sandbox::{API_ADDRESS, Connection};

/// The bits of `socket`'s second argument that hold the type, and not flags.
const SOCKET_TYPE: i32 = 0xf;

/// Returns when the program has ended or `channel` is shut. Its calls fail from then on.
pub(super) fn run(
    channel: &UnixStream,
    blocked: &AtomicU64,
    serve: impl Fn(Connection),
) -> io::Result<()> {
    let calls = descriptors::receive(channel.as_fd())?;
    while descriptors::wait_until_readable(calls.as_raw_fd(), channel.as_fd())? {
        // SAFETY: it is a plain C structure, which the kernel wants zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills one `seccomp_notif`.
        if unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } < 0
        {
            // A signal has interrupted the call, and it will be made again.
            continue;
        }
        let block = || {
            blocked.fetch_add(1, Ordering::SeqCst);
            Err(Errno::ENETUNREACH)
        };
        let outcome = if libc::c_long::from(call.data.nr) == libc::SYS_connect {
            if destination(&call) == Some(API_ADDRESS) { Ok(0) } else { block() }
        } else if call.data.args[1] as i32 & SOCKET_TYPE == libc::SOCK_STREAM {
            give_socket(&calls, &call, &serve)
        } else {
            block()
        };
        let (val, error) = outcome.map_or_else(|it| (0, -(it as i32)), |it| (it.into(), 0));
        let response = libc::seccomp_notif_resp { id: call.id, val, error, flags: 0 };
        // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller has gone.
        unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }
    Ok(())
}

/// The IPv4 address that a `connect` names.
fn destination(call: &seccomp_notif) -> Option<SocketAddrV4> {
    let mut bytes = [0; 8];
    let memory = File::open(format!("/proc/{}/mem", call.pid)).ok()?;
    memory.read_exact_at(&mut bytes, call.data.args[1]).ok()?;
    let [family_a, family_b, port_a, port_b, host @ ..] = bytes;
    (i32::from(u16::from_ne_bytes([family_a, family_b])) == libc::AF_INET)
        .then(|| SocketAddrV4::new(host.into(), u16::from_be_bytes([port_a, port_b])))
}

/// Returns the number that the socket has in the program.
fn give_socket(
    calls: &OwnedFd,
    call: &seccomp_notif,
    serve: &impl Fn(Connection),
) -> Result<i32, Errno> {
    let has_flag = |flag| call.data.args[1] as i32 & flag != 0;
    let (theirs, ours) = UnixStream::pair().map_err(|_| Errno::ENFILE)?;
    theirs.set_nonblocking(has_flag(libc::SOCK_NONBLOCK)).map_err(|_| Errno::EINVAL)?;
    let gift = libc::seccomp_notif_addfd {
        id: call.id,
        flags: 0,
        srcfd: theirs.as_raw_fd().cast_unsigned(),
        newfd: 0,
        newfd_flags: if has_flag(libc::SOCK_CLOEXEC) { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
    };
    // SAFETY: this request reads one `seccomp_notif_addfd`.
    let number = unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &gift) };
    Errno::result(number).inspect(|_| serve(ours))
}
