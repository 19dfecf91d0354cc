//! Passes descriptors from a child that has not yet run its program to this process.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use nix::errno::Errno;
use nix::libc;

/// A control message with one descriptor, laid out as the kernel expects.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: RawFd,
}

/// Calls `transfer` with a message of one byte that holds `descriptor`, or has room for one.
/// Returns what `transfer` did, and the descriptor that the message then holds.
fn with_message(
    descriptor: RawFd,
    transfer: impl FnOnce(&mut libc::msghdr) -> isize,
) -> io::Result<(isize, RawFd)> {
    // SAFETY: both are plain C structures, for which all zeroes are valid.
    let (header, mut message): (libc::cmsghdr, libc::msghdr) = unsafe { std::mem::zeroed() };
    let mut rights = Rights { header, descriptor };
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<RawFd>()) as _;
    (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
    let mut byte = 0_u8;
    let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
    message.msg_control = (&raw mut rights).cast();
    message.msg_controllen = size_of::<Rights>() as _;
    let length = Errno::result(transfer(&mut message))?;
    Ok((length, rights.descriptor))
}

/// Sends a descriptor over a socket. It allocates nothing, so it may be called between `fork` and
/// `exec`.
pub(super) fn send(channel: BorrowedFd, descriptor: OwnedFd) -> io::Result<()> {
    // SAFETY: the message and all that it points to outlive the call.
    let send = |message: &mut _| unsafe {
        libc::sendmsg(channel.as_raw_fd(), message, libc::MSG_NOSIGNAL)
    };
    with_message(descriptor.as_raw_fd(), send).map(drop)
}

pub(super) fn receive(channel: BorrowedFd) -> io::Result<OwnedFd> {
    // SAFETY: the message and all that it points to outlive the call.
    let receive = |message: &mut _| unsafe {
        libc::recvmsg(channel.as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC)
    };
    loop {
        return match with_message(-1, receive) {
            // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
            Ok((1, descriptor @ 0..)) => Ok(unsafe { OwnedFd::from_raw_fd(descriptor) }),
            Ok(_) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => Err(error),
        };
    }
}

/// Returns false once `channel` has been shut, or nothing more can come from `source`.
pub(super) fn wait_until_readable(source: RawFd, channel: Option<BorrowedFd>) -> io::Result<bool> {
    let watch = |fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
    // `poll` passes over a negative descriptor.
    let mut watched = [watch(source), watch(channel.map_or(-1, |channel| channel.as_raw_fd()))];
    loop {
        // SAFETY: the array has the two entries that the call is told of.
        match Errno::result(unsafe { libc::poll(watched.as_mut_ptr(), 2, -1) }) {
            Ok(_) => return Ok(watched[0].revents & libc::POLLIN != 0 && watched[1].revents == 0),
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}
