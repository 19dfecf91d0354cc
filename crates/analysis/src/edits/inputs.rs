//! What the caller supplies about the base: its source, and the variables of both sides.

use std::collections::BTreeMap;

use tfprobe_model::Value;

use crate::source::Sources;

/// What the planned source is compared with: the configuration that was last applied.
pub struct Base<'a> {
    /// Only local modules are read from here.
    pub sources: Sources<'a>,
    /// The variable files. Those that engines load by themselves come in the engines' order.
    pub variable_files: &'a [VariableTexts],
    pub given: &'a GivenVariables,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariableFileUse {
    /// Engines load the file without being asked.
    Automatic,
    /// The file was given with `-var-file`.
    Given,
    /// The file is a tracked one that the plan may have used.
    Possible,
}

/// A file of variables on each side that has it.
pub struct VariableTexts {
    /// The file's path from the root module.
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
    pub used: VariableFileUse,
}

/// The values that were given in no tracked file, where both sides' are known.
#[derive(Default)]
pub struct GivenVariables {
    pub old: BTreeMap<String, Value>,
    pub new: BTreeMap<String, Value>,
}
