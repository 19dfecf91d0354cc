//! The paths that a configuration's file functions were given.

use std::path::{Path, PathBuf};

use tfprobe_config::load::normalized;
use tfprobe_model::glob_matches;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRead {
    /// A path from the root module, or an absolute one.
    File(PathBuf),
    /// A `fileset`: a folder, and the pattern for each level below it.
    Matching(PathBuf, Vec<String>),
    /// A path that only the engine can compute.
    Unknown,
}

/// Writes the path, or the whole pattern.
impl std::fmt::Display for FileRead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Matching(folder, levels) => folder.join(levels.join("/")).display().fmt(f),
            Self::Unknown => f.write_str("**"),
        }
    }
}

impl FileRead {
    /// Reads a path or a whole pattern.
    pub fn parse(pattern: &str) -> Self {
        Self::of("fileset", Some(""), Some(pattern))
    }

    pub fn with_start(self, change: impl FnOnce(&Path) -> PathBuf) -> Self {
        match self {
            Self::File(path) => Self::File(normalized(&change(&path))),
            Self::Matching(folder, levels) => Self::Matching(normalized(&change(&folder)), levels),
            Self::Unknown => self,
        }
    }

    pub(super) fn of(function: &str, path: Option<&str>, pattern: Option<&str>) -> Self {
        let Some(path) = path else { return Self::Unknown };
        if function != "fileset" {
            return Self::File(normalized(path.as_ref()));
        }
        let mut levels = pattern.unwrap_or("**").split('/').peekable();
        let mut folder = PathBuf::from(path);
        while let Some(name) = levels.next_if(|level| !level.contains(['*', '?', '{', '['])) {
            folder.push(name);
        }
        Self::Matching(normalized(&folder), levels.map(str::to_owned).collect())
    }

    /// The file, or the folder in which a pattern starts.
    pub fn start(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Matching(path, _) => Some(path),
            Self::Unknown => None,
        }
    }

    /// Whether this read may reach `other` or something below it. `start` is where the read starts.
    pub fn may_reach(&self, start: &Path, other: &Path) -> bool {
        let (Self::Matching(_, levels), Ok(below)) = (self, other.strip_prefix(start)) else {
            return start.starts_with(other);
        };
        let mut levels = levels.iter();
        for name in below {
            match levels.next() {
                Some(level) if level.contains("**") || level.contains('{') => return true,
                Some(level)
                    if level.contains(['?', '['])
                        || glob_matches(level, &name.to_string_lossy()) => {}
                _ => return false,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_reaches_only_what_it_could_match() {
        for (folder, pattern, other, reaches) in [
            (".", "*.yaml", "node_modules", false),
            (".", "teams/*.yaml", "teams", true),
            (".", "teams/*.yaml", "teams/old/a.yaml", false),
            ("a", "*/*.yaml", "a/gen", true),
            ("a", "**", "a/b/c", true),
            ("a/b", "*", "a", true),
            ("a", "*", "b", false),
        ] {
            let read = FileRead::of("fileset", Some(folder), Some(pattern));
            let start = Path::new("top").join(read.start().unwrap());
            assert_eq!(
                read.may_reach(&start, &Path::new("top").join(other)),
                reaches,
                "{pattern} {other}"
            );
        }
    }
}
