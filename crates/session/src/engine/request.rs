//! What an engine can be asked to do, without the flags that say so.

use std::fmt;

use tfprobe_model::Address;

#[derive(Clone, Copy, Debug, Default)]
pub enum PlanMode {
    #[default]
    Normal,
    RefreshOnly,
    Destroy,
}

#[derive(Default)]
pub struct PlanOptions {
    pub mode: PlanMode,
    pub skip_refresh: bool,
    /// Whether a plan counts as made although the engine has found that its apply would have a cycle.
    pub accepts_cycle: bool,
    pub replace: Vec<Address>,
    pub target: Vec<Address>,
}

/// A command that edits the state without a plan.
#[derive(Clone, Debug)]
pub enum StateCommand {
    Taint(Address),
    Untaint(Address),
    Remove(Address),
    Move(Address, Address),
    Import(Address, String),
}

impl fmt::Display for StateCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Taint(address) => write!(f, "taint {address}"),
            Self::Untaint(address) => write!(f, "untaint {address}"),
            Self::Remove(address) => write!(f, "state rm {address}"),
            Self::Move(from, to) => write!(f, "state mv {from} {to}"),
            Self::Import(address, id) => write!(f, "import {address} {id}"),
        }
    }
}
