//! The one module loader: which files an engine reads, and what they add up to.
//!
//! [`ModuleFiles`] says where source comes from, a [`ModuleFile`] is one parsed file, and a
//! [`Module`] is the files of one folder as one engine reads and merges them.

mod archive;
mod error;
mod file;
mod module;
mod origin;
mod overrides;
#[cfg(test)]
mod tests;

pub use archive::PlanArchive;
pub use error::LoadError;
pub use file::{ModuleFile, TwinRule, is_module_file};
pub use module::Module;
pub use origin::{
    DEFAULT_DATA_FOLDER, ModuleFiles, module_file_paths, normalized, read_source_text,
};
