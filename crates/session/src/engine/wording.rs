//! What an engine's errors say only in their text.

use tfprobe_model::{Address, Value};
use tfprobe_results::Diagnostic;

/// The object in an error about `prevent_destroy`, for which the engines have no code and no field.
pub fn protected_in(error: &Diagnostic) -> Option<Address> {
    let (subject, _) = error.detail.split_once("prevent_destroy set")?.0.rsplit_once(" has ")?;
    subject.strip_prefix("Resource ")?.trim_start_matches("instance ").parse().ok()
}

/// An error from which a session can learn how to run the user's code.
#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    MissingIndex,
    UnknownRepetition,
    /// A root output holds a secret, and is not declared sensitive.
    UnmarkedOutput,
    /// The code was written for another release of a provider.
    OtherSchema,
    /// The program of an `external` data source failed, as most do without a network.
    FailedProgram,
    /// The sandbox has refused a `local_file` whose name was not known beforehand.
    FileOutside,
}

pub fn trouble_of(error: &Diagnostic) -> Option<Trouble> {
    Some(match error.summary.as_str() {
        "Invalid index" => Trouble::MissingIndex,
        "Invalid function argument" | "Error in function call"
            if error.says("lookup failed to find key") =>
        {
            Trouble::MissingIndex
        }
        "Invalid count argument" | "Invalid for_each argument" if error.says("until apply") => {
            Trouble::UnknownRepetition
        }
        "External Program Execution Failed" | "External Program Lookup Failed" => {
            Trouble::FailedProgram
        }
        "Output refers to sensitive values" => Trouble::UnmarkedOutput,
        "Unsupported argument"
        | "Unsupported block type"
        | "Unsupported attribute"
        | "Missing required argument"
        | "Invalid resource type"
        | "Invalid data source" => Trouble::OtherSchema,
        "Create local file error" | "Create local sensitive file error" => Trouble::FileOutside,
        summary if summary.starts_with("Insufficient ") => Trouble::OtherSchema,
        _ => return None,
    })
}

/// Returns the string or the number in what an error says of a reference, such as `is "blue"`.
pub fn stated_value(statement: &str) -> Option<Value> {
    Value::parse_json(statement.strip_prefix("is ")?).ok()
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
