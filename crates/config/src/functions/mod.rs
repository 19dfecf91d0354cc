//! The built-in functions of both engines.
//!
//! Each file has a `functions()` that declares its own, and [`FAMILIES`] lists those.

mod collections;
mod csv;
mod dates;
mod encoding;
#[cfg(test)]
mod examples;
mod files;
mod format;
mod glob;
mod hashes;
mod json;
mod lists;
mod maps;
mod network;
mod numbers;
mod paths;
mod regexp;
mod rsa;
mod sets;
mod signature;
mod strings;
mod templates;
mod text;
mod tfvars;
mod timestamp;
mod types;
mod yaml;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use signature::{Call, Function, Parameter};
use tfprobe_model::{EngineVersion, Feature};

const FAMILIES: &[fn() -> Vec<Function>] = &[
    // Collections and types.
    collections::functions,
    lists::functions,
    maps::functions,
    sets::functions,
    types::functions,
    // Strings, numbers, encodings and files.
    csv::functions,
    dates::functions,
    encoding::functions,
    files::functions,
    format::functions,
    hashes::functions,
    json::functions,
    network::functions,
    numbers::functions,
    paths::functions,
    regexp::functions,
    rsa::functions,
    strings::functions,
    templates::functions,
    tfvars::functions,
    yaml::functions,
];

/// The functions by name. A name has several entries if engines differ in its signature. The first
/// that fits is used.
static TABLE: LazyLock<BTreeMap<&str, Vec<Function>>> = LazyLock::new(|| {
    let mut table = BTreeMap::<_, Vec<_>>::new();
    for function in FAMILIES.iter().flat_map(|family| family()) {
        table.entry(function.name).or_default().push(function);
    }
    table
});

/// Returns the function that this engine calls by this name, which may start with `core::`.
pub fn find(name: &str, engine: &EngineVersion) -> Option<&'static Function> {
    let bare = match name.strip_prefix("core::") {
        Some(bare) if engine.has(Feature::CoreNamespace) => bare,
        _ => name,
    };
    let entries = TABLE.get(bare)?;
    entries.iter().find(|function| function.feature.is_none_or(|feature| engine.has(feature)))
}

/// Returns the functions of this engine, in the order of their names.
pub fn all(engine: &EngineVersion) -> impl Iterator<Item = &'static Function> {
    TABLE.keys().filter_map(|name| find(name, engine))
}
