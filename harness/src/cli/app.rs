//! Parses the arguments and hands over to a command.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::exit::{Exit, print};
use super::{
    atlas, completions, diff, doctor, evidence, list, new, report, run, stub, upgrade, why,
};
use crate::error::Result;
use crate::process::{catch_signals, is_interrupted};
use crate::results::Results;
use crate::{log, progress};

const AFTER_HELP: &str = "\
Examples:
  tfprobe run                        answer ADR-016's questions
  tfprobe new && tfprobe run probes  ask a question of your own
  tfprobe why plan.tfplan            see why your own plan replaces something
  tfprobe doctor                     see what this machine has and lacks

Exit status:
  0    everything held, or `why` answered
  1    a case failed, an upgrade is not safe, behaviour changed, or evidence is stale
  2    bad input, a case in error, or nothing run
  130  interrupted";

/// Finds out by experiment what Terraform and OpenTofu replace downstream of a change.
#[derive(Parser)]
#[command(name = "tfprobe", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Arguments>),
    List(list::Arguments),
    New(new::Arguments),
    Doctor(doctor::Arguments),
    Stub(stub::Arguments),
    Report(report::Arguments),
    Diff(diff::Arguments),
    Evidence(evidence::Arguments),
    Atlas(atlas::Arguments),
    Why(why::Arguments),
    Upgrade(Box<upgrade::Arguments>),
    /// Print the JSON Schema of results.json
    #[command(after_help = "Example:\n  tfprobe schema > results.schema.json")]
    Schema,
    Completions(completions::Arguments),
}

fn dispatch(command: Command) -> Result<Exit> {
    log::start()?;
    catch_signals()?;
    match command {
        Command::Run(arguments) => run::main(*arguments),
        Command::List(arguments) => list::main(arguments),
        Command::New(arguments) => new::main(arguments),
        Command::Doctor(arguments) => doctor::main(arguments),
        Command::Stub(arguments) => stub::main(arguments),
        Command::Report(arguments) => report::main(arguments),
        Command::Diff(arguments) => diff::main(arguments),
        Command::Evidence(arguments) => evidence::main(arguments),
        Command::Atlas(arguments) => atlas::main(arguments),
        Command::Why(arguments) => why::main(arguments),
        Command::Upgrade(arguments) => upgrade::main(*arguments),
        Command::Schema => print(&Results::json_schema()).map(|()| Exit::Held),
        Command::Completions(arguments) => completions::main(arguments, Arguments::command()),
    }
}

/// The `tfprobe` program.
pub fn main() -> ExitCode {
    progress::honour_no_color();
    let exit = dispatch(Arguments::parse().command).unwrap_or_else(|error| {
        progress::note(error.render(console::colors_enabled_stderr()).trim_end());
        Exit::Trouble
    });
    ExitCode::from(if is_interrupted() { Exit::Interrupted } else { exit } as u8)
}
