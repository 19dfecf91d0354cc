//! `tfprobe impact`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use tfprobe_session::configuration::UNIT_FILE;
use tfprobe_session::{Lab, cores};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files::{self, Staged, commit_together, shell_words, write_json_lines};
use tfprobe_system::progress::plural;

use super::comparison::ImpactDiff;
use super::page::write_page;
use super::stored::{Change, ChangeOutcome, FORMAT, Impact};
use super::text::{impact_table, impact_text, widening_text};
use super::{Study, write_scenarios};
use crate::cli::exit::{Exit, print, terminal_layout};
use crate::cli::flags::{CaseFlags, DEFAULT_OUT, pair};
use crate::cli::input_flags::{StateFlag, VariableFlags};
use crate::cli::version_file::pinned_engine;
use crate::commands::check::evaluate_unit;
use crate::report;

const EXAMPLES: &str = "\
This applies the module once in a private copy with a state of its own, and never opens your state \
or backend. Where a provider could reach a service, or with --simulate, the real providers plan, but \
nothing is created and no account is needed. Only --allow-real reaches a service.

It exits 0 when it has measured, 1 if --check finds a change that destroys more, 2 if it could not \
run, and 3 if it cannot tell.

Examples:
  tfprobe impact --simulate --var-file prod.tfvars
  tfprobe impact modules/db --simulate --set engine_version=17.1 --only var.engine_version
  tfprobe impact --simulate --check impact.json
  tofu state pull | tfprobe impact --state -
  tfprobe impact show var.cidr/1";

/// Find out what changing each input of a module, or replacing each of its objects, destroys
#[derive(Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<ImpactCommand>,
    /// The folder of a module or a Terragrunt unit
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    state: StateFlag,
    /// Try this value for a variable, in place of those that tfprobe would think of; repeatable
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = pair)]
    given: Vec<(String, String)>,
    /// Ask only about this var.NAME, or the objects at this address; repeatable
    #[arg(long, value_name = "SUBJECT")]
    only: Vec<String>,
    /// Exit 1 if a change destroys more than it did in this earlier impact.json
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
    /// Really apply, even with a provider for a service, import blocks or provisioners
    #[arg(long)]
    allow_real: bool,
    /// tofu@VERSION, terraform@VERSION, NAME@latest, or a path to a binary [default: what a version file pins, or tofu@1.11.5]
    #[arg(long, value_name = "SPEC")]
    engine: Option<String>,
    /// Where impact.json and the reports go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Plans to run at once [default: the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    case: CaseFlags,
}

#[derive(Subcommand)]
enum ImpactCommand {
    /// Write changes as scenarios that run by themselves, and expect what was found
    #[command(after_help = "Example:\n  tfprobe impact show var.cidr --out probes")]
    Show {
        /// Ids such as var.cidr/1, or subjects [default: every change that was planned]
        #[arg(value_name = "CHANGE")]
        changes: Vec<String>,
        /// An impact.json, or the folder that holds one
        #[arg(long, value_name = "FILE", default_value = DEFAULT_OUT)]
        results: PathBuf,
        /// Where the scenarios go
        #[arg(long, value_name = "DIR", default_value = "impact-scenarios")]
        out: PathBuf,
    },
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let Arguments {
        command,
        folder,
        variables,
        state,
        given,
        only,
        check,
        allow_real,
        engine,
        out,
        jobs,
        mut case,
    } = arguments;
    if let Some(ImpactCommand::Show { changes, results, out }) = command {
        return show(&Impact::read(&results)?, &changes, &out);
    }

    let earlier = check.as_deref().map(Impact::read).transpose()?;
    let engine = if engine.is_some() { engine } else { pinned_engine(&folder)? };
    let [spec] = &EngineSpec::parse_list(engine.as_slice()).map_err(Error::new)?[..] else {
        bail!("impact runs on one engine at a time");
    };
    case.select_workspace_of(&folder)?;
    let options = case.options(&out);
    let state = state.read()?.map(|given| given.state);
    let mut guard = case.guard(allow_real)?;
    guard.is_simulated |= state.is_some();
    let lab = Lab::new(options)?;
    let mut inputs = variables.into_inputs()?;
    let unit = if folder.join(UNIT_FILE).is_file() {
        guard.simulate_unit()?;
        let (unit, upstream) = evaluate_unit(&lab, &folder, spec)?;
        inputs = inputs.with_unit(&unit.inputs);
        Some((unit, upstream))
    } else {
        None
    };
    let study = Study {
        state,
        folder,
        unit,
        inputs,
        given,
        only,
        guard,
        workspace: lab.options.workspace.clone(),
        jobs: jobs.map_or_else(cores, NonZero::get),
    };
    report::prepare_folder(&out)?;
    let mut impact = study.run(&lab, spec)?;
    let file_name = name_beside(check.as_deref(), &out);
    let written = write_impact(&mut impact, &out, file_name);
    print(&format!("\n{}", impact_text(&impact, terminal_layout())))?;
    written?;
    print(&format!("{file_name}, impact.md and impact.html are in {}\n", out.display()))?;

