//! The `source` argument of a module call.

/// Whether a source is a path from the calling module, as opposed to something that `init` fetches.
pub fn is_local_source(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}
