//! `tfprobe run`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tfprobe_results::{Results, Verdict};
use tfprobe_session::{Lab, Options, default_jobs};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::progress;

use super::exit::Exit;
use super::flags::{CaseFlags, RunFlags, pair};
use super::report::publish;
use crate::cases::{Experiment, Selection, run_all};
use crate::report;
use crate::scenario::each_fault::write_scenarios;
use crate::scenario::{DEFAULT_SUITE, discover};

const EXAMPLES: &str = "\
Examples:
  tfprobe run                                   the adr-016 suite on the default OpenTofu
  tfprobe run probes/ --engine all              your scenarios on all twelve engines
  tfprobe run db.probe.hcl --matrix guard=none  one row of a matrix
  tfprobe run db.probe.hcl --each-fault         what a retry does after each call that could fail";

/// Run scenarios on real engines, and write the reports
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Scenario files or names, folders, built-in suites, or SUITE/SCENARIO
    #[arg(value_name = "PATH", default_value = DEFAULT_SUITE)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    /// Run only the cases with this matrix value; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    matrix: Vec<(String, String)>,
    /// Run only the scenarios with this text in their name, or the cases with this matrix value; repeatable
    #[arg(long, value_name = "TEXT | KEY=VALUE")]
    only: Vec<String>,
    /// Begin no further case once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Run each case this often, and call it unstable if it varies
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<usize>,
    /// Also fail each create, update and delete in turn, retry the step, and compare the end with
    /// the undisturbed run
    #[arg(long, conflicts_with = "repeat")]
    each_fault: bool,
    #[command(flatten)]
    case: CaseFlags,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let repeat = arguments.repeat.get();
    let mut scenarios = discover(&arguments.paths)?;
    let (values, texts): (Vec<_>, Vec<_>) =
        arguments.only.iter().partition(|wanted| pair(wanted).is_ok());
    if let Some(text) = texts
        .iter()
        .find(|text| !scenarios.iter().any(|scenario| scenario.info.name.contains(**text)))
    {
        let error = Error::new(format!("--only: no scenario has {text} in its name"));
        return Err(error.suggest(text, scenarios.iter().map(|scenario| &scenario.info.name)));
    }
    scenarios.retain(|scenario| {
        texts.is_empty() || texts.iter().any(|text| scenario.info.name.contains(*text))
    });
    let matrix = Vec::from_iter(
        arguments.matrix.iter().cloned().chain(values.into_iter().flat_map(|value| pair(value))),
    );
    for scenario in &mut scenarios {
        scenario.repeat = repeat;
        scenario.each_fault = arguments.each_fault;
    }
    let selection = Selection {
        fails_fast: arguments.fail_fast,
        ..Selection::new(&scenarios, &matrix, arguments.flags.shard)?
    };
    let mut options = arguments.case.options(&arguments.flags.out);
    if repeat > 1 {
        options.rerun_flags.extend(["--repeat".to_owned(), repeat.to_string()]);
        options.settings.push(format!("--repeat={repeat}"));
    }
    if arguments.each_fault {
        options.rerun_flags.push("--each-fault".to_owned());
    }
    let (results, written) = run_selection(&selection, &arguments.flags, options)?;
    let mut exit = publish(&results, &arguments.flags.out)?;
    // The results are marked as cut short, so that nothing takes them for a whole run.
    if arguments.fail_fast && results.interrupted && results.count(Verdict::Error) == 0 {
        exit = Exit::Failed;
    }
    write_scenarios(&Vec::from_iter(written.into_iter().flatten()), &arguments.flags.out)?;
    Ok(exit)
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