    let has_failed = impact.changes.iter().any(|it| it.outcome == ChangeOutcome::Failed);
    let measured = if has_failed || !impact.changes.iter().any(|it| it.is_measured()) {
        Exit::Trouble
    } else {
        Exit::Held
    };
    let Some((earlier, file)) = earlier.zip(check) else {
        let is_unsure = impact.changes.iter().any(|it| !it.unsure.is_empty());
        return Ok(measured.max(if is_unsure { Exit::Unsure } else { Exit::Held }));
    };
    let comparison = impact.compared_with(&earlier);
    print(&format!(
        "\n{}",
        widening_text(&comparison, &file.display().to_string(), terminal_layout())
    ))?;
    Ok(measured.max(verdict(&comparison)))
}

/// Writes all the files or none. `file_name` is that of the JSON file.
fn write_impact(impact: &mut Impact, folder: &Path, file_name: &str) -> Result<()> {
    files::create_dir(folder)?;
    let markdown = format!("# What each input destroys\n\n{}\n", impact_table(impact));

    let changes = std::mem::take(&mut impact.changes);
    let stored =
        changes.iter().map(|change| Change { why: change.linked_explanations(), ..change.clone() });
    let json = Staged::new(&folder.join(file_name), |out| write_json_lines(out, impact, stored));
    impact.changes = changes;
    let staged = [
        json?,
        Staged::new(&folder.join("impact.md"), |out| out.write_all(markdown.as_bytes()))?,
        Staged::new(&folder.join("impact.html"), |out| write_page(impact, out))?,
    ];
    commit_together(folder, staged)?;
    report::output::add_to_step_summary(|| markdown)
}

/// The name in `out` of this run's results, which never replace the file that they are checked against.
fn name_beside(checked: Option<&Path>, out: &Path) -> &'static str {
    let Some(checked) = checked else { return FORMAT.file_name };
    let checked =
        if checked.is_dir() { checked.join(FORMAT.file_name) } else { checked.to_owned() };
    if checked.canonicalize().ok() == out.join(FORMAT.file_name).canonicalize().ok() {
        "impact.new.json"
    } else {
        FORMAT.file_name
    }
}

fn verdict(ImpactDiff { widened, always_destroyed, unmeasured }: &ImpactDiff) -> Exit {
    if !always_destroyed.is_empty() || widened.iter().any(|it| !it.destroys.is_empty()) {
        Exit::Failed
    } else if !widened.is_empty() || !unmeasured.is_empty() {
        Exit::Unsure
    } else {
        Exit::Held
    }
}

fn show(impact: &Impact, changes: &[String], folder: &Path) -> Result<Exit> {
    let written = write_scenarios(impact, changes, folder)?;
    if let [(path, text)] = &written[..] {
        print(&format!("# {}\n{text}\n", path.display()))?;
    }
    let mut words = ["tfprobe", "run", &folder.to_string_lossy()].map(str::to_owned).to_vec();
    words.extend(
        impact.engine.iter().flat_map(|engine| {
            ["--engine".to_owned(), format!("{}@{}", engine.name, engine.version)]
        }),
    );
    words.extend(impact.workspace.iter().flat_map(|name| ["--workspace".to_owned(), name.clone()]));
    words.extend(
        impact
            .given_variables
            .iter()
            .flat_map(|name| ["--pass-env".to_owned(), format!("TF_VAR_{name}")]),
    );
    words.extend(impact.simulated.iter().flat_map(|it| it.flags.clone()));
    print(&format!(
        "Wrote {}. To run: {}\n",
        plural(written.len(), "scenario"),
        shell_words(&words)
    ))?;
    Ok(Exit::Held)
}
