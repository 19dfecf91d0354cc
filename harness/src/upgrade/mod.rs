//! `tfprobe upgrade`: really applies a commit's configuration, and then plans the working tree's.
//!
//! `script` makes those two steps into a scenario, and `hooks` adds the rest to the runner: the
//! guard against reaching real things, the verdict, and the search for `moved` blocks.

mod allowed;
mod guard;
mod hooks;
mod moves;
mod script;
#[cfg(test)]
mod tests;
mod verdict;

pub use allowed::Allowed;
pub use hooks::UpgradeHooks;
pub use script::Upgrade;
