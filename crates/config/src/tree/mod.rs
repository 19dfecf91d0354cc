//! A configuration as a tree of modules, with typed names and references, and its dependency graph.
//!
//! The tree has two views. [`ModuleTree`] holds every file as it is written, which secrets and the
//! guard need, because a report shows a file even if an engine ignores it. [`Definitions`] holds
//! the modules as one engine merges them, with each block decoded under its [`BlockName`].

mod definitions;
mod graph;
mod name;
mod nested;
mod outline;
mod planned;
mod reference;
#[cfg(test)]
mod tests;
mod unplanned;
mod written;

pub use definitions::{
    CREATE_BEFORE_DESTROY, Definition, Definitions, ENABLED, IGNORE_CHANGES, MovedBlock,
    REPLACE_TRIGGERED_BY,
};
pub use graph::{DependencyGraph, Node};
pub use name::{BlockAddress, BlockName, Directive, ModulePath, ResourceMode};
pub use nested::at;
pub use planned::has_root_module_of;
pub use reference::{
    Reference, Traversal, calls, expressions, function_name, references, with_parts,
};
pub use written::{
    CallBlock, ModuleTree, STATE_SETTINGS, WrittenModule, has_flag, with_scoped_data,
};
