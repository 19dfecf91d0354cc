//! Where nothing guarantees that a program stays off the network, no sandbox can be had.

use std::path::PathBuf;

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

    pub fn is_sealed(&self) -> bool {
        match *self {}
    }

    pub fn offline(&self, _own_folders: &[PathBuf]) -> Result<BeforeExec> {
        match *self {}
    }

    pub fn with_gateway(
        &self,
        _own_folders: &[PathBuf],
        _serve: impl Fn(Connection) + Send + Sync + 'static,
    ) -> Result<(BeforeExec, Gateway)> {
        match *self {}
    }
}

impl Gateway {
    pub fn blocked_counter(&self) -> Box<dyn Fn() -> u64 + Send + Sync> {
        match *self {}
    }
}
