//! The GitHub Actions workflows, as far as they can be checked without GitHub.

use std::process::Command;

use crate::Test;
use crate::support::{Ended, repository};

pub const TESTS: &[Test] = &[("actionlint_finds_nothing", actionlint_finds_nothing)];

pub fn lack() -> Option<&'static str> {
    which::which("actionlint").is_err().then_some("actionlint is not on PATH")
}

fn actionlint_finds_nothing() {
    let files = ["ci", "nightly", "release"].map(|it| format!(".github/workflows/{it}.yml"));
    Ended::of(Command::new("actionlint").args(files).current_dir(repository())).exits(0);
}
