//! The name of a workspace, as `terraform.workspace` gives it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

const DEFAULT: &str = "default";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkspaceName(String);

impl WorkspaceName {
    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }

    /// The folder in which the local backend keeps this workspace's state.
    pub(super) fn state_folder(&self, root: &Path) -> PathBuf {
        if self.is_default() {
            root.to_owned()
        } else {
            root.join("terraform.tfstate.d").join(&self.0)
        }
    }
}

impl Default for WorkspaceName {
    fn default() -> Self {
        Self(DEFAULT.to_owned())
    }
}

/// The engines take a name that needs no escaping in the path of a URL.
impl FromStr for WorkspaceName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c);
        if name.chars().all(is_allowed) && !matches!(name, "" | "." | "..") {
            Ok(Self(name.to_owned()))
        } else {
            Err("a workspace's name takes letters, digits, `-`, `_` and `.`")
        }
    }
}

impl fmt::Display for WorkspaceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
