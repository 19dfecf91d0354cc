//! `tfprobe doctor`.

use clap::Args;
use console::style;
use tfprobe_system::error::Result;

use super::checkup::{Availability, check_up};
use super::exit::{Exit, print};

const EXAMPLES: &str = "\
It installs nothing. The exit status is 2 if something is broken; what is only missing is optional, \
or is installed on first use.

Example:
  tfprobe doctor";

/// Say what this machine has, what it lacks, and what to do about that
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {}

pub fn main(_: Arguments) -> Result<Exit> {
    let mut exit = Exit::Held;
    for (subject, state) in check_up()? {
        let (word, text) = match state {
            Availability::Found(what) => (style("found").green(), what),
            Availability::Missing(why) => (style("missing").yellow(), why.with_help()),
            Availability::Broken(why) => {
                exit = Exit::Trouble;
                (style("BROKEN").red(), why.with_help())
            }
        };
        print(&format!("{word:9}{subject:18}{}\n", text.replace('\n', &format!("\n{:27}", ""))))?;
    }
    Ok(exit)
}
