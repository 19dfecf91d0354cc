//! `tfprobe list`.

use std::path::PathBuf;

use clap::Args;
use tfprobe_scenarios::SUITES;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::progress::{self, plural};

use super::exit::{Exit, print};
use crate::scenario::discover_each;

/// Check scenarios and list their questions, without running anything
#[derive(Args)]
#[command(after_help = "Examples:\n  tfprobe list\n  tfprobe list probes/")]
pub struct Arguments {
    /// Scenario files, folders or built-in suites [default: every built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn main(Arguments { mut paths }: Arguments) -> Result<Exit> {
    if paths.is_empty() {
        paths.extend(SUITES.iter().map(|(name, _)| PathBuf::from(name)));
    }
    let mut exit = Exit::Held;
    for scenario in discover_each(&paths)? {
        let complain = |error: &Error| {
            progress::note(error.render(console::colors_enabled_stderr()).trim_end())
        };
        let Ok(scenario) = scenario.inspect_err(complain) else {
            exit = Exit::Trouble;
            continue;
        };
        let cases = plural(scenario.combinations.len(), "case");
        print(&format!("{} ({cases})\n    {}\n", scenario.info.argument, scenario.info.question))?;
    }
    Ok(exit)
}
