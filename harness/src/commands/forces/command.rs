//! `tfprobe forces`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_model::ProviderSource;
use tfprobe_session::{Lab, Options, ProviderChoice, cores};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::progress;

use super::stored::{Against, ArgumentEffect, Forces};
use super::text::{forces_markdown, forces_text};
use super::{Target, survey};
use crate::cli::exit::{Exit, print, print_with, terminal_layout};

/// The default number of processes is capped, because a cloud's provider takes hundreds of
/// megabytes.
const USUAL_MAX_JOBS: usize = 8;

const EXAMPLES: &str = "\
The provider runs with no network and no credentials, and no engine is needed.

Examples:
  tfprobe forces aws@6.46.0 aws_db_instance
  tfprobe forces aws@6.46.0 aws_instance.user_data
  tfprobe forces google@7.33.0 --json > google.json
  tfprobe forces aws@6.46.0 aws_instance --against 5.100.0
  tfprobe forces acme/notes@./terraform-provider-notes --against 1.4.0 --fail-on replace
  tfprobe forces acme/notes@./bin --markdown > docs/replacements.md";

/// Ask a provider which arguments force a replacement
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A name or a source, then a version or the path of your own build
    #[arg(value_name = "PROVIDER@VERSION")]
    provider: String,
    /// Resource types, or TYPE.ARGUMENT for one argument or block [default: all]
    #[arg(value_name = "TYPE")]
    targets: Vec<String>,
    /// List the arguments whose effect was another in this release, or in the build at this path
    #[arg(long, visible_alias = "base", value_name = "VERSION")]
    against: Option<String>,
    /// Exit 1 if an argument can force a replacement that did not in the earlier build
    #[arg(long, value_name = "EFFECT", value_parser = ["replace"], requires = "against")]
    fail_on: Option<String>,
    /// Print Markdown: a table for a provider's documentation
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Give each example in the JSON its two whole configurations
    #[arg(long, requires = "json")]
    configurations: bool,
    /// A provider mirror, or a folder with a provider's binary; repeatable
    #[arg(long = "plugin-dir", value_name = "DIR")]
    plugin_dirs: Vec<PathBuf>,
    /// Provider processes to run at once [default: the cores, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let Arguments {
        provider,
        targets,
        against,
        fail_on,
        markdown,
        json,
        configurations,
        plugin_dirs,
        jobs,
    } = arguments;
    let (name, version) = provider
        .split_once('@')
        .map_or((&*provider, None), |(name, version)| (name, Some(version)));
    let source: ProviderSource = name.parse().map_err(|()| {
        Error::new(format!("{name:?} is not a provider"))
            .help("write aws@6.46.0, or acme/notes@1.2.0")
    })?;
    let choice = |text: &str| ProviderChoice::parse(text, Path::new(""));
    let (choice, earlier) =
        (version.map(choice).transpose()?, against.as_deref().map(choice).transpose()?);

    let lab = Lab::new(Options { plugin_dirs, ..Options::default() })?;
    let package = lab.provider_package(&source, choice.as_ref(), true)?;
    let earlier =
        earlier.map(|choice| lab.provider_package(&source, Some(&choice), false)).transpose()?;
    if let Some(earlier) = &earlier
        && earlier.file()? == package.file()?
    {
        return Err(Error::new("--against names the same build, so nothing could differ"));
    }
    let targets = Vec::from_iter(targets.iter().map(|target| Target::from(target.as_str())));
    let jobs = jobs.map_or(cores().min(USUAL_MAX_JOBS), NonZero::get);
    let measure = |package, is_strict| {
        survey(&lab, (&source, package), (&targets, is_strict), configurations, jobs)
    };
    let mut forces = measure(&package, true)?;
    if let Some(earlier) = &earlier {
        forces.compare_with(measure(earlier, false)?);
    }
    match json {
        true => print_with(|out| {
            serde_json::to_writer_pretty(&mut *out, &forces)?;
            writeln!(out)
        })?,
        false if markdown => print(&forces_markdown(&forces))?,
        false => print(&forces_text(&forces, targets.is_empty(), terminal_layout()))?,
    }
    Ok(forces
        .against
        .as_ref()
        .filter(|_| fail_on.is_some())
        .map_or(Exit::Held, |against| close_gate(&forces, against)))
}

/// Rules on `--fail-on replace`. An argument that was measured in only one build is unsure, unless it
/// now updates.
fn close_gate(forces: &Forces, against: &Against) -> Exit {
    let worse = against.changed.iter().filter(|change| change.forces_more());
    let worse =
        Vec::from_iter(worse.map(|change| format!("{}.{}", change.type_name, change.argument)));
    let updates_now = |name: &&String| {
        let found = name
            .split_once('.')
            .and_then(|(type_name, path)| forces.types.get(type_name)?.get(path));
        found.is_some_and(|now| now.effect == ArgumentEffect::Update)
    };
    let open =
        Vec::from_iter(against.measured_in_one.iter().filter(|name| !updates_now(name)).cloned());
    let (exit, said) = match (&worse[..], &open[..]) {
        ([_, ..], _) => (
            Exit::Failed,
            format!(
                "FAILED --fail-on replace: these force more than they did: {}",
                worse.join(", ")
            ),
        ),
        (_, [_, ..]) => (
            Exit::Unsure,
            format!(
                "CANNOT TELL --fail-on replace: only one build could be measured for {}",
                open.join(", ")
            ),
        ),
        _ if against.compared == 0 => (
            Exit::Unsure,
            "CANNOT TELL --fail-on replace: nothing was measured in both builds".to_owned(),
        ),
        _ => (Exit::Held, "PASSED --fail-on replace".to_owned()),
    };
    progress::note(&said);
    exit
}

#[cfg(test)]
mod tests {
    use tfprobe_model::ProviderBuild;

    use super::*;
    use crate::commands::forces::stored::ArgumentEffect::{Depends, Replace, Unmeasured, Update};
    use crate::commands::forces::stored::Measurement;

    fn with_size(effect: ArgumentEffect) -> Forces {
        let arguments = [("name", Replace), ("size", effect)]
            .map(|(name, effect)| (name.to_owned(), Measurement::batched(effect)));
        let build = ProviderBuild { version: None, sha256: None, path: None, attached: false };
        Forces::new(
            "acme/notes".to_owned(),
            build,
            [("notes_note".to_owned(), arguments.into())].into(),
        )
    }

    #[test]
    fn a_release_is_stopped_only_for_forcing_more() {
        for (was, now, expected) in [
            (Update, Replace, Exit::Failed),
            (Update, Depends, Exit::Failed),
            (Depends, Replace, Exit::Failed),
            (Replace, Depends, Exit::Held),
            (Replace, Update, Exit::Held),
            (Unmeasured, Update, Exit::Held),
            (Unmeasured, Replace, Exit::Unsure),
            (Update, Unmeasured, Exit::Unsure),
        ] {
            let mut forces = with_size(now);
            forces.compare_with(with_size(was));
            assert_eq!(
                close_gate(&forces, forces.against.as_ref().unwrap()),
                expected,
                "{was} to {now}"
            );
        }
    }
}
