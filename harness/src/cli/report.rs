//! `tfprobe report`, and the ending that it shares with `run`.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_results::{Results, Verdict, merge};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files::shell_words;
use tfprobe_system::process::temporary_folder;
use tfprobe_system::progress;

use super::exit::{Exit, print};
use super::flags::DEFAULT_OUT;
use crate::commands::check;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  tfprobe report shard-*/results.json --out merged
  tfprobe report tfprobe-report --baseline baseline.json";

/// Merge results files, such as a run's shards, and write the reports
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files that `run`, `upgrade` or `check` wrote, or the folders that hold them
    #[arg(value_name = "RESULTS", required = true)]
    files: Vec<PathBuf>,
    /// Where the merged results and the reports go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Also write the results in compact form, to keep in a repository
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    if arguments.files.iter().all(|file| check::is_stored_at(file)) {
        return check::merge_shards(&arguments.files, &arguments.out);
    }
    let parts =
        arguments.files.iter().map(|file| Ok((file.display().to_string(), Results::read(file)?)));
    let results = merge(parts.collect::<Result<_>>()?)?;
    report::prepare_folder(&arguments.out)?;
    arguments.baseline.map_or(Ok(()), |path| results.write_compact(&path))?;
    publish_or(&results, &arguments.out, |error| error)
}

/// Writes and prints results that exist only in memory. If the folder cannot take them, they are
/// saved elsewhere.
pub fn publish(results: &Results, folder: &Path) -> Result<Exit> {
    publish_or(results, folder, |error| save_elsewhere(results, error))
}

/// Adds to the error where the results were saved instead.
pub fn save_elsewhere(results: &Results, error: Error) -> Error {
    match save_to_temporary_file(results) {
        Ok(path) => error.help(format!(
            "the results are saved; write the reports with: tfprobe report {} --out DIR",
            shell_words(&[path.display().to_string()])
        )),
        Err(_) => error,
    }
}

fn save_to_temporary_file(results: &Results) -> std::io::Result<PathBuf> {
    let mut name = tempfile::Builder::new();
    let file = name.prefix("tfprobe-results-").suffix(".json").tempfile_in(temporary_folder())?;
    let mut out = BufWriter::new(file);
    results.write_to(&mut out)?;
    Ok(out.into_inner()?.keep()?.1)
}

fn publish_or(
    results: &Results,
    folder: &Path,
    failed: impl FnOnce(Error) -> Error,
) -> Result<Exit> {
    let findings = report::Finding::all(results);
    // Printed even if the files cannot be written, so that a run is not lost.
    let written = report::write_all(results, &findings, folder).map_err(failed);
    let summary = report::terminal(results, &findings, console::colors_enabled());
    written.and(print(&format!("\n{summary}")))?;
    print(&format!("The results and reports are in {}\n", folder.display()))?;
    if results.count(Verdict::Skip) == results.cases.len() {
        let why = results
            .cases
            .first()
            .and_then(|case| case.reason.as_deref())
            .unwrap_or("none was selected");
        progress::note(&format!("error: no case ran: {}", why.escape_debug()));
    }
    Ok(Exit::of(results))
}
