//! Runs a program, and all that it starts, with no network. It can write files and connect to unix
//! sockets only in folders of its own.
//!
//! A program may be given one address, [`API_ADDRESS`], whose connections come to this process
//! through a [`Gateway`]. Everything is set up between `fork` and `exec`, so no helper program is
//! needed and a test binary can do it too.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::net::{Ipv4Addr, SocketAddrV4};

#[cfg(target_os = "linux")]
pub use linux::{Gateway, Sandbox};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Gateway, Sandbox};

/// The address at which a confined program finds its API. It takes no port of the machine, so every
/// program can have the same one.
pub const API_ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 4566);

/// A program's connection to [`API_ADDRESS`]. It may be a TCP socket, so only reading and writing
/// are sure to work.
pub type Connection = std::os::unix::net::UnixStream;
