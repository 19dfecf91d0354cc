//! Functions on the text of a path, which touch no file. Paths are those of a Unix system.

use std::path::PathBuf;

use tfprobe_model::Type;

use super::text::on_strings;
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("abspath", [Parameter::string("path")], Type::String, abspath),
        on_strings("basename", ["path"], Type::String, |[path]| {
            let last = path.split('/').rfind(|name| !name.is_empty());
            Ok(last.unwrap_or(if path.is_empty() { "." } else { "/" }).to_owned())
        }),
        on_strings("dirname", ["path"], Type::String, |[path]| {
            Ok(clean(path.trim_end_matches(|c| c != '/')))
        }),
        on_strings("pathexpand", ["path"], Type::String, |[path]| {
            without_home(path).map(str::to_owned)
        }),
    ]
}

/// Returns the shortest path that means the same if no folder in it is a link.
pub(super) fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            ".." if is_absolute => {}
            _ => names.push(name),
        }
    }
    match names.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

/// Refuses a path that starts with `~`. Engines put their user's home folder in place of a leading
/// `~`.
pub(super) fn without_home(path: &str) -> EvalResult<&str> {
    match path.strip_prefix('~') {
        None => Ok(path),
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
            Err(EvalError::not_computable("it depends on the home folder of the engine's user"))
        }
        Some(_) => Err(EvalError::invalid("the home folder of another user cannot be named")),
    }
}

/// Returns the place where the file functions look for a path.
pub(super) fn locate(path: &str, environment: &Environment) -> EvalResult<PathBuf> {
    let no_folder = || EvalError::not_computable("the files of the configuration are not at hand");
    Ok(environment.base_folder().ok_or_else(no_folder)?.join(clean(path)))
}

/// Makes a path absolute, where that can be known. The base folder may be a copy, so it does not
/// tell where the engine ran.
fn abspath(call: &Call) -> EvalResult {
    match call.string(0)? {
        path if path.starts_with('/') => Ok(clean(path).into()),
        path if let Some(folder) = call.environment.working_folder() => {
            Ok(clean(&format!("{folder}/{path}")).into())
        }
        _ => Err(EvalError::not_computable("it depends on the folder in which the engine ran")),
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn paths_are_taken_apart() {
        examples::tofu(
            r#"
            [for path in ["", "/", "a/b/", "a"] : basename(path)] => [".","/","b","a"]
            [for path in ["", "/a", "a/b/", "../a/../../b"] : dirname(path)] => [".","/","a/b","../.."]
            abspath("/a/../../b/.") => "/b"
            pathexpand("a/~") => "a/~"
            pathexpand("~a") => error
            pathexpand("~/a") => not computable
            abspath("a") => not computable
            "#,
        );
    }
}
