//! Finds the files that a pattern of `fileset` matches.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use super::paths::clean;
use crate::eval::EvalError;

const MAX_ALTERNATIVES: usize = 1024;
const MAX_PATTERN_BYTES: usize = 4096;
const MAX_ENTRIES: usize = 200_000;

/// Returns the regular files that match, by their paths from `folder`.
pub fn matching_files(folder: &Path, pattern: &str) -> Result<BTreeSet<String>, EvalError> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(EvalError::limit(format!(
            "the pattern is longer than {MAX_PATTERN_BYTES} bytes"
        )));
    }
    let pattern = clean(&format!("./{pattern}"));
    if pattern.contains("**/**") || pattern.contains("***") {
        return Err(unusual());
    } else if pattern.split('/').next() == Some("..") {
        return Err(EvalError::not_computable("the pattern leaves its folder"));
    }
    let mut found = BTreeSet::new();
    let mut entries_read = 0;
    for alternative in expand_braces(&pattern)? {
        let segments = alternative.split('/').map(Segment::parse).collect::<Result<Vec<_>, _>>()?;
        let mut pending = vec![(String::from("."), 0)];
        let mut seen = HashSet::new();
        while let Some((relative, matched)) = pending.pop() {
            if !seen.insert((relative.clone(), matched)) {
                continue;
            }
            let path = folder.join(&relative);
            let Some(segment) = segments.get(matched) else {
                if path.is_file() {
                    found.insert(clean(&relative));
                } else if path.is_symlink() && !path.exists() {
                    return Err(EvalError::not_computable("the pattern matches a broken link"));
                }
                continue;
            };
            let below = |name: &str| format!("{relative}/{name}");
            if let Segment::Name(name) = segment {
                pending.push((below(name), matched + 1));
                continue;
            }
            let names = names_in(&path)?;
            entries_read += names.len();
            if entries_read > MAX_ENTRIES {
                let why = format!("the pattern takes a search of more than {MAX_ENTRIES} files");
                return Err(EvalError::limit(why));
            }
            if let Segment::Wildcard(wildcard) = segment {
                let names = names.iter().filter(|name| wildcard.is_match(name));
                pending.extend(names.map(|name| (below(name), matched + 1)));
            } else if !names.is_empty() {
                pending.extend(names.iter().map(|name| (below(name), matched)));
                if matched + 1 == segments.len() {
                    pending.extend(names.iter().map(|name| (below(name), matched + 1)));
                }
                pending.push((relative, matched + 1));
            }
        }
    }
    Ok(found)
}

/// Returns the names in a folder. A path that is no folder has none.
fn names_in(folder: &Path) -> Result<Vec<String>, EvalError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).ok();
    let names = entries
        .and_then(|all| all.map(|entry| entry.ok()?.file_name().into_string().ok()).collect());
    names.ok_or_else(|| {
        EvalError::not_computable("a folder that the pattern enters cannot be listed")
    })
}

fn unusual() -> EvalError {
    EvalError::not_computable("the engines differ on what this pattern matches")
}

/// Expands `a.{b,c}` to `a.b` and `a.c`.
fn expand_braces(pattern: &str) -> Result<BTreeSet<String>, EvalError> {
    let mut pending = vec![pattern.to_owned()];
    let mut expanded = BTreeSet::new();
    for _ in 0..MAX_ALTERNATIVES {
        let Some(pattern) = pending.pop() else { return Ok(expanded) };
        let Some((before, rest)) = pattern.rsplit_once('{') else {
            expanded.insert(pattern);
            continue;
        };
        let (choices, after) = rest.split_once('}').ok_or_else(unusual)?;
        if pattern.contains('\\') || choices.contains('/') {
            return Err(unusual());
        }
        pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
    }
    Err(EvalError::limit(format!("the pattern has more than {MAX_ALTERNATIVES} alternatives")))
}

/// The part of a pattern between two slashes.
enum Segment {
    Name(String),
    Wildcard(Regex),
    /// `**`.
    AnyDepth,
}

impl Segment {
    fn parse(text: &str) -> Result<Self, EvalError> {
        if text == "**" {
            return Ok(Self::AnyDepth);
        } else if text.contains('}') {
            return Err(unusual());
        } else if !text.contains(['*', '?', '[', '\\']) {
            return Ok(Self::Name(text.to_owned()));
        }
        let literal = |character: char| regex::escape(&character.to_string());
        let mut pattern = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            pattern += &match character {
                '*' => ".*".to_owned(),
                '?' => ".".to_owned(),
                '\\' => literal(characters.next().ok_or_else(unusual)?),
                '[' => {
                    let (class, rest) = characters.as_str().split_once(']').ok_or_else(unusual)?;
                    let members = class.strip_prefix('^').unwrap_or(class);
                    let is_plain =
                        |part: &str| !part.is_empty() && !part.contains(['!', '\\', '[', '&', '~']);
                    if !members.split('-').all(is_plain) {
                        return Err(unusual());
                    }
                    characters = rest.chars();
                    format!("[{class}]")
                }
                other => literal(other),
            };
        }
        Regex::new(&format!(r"(?s)\A{pattern}\z")).map(Self::Wildcard).map_err(|_| unusual())
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn patterns_match_files_only() {
        examples::tofu(
            r#"
            fileset("d", "**") => [".hidden","e/y.txt"]
            fileset("d", "*") => [".hidden"]
            fileset(".", "**/*.txt") => ["a.txt","d/e/y.txt"]
            fileset("d/..", "?.{txt,bin}") => ["a.txt"]
            fileset("d", "../*") => not computable
            fileset(".", "[^h-r]*.tpl") => ["sum.tpl"]
            fileset("absent", "*") => []
            fileset(".", "[!a]*") => not computable
            fileset(".", replace("aaaaaaaaaaaaaaaa", "a", "{a,b}")) => limit
            "#,
        );
    }
}
