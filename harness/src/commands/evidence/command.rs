//! `tfprobe evidence`.

use std::path::PathBuf;

use clap::Args;
use tfprobe_system::error::Result;
use tfprobe_system::files::write_atomically;
use tfprobe_system::progress::{self, plural};

use super::refresh;
use crate::cli::exit::{Exit, print};
use crate::cli::flags::DEFAULT_OUT;

const EXAMPLES: &str = "\
Markers:
  <!-- tfprobe:evidence scenario=NAME -->   or claim=NAME; starts a block
  <!-- tfprobe:impact -->                   starts the table from `tfprobe impact`
  <!-- tfprobe:end -->                      ends either
  <!-- tfprobe:cite claim=NAME verdict=refuted -->
  <!-- tfprobe:cite scenario=NAME answer=no -->

Examples:
  tfprobe evidence docs/adr-017.md
  tfprobe evidence docs/adr-017.md --results baseline.json --check";

/// Fill a Markdown document's evidence blocks from a run's results
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The document
    #[arg(value_name = "DOC.md")]
    document: PathBuf,
    /// A results file, or the folder that holds one
    #[arg(long, value_name = "FILE", default_value = DEFAULT_OUT)]
    results: PathBuf,
    /// Write nothing; exit 1 if a block is stale, a citation is wrong or a scenario has changed
    #[arg(long)]
    check: bool,
}

pub fn main(Arguments { document, results, check }: Arguments) -> Result<Exit> {
    let found = refresh(&document, &results)?;
    let (name, blocks) = (document.display(), plural(found.blocks, "block"));
    if !check {
        if !found.stale_blocks.is_empty() {
            write_atomically(&document, |out| out.write_all(found.text.as_bytes()))?;
        }
        found
            .other_problems
            .iter()
            .for_each(|problem| progress::note(&format!("warning: {problem}")));
        print(&format!("{name}: {} of {blocks} updated\n", found.stale_blocks.len()))?;
        return Ok(Exit::Held);
    }
    let problems = [found.stale_blocks, found.other_problems].concat();
    if problems.is_empty() {
        print(&format!("{name}: {blocks} and {} are true\n", plural(found.citations, "citation")))?;
        return Ok(Exit::Held);
    }
    print(&(problems.join("\n") + "\n"))?;
    Ok(Exit::Failed)
}
