//! Where nothing guarantees that a program stays off the network, no sandbox can be had.

use super::Connection;
use crate::error::{Error, Result};
use crate::process::BeforeExec;

pub enum Sandbox {}

pub enum Gateway {}

impl Sandbox {
    pub fn detect() -> Result<Self> {
        Err(Error::new("simulation needs Linux: only there can tfprobe cut off the network")
            .help("run it in a Linux container or virtual machine"))
    }

    pub fn offline(&self) -> BeforeExec {
        match *self {}
    }

    pub fn with_gateway(
        &self,
        _serve: impl Fn(Connection) + Send + 'static,
    ) -> Result<(BeforeExec, Gateway)> {
        match *self {}
    }
}

impl Gateway {
    pub fn blocked_counter(&self) -> Box<dyn Fn() -> u64 + Send + Sync> {
        match *self {}
    }
}
