//! `tfprobe new`.

use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_system::error::Result;
use tfprobe_system::files::shell_words;

use super::exit::{Exit, print};
use super::starter;

const EXAMPLES: &str = "\
Examples:
  tfprobe new                       probes/first.probe.hcl and probes/main.tf
  tfprobe new probes/dns            the same, in that folder
  tfprobe new db/upgrade.probe.hcl  a scenario of that name, and db/main.tf";

/// Write a scenario and its configuration, to start from
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A folder that holds no configuration yet, or NAME.probe.hcl in one
    #[arg(default_value = "probes")]
    path: PathBuf,
}

pub fn main(Arguments { path }: Arguments) -> Result<Exit> {
    let [scenario, configuration] = starter::write(&path)?;
    // Otherwise it would be read as a flag.
    let is_dashed = path.to_string_lossy().starts_with('-');
    let argument = if is_dashed { Path::new(".").join(path) } else { path };
    print(&format!(
        "Wrote {} and {}\nRun it with: tfprobe run {}\n",
        scenario.display(),
        configuration.display(),
        shell_words(&[argument.display().to_string()])
    ))
    .map(|()| Exit::Held)
}
