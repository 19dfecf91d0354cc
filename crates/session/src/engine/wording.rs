//! What an engine's errors say only in their text.

use tfprobe_model::Address;
use tfprobe_results::Diagnostic;

/// The object in an error about `prevent_destroy`, for which the engines have no code and no field.
pub fn protected_in(error: &Diagnostic) -> Option<Address> {
    let (subject, _) = error.detail.split_once("prevent_destroy set")?.0.rsplit_once(" has ")?;
    subject.strip_prefix("Resource ")?.trim_start_matches("instance ").parse().ok()
}

pub fn is_a_cycle(error: &Diagnostic) -> bool {
    error.summary.starts_with("Cycle: ")
}

/// Whether a provider has planned something else during the apply than it did before.
pub fn is_an_inconsistency(error: &Diagnostic) -> bool {
    error.summary == "Provider produced inconsistent final plan"
}

/// Whether the error is about the `module` block of this name. One about a module whose folder is
/// gone has no place.
pub fn names_module_call(error: &Diagnostic, name: &str) -> bool {
    error.says(&format!("module \"{name}\""))
}
