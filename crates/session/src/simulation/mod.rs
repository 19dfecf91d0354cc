//! Simulated providers as the harness sees them: the sandbox that their programs run in, the user's
//! mock files, and what becomes unsure in a plan. The providers themselves are in `provider-stub`.

mod api;
mod launch;
mod mocks;
mod provisioners;
mod repetition;
#[cfg(test)]
mod tests;
mod unsure;

pub use launch::{ProviderSandbox, Surroundings, without_logs};
pub use mocks::Mocks;
pub use provisioners::leave_out_provisioners;
pub use repetition::repeated_by_inventions;
pub use unsure::SimulatedPlan;
