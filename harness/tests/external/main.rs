//! Tests that need a program which tfprobe cannot install: Docker, Chromium, moto or actionlint.
//!
//! Without it, a test is listed as ignored with the reason. When `CI` is set, it fails instead.

#[path = "../support/mod.rs"]
mod support;

mod browser;
mod container;
mod fixture_image;
mod moto;
mod moto_hazards;
mod page;
mod workflows;

use libtest_mimic::{Arguments, Completion, Trial};

type Test = (&'static str, fn());

/// `lack` says what is missing, if anything is.
fn needing(
    group: &'static str,
    lack: fn() -> Option<&'static str>,
    tests: &'static [Test],
) -> impl Iterator<Item = Trial> {
    tests.iter().map(move |(name, test)| {
        Trial::ignorable_test(format!("{group}::{name}"), move || match lack() {
            Some(reason) if std::env::var_os("CI").is_some() => {
                Err(format!("{reason}, and CI is set").into())
            }
            Some(reason) => Ok(Completion::ignored_with(reason)),
            None => {
                test();
                Ok(Completion::Completed)
            }
        })
    })
}

fn main() -> std::process::ExitCode {
    let trials = needing("container", container::lack, container::TESTS)
        .chain(needing("moto", moto::lack, moto::TESTS))
        .chain(needing("moto", moto::lack, moto_hazards::TESTS))
        .chain(needing("page", browser::lack, page::TESTS))
        .chain(needing("workflows", workflows::lack, workflows::TESTS));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
