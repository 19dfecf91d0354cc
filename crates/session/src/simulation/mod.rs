//! Simulated providers as the harness sees them: the sandbox that their programs run in, the user's
//! mock files, and what becomes unsure in a plan. The providers themselves are in `simulator`.

mod api;
mod launch;
mod left_out;
mod mocks;
mod open_edits;
mod overrides;
mod shapes;
#[cfg(test)]
mod tests;
mod unsure;

pub(crate) use api::serve as serve_api;
pub(crate) use launch::write_program;
pub use launch::{ProviderSandbox, Surroundings, without_logs};
pub use left_out::{leave_out_imports, leave_out_provisioners};
pub use mocks::Mocks;
pub use open_edits::OpenEdits;
pub use overrides::{OUTPUTS_PROVIDER, OVERRIDE_FILE, Overrides, unfiltered};
pub use shapes::{Indexes, MAX_LENGTH, Shapes};
pub use unsure::{AddressedDoubt, DoubtedPlan, addressed};
