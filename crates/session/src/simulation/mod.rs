//! Simulated providers as the harness sees them: the sandbox that their programs run in, the user's
//! mock files, and what becomes unsure in a plan. The providers themselves are in `simulator`.

mod api;
mod launch;
mod mocks;
mod open_edits;
mod provisioners;
#[cfg(test)]
mod tests;
mod unsure;

pub use launch::{ProviderSandbox, Surroundings, without_logs};
pub use mocks::Mocks;
pub use open_edits::OpenEdits;
pub use provisioners::leave_out_provisioners;
pub use unsure::{AddressedDoubt, DoubtedPlan, addressed};
