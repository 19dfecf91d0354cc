//! The seccomp filter. Under a network namespace it closes the ways that a namespace leaves open,
//! such as vsock. Without one it is what keeps a program off the network.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use nix::errno::Errno;
use nix::libc::{self, sock_filter};

/// The kernel's `AUDIT_ARCH_*` for this build. Both are little-endian.
const ARCHITECTURE: Option<u32> = if cfg!(all(target_arch = "x86_64", target_pointer_width = "64"))
{
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};
/// The bits of `socket`'s second argument that hold the type, and not flags.
pub(super) const SOCKET_TYPE: i32 = 0xf;

/// The x32 interface has x86-64's architecture, and its own numbers from here on.
const FIRST_X32_CALL: u32 = 0x4000_0000;
/// System calls that can make a socket, or take another process's, without a call that the filter
/// would see.
const REFUSED_CALLS: [libc::c_long; 5] = [
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_pidfd_getfd,
    libc::SYS_ptrace,
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InternetSockets {
    /// Connections lead nowhere, because of the program's network namespace.
    Allowed,
    Refused,
    /// Each `socket` for one is answered by the supervisor instead.
    Supervised,
}

pub(super) struct Filter {
    program: Vec<sock_filter>,
    is_supervised: bool,
}

fn instruction(code: u32, k: u32, [jt, jf]: [u8; 2]) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

fn load(offset: usize) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, [0, 0])
}

fn answer(action: u32) -> sock_filter {
    instruction(libc::BPF_RET | libc::BPF_K, action, [0, 0])
}

fn answer_if(test: u32, value: u32, action: u32) -> [sock_filter; 2] {
    [instruction(libc::BPF_JMP | test | libc::BPF_K, value, [0, 1]), answer(action)]
}

fn answer_unless(value: u32, action: u32) -> [sock_filter; 2] {
    [instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value, [1, 0]), answer(action)]
}

fn fail(errno: Errno) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

impl Filter {
    /// `supervised` are the calls that wait for the supervisor's answer.
    pub fn new(sockets: InternetSockets, supervised: &[libc::c_long]) -> Self {
        use libc::{BPF_JEQ, BPF_JGE, SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF, seccomp_data};
        use std::mem::offset_of;

        let is_supervised = !supervised.is_empty();
        // Another architecture numbers its calls differently, so the rest would mean nothing.
        let mut program = vec![load(offset_of!(seccomp_data, arch))];
        program.extend(answer_unless(ARCHITECTURE.unwrap_or(0), libc::SECCOMP_RET_KILL_PROCESS));
        program.push(load(offset_of!(seccomp_data, nr)));
        program.extend(answer_if(BPF_JGE, FIRST_X32_CALL, fail(Errno::ENOSYS)));
        for call in REFUSED_CALLS {
            program.extend(answer_if(BPF_JEQ, call as u32, fail(Errno::ENOSYS)));
        }
        for call in supervised {
            program.extend(answer_if(BPF_JEQ, *call as u32, SECCOMP_RET_USER_NOTIF));
        }
        program.extend(answer_unless(libc::SYS_socket as u32, SECCOMP_RET_ALLOW));

        let (internet, netlink) = match sockets {
            InternetSockets::Allowed => (SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW),
            InternetSockets::Refused => (fail(Errno::ENETUNREACH), fail(Errno::EAFNOSUPPORT)),
            InternetSockets::Supervised => (SECCOMP_RET_USER_NOTIF, fail(Errno::EAFNOSUPPORT)),
        };
        program.push(load(offset_of!(seccomp_data, args)));
        for (family, action) in
            [(libc::AF_INET, internet), (libc::AF_INET6, internet), (libc::AF_NETLINK, netlink)]
        {
            program.extend(answer_if(BPF_JEQ, family as u32, action));
        }
        program.extend(answer_unless(libc::AF_UNIX as u32, fail(Errno::EAFNOSUPPORT)));
        // A datagram can be sent to any path with no `connect`, as to the system's log.
        program.push(load(offset_of!(seccomp_data, args) + size_of::<u64>()));
        program.push(instruction(
            libc::BPF_ALU | libc::BPF_AND | libc::BPF_K,
            SOCKET_TYPE as u32,
            [0, 0],
        ));
        program.extend(answer_if(BPF_JEQ, libc::SOCK_STREAM as u32, SECCOMP_RET_ALLOW));
        program.push(answer(fail(Errno::EACCES)));
        Self { program, is_supervised }
    }

    /// Binds the calling process and all that it starts. For a supervised filter, it returns the
    /// descriptor at which the calls arrive. It allocates nothing.
    pub fn install(&self) -> io::Result<Option<OwnedFd>> {
        ARCHITECTURE.ok_or(Errno::ENOSYS)?;
        nix::sys::prctl::set_no_new_privs()?;
        let (len, filter) = (self.program.len() as u16, self.program.as_ptr().cast_mut());
        let program = libc::sock_fprog { len, filter };
        let flags = if self.is_supervised { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
        // SAFETY: the kernel only reads the program, and copies it.
        let listener = Errno::result(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        })?;
        // SAFETY: with that flag the call returns a new descriptor.
        Ok(self.is_supervised.then(|| unsafe { OwnedFd::from_raw_fd(listener as RawFd) }))
    }
}
