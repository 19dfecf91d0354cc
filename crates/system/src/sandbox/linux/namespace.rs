//! A user namespace in which the user stays who they are, with a network that has only loopback.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::sys::stat::Mode;
use nix::unistd::{getegid, geteuid, write};

use crate::process::is_scratch;
use crate::sandbox::API_ADDRESS;

/// Where services such as Docker, D-Bus and the resolver listen. Their unix sockets are files, which
/// a network namespace does not hide. They are covered for the sake of a machine with no supervisor.
const SERVICE_FOLDER: &str = "/run";
const SERVICE_DEPTH: usize = 4;
/// The counters that rise when a connection or a datagram has nowhere to go.
const FAILURE_COUNTERS: [&str; 5] =
    ["OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes", "Udp6NoPorts"];

/// All that entering needs, since nothing may be allocated between `fork` and `exec`.
pub(super) struct Namespace {
    user_map: String,
    group_map: String,
    hidden_sockets: Vec<CString>,
}

impl Namespace {
    pub fn new() -> Self {
        Self::hiding(Path::new(SERVICE_FOLDER))
    }

    /// One in which the unix sockets that are now below `folder` cannot be reached.
    pub fn hiding(folder: &Path) -> Self {
        let walk = walkdir::WalkDir::new(folder).max_depth(SERVICE_DEPTH).into_iter();
        let entries = walk.filter_entry(|entry| !is_scratch(entry.file_name())).flatten();
        let sockets = entries.filter(|entry| entry.file_type().is_socket());
        let paths =
            sockets.flat_map(|socket| CString::new(socket.into_path().into_os_string().into_vec()));
        Self {
            user_map: format!("{0} {0} 1", geteuid()),
            group_map: format!("{0} {0} 1", getegid()),
            hidden_sockets: paths.collect(),
        }
    }

    /// Moves the calling process, which must have one thread, into namespaces of its own.
    pub fn enter(&self) -> io::Result<()> {
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS)?;
        for (file, text) in [
            (c"/proc/self/setgroups", "deny"),
            (c"/proc/self/uid_map", &self.user_map),
            (c"/proc/self/gid_map", &self.group_map),
        ] {
            write(open(file, OFlag::O_WRONLY | OFlag::O_CLOEXEC, Mode::empty())?, text.as_bytes())?;
        }
        self.hidden_sockets.iter().try_for_each(|path| hide(path))?;
        bring_up_loopback()
    }
}

fn hide(path: &CStr) -> io::Result<()> {
    match mount(Some(c"/dev/null"), path, None::<&CStr>, MsFlags::MS_BIND, None::<&CStr>) {
        // It has gone since, or the user cannot reach it anyway.
        Ok(()) | Err(Errno::ENOENT | Errno::EACCES) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn bring_up_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    // SAFETY: it is a plain C structure, for which all zeroes are valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this call reads one `ifreq`.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) })?;
    Ok(())
}

/// A socket stays in the namespace in which it was made, whichever process then holds it.
pub(super) fn listen() -> io::Result<OwnedFd> {
    TcpListener::bind(API_ADDRESS).map(OwnedFd::from)
}

/// The calling process's statistics for IPv4 and for IPv6. The second is empty if the kernel has
/// no IPv6.
pub(super) fn open_statistics() -> io::Result<[OwnedFd; 2]> {
    let read = |path: &CStr| open(path, OFlag::O_RDONLY | OFlag::O_CLOEXEC, Mode::empty());
    Ok([read(c"/proc/self/net/snmp")?, read(c"/proc/self/net/snmp6").or(read(c"/dev/null"))?])
}

pub(super) fn failed_connections(statistics: &File) -> u64 {
    let (mut bytes, mut length) = ([0; 16 << 10], 0);
    while let Ok(more @ 1..) = statistics.read_at(&mut bytes[length..], length as u64) {
        length += more;
    }
    sum_of_failures(&String::from_utf8_lossy(&bytes[..length]))
}

/// One file has lines of names, each followed by a line of values. The other has a name and a
/// value on each line.
fn sum_of_failures(statistics: &str) -> u64 {
    let lines =
        Vec::from_iter(statistics.lines().map(|line| Vec::from_iter(line.split_whitespace())));
    let tables = lines.windows(2).filter(|both| both[0].first() == both[1].first());
    let in_tables = tables.flat_map(|both| both[0].iter().zip(&both[1]));
    let on_lines = lines.iter().filter_map(|line| line.first().zip(line.get(1)));
    let counted = in_tables.chain(on_lines).filter(|(name, _)| FAILURE_COUNTERS.contains(name));
    counted.filter_map(|(_, value)| value.parse::<u64>().ok()).sum()
}
