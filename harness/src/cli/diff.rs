//! `tfprobe diff`.

use std::path::PathBuf;

use clap::Args;
use tfprobe_results::{Results, Verdict, diff};
use tfprobe_system::error::{Result, bail};

use super::exit::{Exit, print};
use crate::report;

/// List the behaviour that changed between two results files
#[derive(Args)]
#[command(after_help = "Example:\n  tfprobe diff baseline.json tfprobe-report")]
pub struct Arguments {
    /// A results file, or the folder that holds one
    old: PathBuf,
    /// Another; each of its cases is compared with the same case in OLD
    new: PathBuf,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let (old, new) = (Results::read(&arguments.old)?, Results::read(&arguments.new)?);
    let diff = diff(&old, &new);
    let text = report::changes(&diff);
    print(&text)?;
    report::summarise_changes(&text)?;
    if new.interrupted || new.count(Verdict::Error) > 0 {
        bail!(
            "{} was interrupted or has cases in error, so it may hide a change",
            arguments.new.display()
        );
    }
    if diff.compared == 0 {
        let but = if diff.racy > 0 { " that is not racy" } else { "" };
        bail!("the two files have no case in common{but}");
    }
    if !diff.changed.is_empty() || !diff.lost.is_empty() {
        return Ok(Exit::Failed);
    }
    if new.count(Verdict::Unsure) > 0 {
        print("Some cases are unsure, so a change in them could go unseen.\n")?;
        return Ok(Exit::Unsure);
    }
    Ok(Exit::Held)
}
