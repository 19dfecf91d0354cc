//! `tfprobe atlas`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use tfprobe_model::Word;
use tfprobe_session::{Lab, Options, cores};
use tfprobe_system::error::Result;
use tfprobe_system::files::shell_words;
use tfprobe_system::progress::plural;

use super::cells::{Atlas, AtlasDiff, Cell, CellSet, Filter, Insights};
use super::report::{atlas_changes, atlas_summary, write_atlas};
use super::{measure, verify};
use crate::cli::exit::{Exit, print};
use crate::cli::flags::{DEFAULT_OUT, RunFlags, pair};
use crate::report;

const EXAMPLES: &str = "\
Examples:
  tfprobe atlas --engine all
  tfprobe atlas --set refactoring --filter change=count-to-for-each --engine all
  tfprobe atlas --filter link=try-container --filter sink=forcing --verify 20
  tfprobe atlas show taint/unknown/try-container/forcing-whole-map/ignore-argument";

const SHOW_EXAMPLE: &str = "\
Example:
  tfprobe atlas show taint/unknown/try-container/forcing-whole-map/ignore-argument --out cell";

/// Try every way that a change can travel downstream, or that a block can be rewritten
#[derive(Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<AtlasCommand>,
    /// Which cells to observe
    #[arg(long, default_value = "propagation", value_parser = set_parser())]
    set: CellSet,
    /// Only cells with this value of event, plan, link, sink or guard; or in a refactoring, of change,
    /// block or guard; repeatable
    #[arg(long = "filter", visible_alias = "only", value_name = "DIMENSION=VALUE", value_parser = pair)]
    filters: Vec<(String, String)>,
    /// On each engine, also run this many cells alone; exit 1 if one disagrees
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// Picks the cells for --verify
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    flags: RunFlags,
}

fn set_parser() -> impl TypedValueParser<Value = CellSet> {
    PossibleValuesParser::new(CellSet::words())
        .map(|word| CellSet::from_word(&word).unwrap_or_default())
}

#[derive(Subcommand)]
enum AtlasCommand {
    /// Write one cell as a scenario that runs by itself
    #[command(after_help = SHOW_EXAMPLE)]
    Show {
        /// event/plan/link/sink/guard, or change/block/guard
        cell: String,
        /// A new or empty folder [default: one named after the cell]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Merge atlas files, such as a run's shards, and write the reports
    #[command(after_help = "Example:\n  tfprobe atlas report shard-*/atlas.json --out merged")]
    Report {
        /// Atlas files, or the folders that hold them
        #[arg(value_name = "ATLAS", required = true)]
        files: Vec<PathBuf>,
        /// Where the merged atlas and the reports go
        #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
        out: PathBuf,
    },
    /// List the cells whose outcome changed between two atlas files; exit 1 if there are any
    #[command(after_help = "Example:\n  tfprobe atlas diff stored.json tfprobe-report")]
    Diff {
        /// An atlas file, or the folder that holds one
        old: PathBuf,
        /// Another; an engine that OLD lacks is compared with the newest version before it
        new: PathBuf,
    },
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    match arguments.command {
        Some(AtlasCommand::Show { cell, out }) => show(cell.parse()?, out),
        Some(AtlasCommand::Report { files, out }) => {
            let atlas = Atlas::merge(&files)?;
            report::prepare_folder(&out)?;
            publish(&atlas, &out).map(|()| Exit::Held)
        }
        Some(AtlasCommand::Diff { old, new }) => diff(old, new),
        None => run(arguments),
    }
}

fn show(cell: Cell, out: Option<PathBuf>) -> Result<Exit> {
    let folder = out.unwrap_or_else(|| cell.names().join("_").into());
    for (path, text) in cell.write_scenario(&folder)? {
        print(&format!("# {}\n{text}\n", path.display()))?;
    }
    print(&format!("Run it with: tfprobe run {}\n", shell_words(&[folder.display().to_string()])))
        .map(|()| Exit::Held)
}

fn diff(old: PathBuf, new: PathBuf) -> Result<Exit> {
    let diff = AtlasDiff::of(&Atlas::merge(&[old])?, &Atlas::merge(&[new])?)?;
    let text = atlas_changes(&diff);
    print(&text)?;
    report::summarise_changes(&text)?;
    Ok(if diff.changed.is_empty() { Exit::Held } else { Exit::Failed })
}

fn run(Arguments { set, filters, verify: sample, seed, flags, .. }: Arguments) -> Result<Exit> {
    let cells = Filter::new(set, filters)?.select()?;
    let (specs, lab) = (flags.specs()?, Lab::new(Options::default())?);
    report::prepare_folder(&flags.out)?;
    let (engines, jobs) = (lab.engines(&specs)?, flags.jobs.map_or_else(cores, NonZero::get));
    let atlas = measure(&lab, &engines, (set, cells), flags.shard, jobs, &flags.out)?;
    publish(&atlas, &flags.out)?;
    if sample == 0 {
        return Ok(Exit::Held);
    }
    let (ran, disagreements) = verify(&lab, &engines, &atlas, sample, seed, jobs)?;
    disagreements.iter().try_for_each(|line| print(&format!("{line}\n")))?;
    print(&format!(
        "Of {} run alone, {} agree with the atlas.\n",
        plural(ran, "cell"),
        ran - disagreements.len()
    ))?;
    Ok(if disagreements.is_empty() { Exit::Held } else { Exit::Failed })
}

fn publish(atlas: &Atlas, folder: &Path) -> Result<()> {
    let insights = Insights::of(atlas);
    write_atlas(atlas, &insights, folder)?;
    print(&format!("\n{}The atlas is in {}\n", atlas_summary(atlas, &insights), folder.display()))
}
