//! `tfprobe run`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tfprobe_results::Results;
use tfprobe_session::{Lab, Options, default_jobs};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::progress;

use super::exit::Exit;
use super::flags::{CaseFlags, RunFlags, pair};
use super::report::publish;
use crate::cases::{Experiment, Selection, run_all};
use crate::report;
use crate::scenario::{DEFAULT_SUITE, discover};

const EXAMPLES: &str = "\
Examples:
  tfprobe run                                   the adr-016 suite on the default OpenTofu
  tfprobe run probes/ --engine all              your scenarios on all twelve engines
  tfprobe run db.probe.hcl --matrix guard=none  one row of a matrix";

/// Run scenarios on real engines, and write the reports
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Scenario files, folders, built-in suites, or SUITE/SCENARIO
    #[arg(value_name = "PATH", default_value = DEFAULT_SUITE)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    /// Run only the cases with this matrix value; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    matrix: Vec<(String, String)>,
    /// Run each case this often, and call it unstable if it varies
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<usize>,
    #[command(flatten)]
    case: CaseFlags,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let repeat = arguments.repeat.get();
    let mut scenarios = discover(&arguments.paths)?;
    scenarios.iter_mut().for_each(|scenario| scenario.repeat = repeat);
    let selection = Selection::new(&scenarios, &arguments.matrix, arguments.flags.shard)?;
    let mut options = arguments.case.options(&arguments.flags.out);
    if repeat > 1 {
        options.rerun_flags.extend(["--repeat".to_owned(), repeat.to_string()]);
    }
    let (results, _) = run_selection(&selection, &arguments.flags, options)?;
    publish(&results, &arguments.flags.out)
}

pub fn run_selection<E: Experiment>(
    selection: &Selection<E>,
    flags: &RunFlags,
    options: Options,
) -> Result<(Results, Vec<E::Finding>)> {
    let logs = options.logs.as_ref().map(|it| it.folder.clone());
    let (specs, lab) = (flags.specs()?, Lab::new(options)?);
    report::prepare_folder(&flags.out)?;
    let (results, findings) =
        run_all(&lab, selection, &specs, flags.jobs.map_or_else(default_jobs, NonZero::get))?;
    logs.iter().for_each(|it| progress::note(&format!("The logs are in {}", it.display())));
    if results.interrupted && results.cases.is_empty() {
        return Err(Error::interrupted());
    }
    Ok((results, findings))
}
