//! Answers the system calls that neither a namespace nor Landlock can decide.
//!
//! A `connect` to a unix socket, and a change to a file's mode, owner or times, go ahead only in the
//! program's own folders. The program could change the path after it has been read here, so this
//! holds back honest programs only.
//!
//! Without a network namespace, a program that has an API never gets an internet socket. It gets one
//! end of a pair of unix sockets, whose other end serves the API. A `connect` to the API's address
//! is said to have succeeded, and any other fails and is counted.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::net::SocketAddrV4;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use nix::errno::Errno;
use nix::libc::{self, c_long, seccomp_notif};

use super::filter::SOCKET_TYPE;
use super::{Api, Blocked, descriptors};
use crate::files;
use crate::sandbox::API_ADDRESS;

/// The number of `fchmodat2`, which is the same on every architecture.
const SYS_FCHMODAT2: c_long = 452;

/// The calls that change a file's metadata, whose first argument is the file's path.
const BY_PATH: &[c_long] = &[
    libc::SYS_truncate,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
];

/// Calls that change a file's metadata, and name the file by a descriptor.
const BY_DESCRIPTOR: &[c_long] =
    &[libc::SYS_fchmod, libc::SYS_fchown, libc::SYS_fsetxattr, libc::SYS_fremovexattr];

/// Calls that change a file's metadata, and name the file by a folder's descriptor and a path from
/// there.
const BY_BOTH: &[c_long] =
    &[libc::SYS_fchmodat, SYS_FCHMODAT2, libc::SYS_fchownat, libc::SYS_utimensat];

pub(super) fn metadata_calls() -> Vec<c_long> {
    [BY_PATH, BY_DESCRIPTOR, BY_BOTH].concat()
}

pub(super) struct Supervisor {
    pub own_folders: Vec<PathBuf>,
    /// `Some` if internet sockets are supervised too.
    pub api: Option<Api>,
    pub blocked: Arc<Blocked>,
}

enum Answer {
    /// The kernel makes the call as it is.
    Proceed,
    Return(i32),
    Fail(Errno),
}

impl Supervisor {
    /// Supervises each program that sends its descriptor through `channel`, until all of that
    /// program's processes have ended.
    pub fn start(self, channel: UnixStream) {
        let supervisor = Arc::new(self);
        std::thread::spawn(move || {
            while let Ok(calls) = descriptors::receive(channel.as_fd()) {
                let supervisor = supervisor.clone();
                std::thread::spawn(move || supervisor.serve(&calls));
            }
        });
    }

    fn serve(&self, calls: &OwnedFd) -> io::Result<()> {
        while descriptors::wait_until_readable(calls.as_raw_fd(), None)? {
            // SAFETY: it is a plain C structure, which the kernel wants zeroed.
            let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: this request fills one `seccomp_notif`.
            if unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }
                < 0
            {
                // A signal has interrupted the call, and it will be made again.
                continue;
            }
            let mut response = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
            match self.answer(calls, &call) {
                Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
                Answer::Return(value) => response.val = value.into(),
                Answer::Fail(errno) => response.error = -(errno as i32),
            }
            // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller has gone.
            unsafe { libc::ioctl(calls.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
        }
        Ok(())
    }

    fn answer(&self, calls: &OwnedFd, call: &seccomp_notif) -> Answer {
        let [first, second, ..] = call.data.args;
        let number = c_long::from(call.data.nr);
        let (descriptor, path) = match (number, &self.api) {
            (libc::SYS_connect, _) => return self.connect(call),
            (libc::SYS_socket, Some(api)) if second as i32 & SOCKET_TYPE == libc::SOCK_STREAM => {
                return give_socket(calls, call, api).map_or_else(Answer::Fail, Answer::Return);
            }
            (libc::SYS_socket, _) => return self.block(),
            _ if BY_PATH.contains(&number) => (libc::AT_FDCWD, first),
            _ if BY_DESCRIPTOR.contains(&number) => (first as i32, 0),
            _ => (first as i32, second),
        };
        let path = if path == 0 {
            Some(Vec::new())
        } else {
            read_memory(call, path, libc::PATH_MAX as usize)
        };
        if path.is_some_and(|path| self.is_own(call, descriptor, &path)) {
            Answer::Proceed
        } else {
            Answer::Fail(Errno::EROFS)
        }
    }

    fn connect(&self, call: &seccomp_notif) -> Answer {
        let length = (call.data.args[2] as u32 as usize).min(size_of::<libc::sockaddr_un>());
        let address = read_memory(call, call.data.args[1], length).unwrap_or_default();
        let Some((family, rest)) = address.split_first_chunk() else { return self.block() };
        match (i32::from(u16::from_ne_bytes(*family)), rest) {
            // The name of an abstract socket starts with a zero, and is in no folder.
            (libc::AF_UNIX, [1..=u8::MAX, ..]) if self.is_own(call, libc::AT_FDCWD, rest) => {
                Answer::Proceed
            }
            (libc::AF_UNIX, _) => self.block(),
            // The network namespace sees to the rest, or else the program has no such socket.
            _ if self.api.is_none() => Answer::Proceed,
            (libc::AF_INET, &[port_high, port_low, a, b, c, d, ..])
                if SocketAddrV4::new(
                    [a, b, c, d].into(),
                    u16::from_be_bytes([port_high, port_low]),
                ) == API_ADDRESS =>
            {
                Answer::Return(0)
            }
            _ => self.block(),
        }
    }

    fn block(&self) -> Answer {
        self.blocked.by_the_filter.fetch_add(1, Ordering::SeqCst);
        Answer::Fail(Errno::ENETUNREACH)
    }

    /// Whether a path, which ends at its first zero and starts at the caller's `descriptor`, leads
    /// into one of the program's own folders.
    fn is_own(&self, call: &seccomp_notif, descriptor: i32, path: &[u8]) -> bool {
        let path =
            Path::new(OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or(path)));
        let caller = PathBuf::from(format!("/proc/{}", call.pid));
        let whole = match path.strip_prefix("/proc/self") {
            Ok(rest) => caller.join(rest),
            Err(_) if descriptor == libc::AT_FDCWD => caller.join("cwd").join(path),
            Err(_) => caller.join(format!("fd/{descriptor}")).join(path),
        };
        let real = files::resolved(Path::new("/"), &whole);
        real.is_some_and(|real| self.own_folders.iter().any(|folder| real.starts_with(folder)))
    }
}

/// Up to `length` bytes of the caller's memory. There are fewer where its memory ends.
fn read_memory(call: &seccomp_notif, address: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    let count =
        File::open(format!("/proc/{}/mem", call.pid)).ok()?.read_at(&mut bytes, address).ok()?;
    bytes.truncate(count);
    Some(bytes)
}

/// Returns the number that the socket has in the program.
fn give_socket(calls: &OwnedFd, call: &seccomp_notif, serve: &Api) -> Result<i32, Errno> {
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
