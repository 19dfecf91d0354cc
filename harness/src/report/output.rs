//! The files in an output folder, and the step summary of GitHub Actions.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use tfprobe_results::Results;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files::{self, Staged};

use super::finding::Finding;
use super::{html, junit, markdown, markup};

/// GitHub drops a step's summary whole if it is over 1 MiB, and one step may write several.
const MAX_SUMMARY_BYTES: usize = 300_000;

/// Fails now, before any time is spent, if the reports could not be written later.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    files::create_dir(folder)?;
    tempfile::tempfile_in(folder).map(drop).cannot("write to", folder)
}

/// Writes all the files or none, so that an earlier run's `junit.xml` never stands beside this run's results.
pub fn write_all(results: &Results, findings: &[Finding], folder: &Path) -> Result<()> {
    // It may have been cleaned away during the run.
    files::create_dir(folder)?;
    let staged = [
        Staged::new(&folder.join("results.json"), |out| results.write_to(out))?,
        Staged::new(&folder.join("report.md"), |out| {
            out.write_all(markdown::markdown(results, findings).as_bytes())
        })?,
        Staged::new(&folder.join("report.html"), |out| html::write(results, findings, out))?,
        Staged::new(&folder.join("junit.xml"), |out| {
            junit::junit(findings).serialize(out).map_err(io::Error::other)
        })?,
    ];
    files::commit_together(folder, staged)?;
    add_to_step_summary(|| markdown::summary(results, findings) + &markdown::problems(findings))
}

pub fn summarise_changes(changes: &str) -> Result<()> {
    add_to_step_summary(|| {
        format!("## Changes in behaviour\n\n{}", markup::fenced(changes.trim_end()))
    })
}

pub fn add_to_step_summary(markdown: impl FnOnce() -> String) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut text = markdown();
    if text.len() > MAX_SUMMARY_BYTES {
        text = markup::first_lines(&text, MAX_SUMMARY_BYTES);
        text += "\n\nThis summary is cut short; the reports have the rest.";
    }
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{text}"))
        .cannot("write the step summary to", Path::new(&path))
}
