//! Parses the arguments and hands over to a command.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tfprobe_results::Results;
use tfprobe_system::error::Result;
use tfprobe_system::process::{catch_signals, is_interrupted};
use tfprobe_system::{log, progress};

use super::exit::{Exit, print};
use super::{completions, diff, doctor, list, new, report, run, stub};
use crate::commands::{atlas, check, evidence, forces, impact, upgrade, why};

/// Each job, with the commands that serve it. Clap has no headings among subcommands.
const JOBS: [(&str, &[&str]); 5] = [
    ("To review a change", &["check", "why"]),
    ("To maintain a module", &["upgrade", "impact"]),
    ("To write a provider", &["new", "run", "list", "forces", "stub"]),
    ("To decide a design", &["atlas", "evidence", "diff"]),
    ("For all of these", &["report", "doctor", "schema", "completions"]),
];

const AFTER_HELP: &str = "\
Examples:
  tfprobe check                      see what your branch destroys, in every root that it reaches
  tfprobe why plan.tfplan            see why your own plan replaces something
  tfprobe impact --simulate          see what each input of your module destroys
  tfprobe new && tfprobe run probes  ask a question of your own
  tfprobe run                        answer ADR-016's questions

Exit status:
  0    everything held, or `why` answered
  1    a case failed, a change is not safe, --fail-on or --check found something,
       behaviour changed, or evidence is stale
  2    bad input, a case in error, or nothing run
  3    nothing failed, but an answer is unsure
  130  interrupted";

/// Finds out by experiment what Terraform and OpenTofu replace downstream of a change.
#[derive(Parser)]
#[command(name = "tfprobe", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: TopCommand,
}

#[derive(Subcommand)]
enum TopCommand {
    Check(Box<check::Arguments>),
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
    Impact(Box<impact::Arguments>),
    Forces(forces::Arguments),
    /// Print the JSON Schema of results.json
    #[command(after_help = "Example:\n  tfprobe schema > results.schema.json")]
    Schema,
    Completions(completions::Arguments),
}

/// The parser, with a help that lists the commands by who uses them.
fn parser() -> clap::Command {
    let parser = Arguments::command();
    let heading = *parser.get_styles().get_header();
    let mut listing = String::new();
    for (job, names) in JOBS {
        listing += &format!("{heading}{job}:{heading:#}\n");
        for command in names.iter().filter_map(|name| parser.find_subcommand(name)) {
            listing += &format!(
                "  {:<12} {}\n",
                command.get_name(),
                command.get_about().unwrap_or_default()
            );
        }
        listing += "\n";
    }
    parser.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

fn dispatch(command: TopCommand) -> Result<Exit> {
    log::start()?;
    catch_signals()?;
    match command {
        TopCommand::Check(arguments) => check::main(*arguments),
        TopCommand::Run(arguments) => run::main(*arguments),
        TopCommand::List(arguments) => list::main(arguments),
        TopCommand::New(arguments) => new::main(arguments),
        TopCommand::Doctor(arguments) => doctor::main(arguments),
        TopCommand::Stub(arguments) => stub::main(arguments),
        TopCommand::Report(arguments) => report::main(arguments),
        TopCommand::Diff(arguments) => diff::main(arguments),
        TopCommand::Evidence(arguments) => evidence::main(arguments),
        TopCommand::Atlas(arguments) => atlas::main(arguments),
        TopCommand::Why(arguments) => why::main(arguments),
        TopCommand::Upgrade(arguments) => upgrade::main(*arguments),
        TopCommand::Impact(arguments) => impact::main(*arguments),
        TopCommand::Forces(arguments) => forces::main(arguments),
        TopCommand::Schema => print(&Results::json_schema()).map(|()| Exit::Held),
        TopCommand::Completions(arguments) => completions::main(arguments, Arguments::command()),
    }
}

/// The `tfprobe` program.
pub fn main() -> ExitCode {
    tfprobe_session::cluster::find_docker();
    progress::honour_no_color();
    let arguments =
        Arguments::from_arg_matches(&parser().get_matches()).unwrap_or_else(|error| error.exit());
    let exit = dispatch(arguments.command).unwrap_or_else(|error| {
        progress::note(error.render(console::colors_enabled_stderr()).trim_end());
        Exit::Trouble
    });
    ExitCode::from(if is_interrupted() { Exit::Interrupted } else { exit }.status())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_command_is_listed_for_a_job() {
        let parser = parser();
        let listed = BTreeSet::from_iter(JOBS.iter().flat_map(|(_, names)| names.iter().copied()));
        assert_eq!(listed, parser.get_subcommands().map(clap::Command::get_name).collect());
    }
}
