//! `tfprobe check`.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_config::load::normalized;
use tfprobe_results::Shard;
use tfprobe_session::configuration::{MergeBase, Repository, Side, Survey};
use tfprobe_session::{DEFAULT_TIMEOUT, Lab, Needs, Options, Simulate, default_jobs};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files::{self, Staged};
use tfprobe_system::progress;

use super::comment::check_markdown;
use super::deployments::{Kind, shown};
use super::discovery::find_deployments;
use super::links::{DeploymentId, Graph};
use super::page::write_page;
use super::runner::{Bench, Runner};
use super::sarif::check_sarif;
use super::settings::names_folder;
use super::stored::{Checked, FORMAT, UnmatchedReader};
use super::text::check_text;
use crate::cli::exit::{Exit, print};
use crate::cli::flags::{DEFAULT_OUT, duration};
use crate::report::output::add_to_step_summary;
use crate::report::prepare_folder;

const EXAMPLES: &str = "\
It compares the working tree with its merge base on the default branch, or on the pull request's target \
in CI. It always simulates: nothing is created, no state is opened, and no credentials are needed. \
A tfprobe.hcl at the top of the repository can give a root its workspace, variables, state, mocks and \
allowances.

It exits 0 if every root that the change reaches is safe, 1 if one is not, 2 if one could not run, and \
3 if it cannot tell.

Examples:
  tfprobe check
  tfprobe check --base origin/release --markdown > comment.md
  tfprobe check --only 'envs/prod/**'
  tfprobe check --shard 1/4 --out part-1";

/// See what a change destroys in every root that it reaches, downstream too
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The branch or commit that the change is to be merged into
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// Report only on the roots in this folder, from the top of the repository; takes `*` and `**`; repeatable
    #[arg(long, value_name = "ROOT")]
    only: Vec<String>,
    /// Print Markdown, for a pull request
    #[arg(long, group = "form")]
    markdown: bool,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Print SARIF, with each finding on the edited line
    #[arg(long, group = "form")]
    sarif: bool,
    /// tofu@VERSION, terraform@VERSION, NAME@latest, or a path to a binary [default: what a version file or required_version asks for, or tofu@1.11.5]
    #[arg(long, value_name = "SPEC")]
    engine: Option<String>,
    /// A provider mirror, or a folder with a provider's binary; repeatable
    #[arg(long = "plugin-dir", value_name = "DIR")]
    plugin_dirs: Vec<PathBuf>,
    /// Where check.json, check.md, check.sarif and check.html go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Roots to try at once [default: twice the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Try only the Ith of N parts, which `report` merges. Connected roots stay together
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The limit for each root, such as 90s or 5m
    #[arg(long, value_name = "TIME", default_value_t = DEFAULT_TIMEOUT.into(), value_parser = duration, hide_short_help = true)]
    timeout: humantime::Duration,
    /// Let this environment variable through to the engine and to Terragrunt; repeatable
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pass_env: Vec<String>,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let checked = check(&arguments)?;
    let written = write_all(&checked, &arguments.out);
    print(&match arguments {
        Arguments { markdown: true, .. } => check_markdown(&checked),
        Arguments { json: true, .. } => format!("{:#}\n", serde_json::json!(checked)),
        Arguments { sarif: true, .. } => format!("{:#}\n", check_sarif(&checked)),
        _ => check_text(&checked, console::colors_enabled()),
    })?;
    written.map(|()| checked.exit())
}

/// Writes and prints what the shards of one check add up to.
pub fn merge_shards(paths: &[PathBuf], out: &Path) -> Result<Exit> {
    let checked =
        Checked::merged(paths.iter().map(|path| FORMAT.read(path)).collect::<Result<_>>()?)?;
    write_all(&checked, out)?;
    print(&check_text(&checked, console::colors_enabled())).map(|()| checked.exit())
}

fn write_all(checked: &Checked, folder: &Path) -> Result<()> {
    files::create_dir(folder)?;
    let comment = check_markdown(checked);
    let staged = [
        Staged::new(&folder.join(FORMAT.file_name), |out| {
            writeln!(out, "{:#}", serde_json::json!(checked))
        })?,
        Staged::new(&folder.join("check.md"), |out| out.write_all(comment.as_bytes()))?,
        Staged::new(&folder.join("check.sarif"), |out| {
            writeln!(out, "{:#}", check_sarif(checked))
        })?,
        Staged::new(&folder.join("check.html"), |out| write_page(checked, out))?,
    ];
    files::commit_together(folder, staged)?;
    progress::note(&format!("The reports are in {}", folder.display()));
    add_to_step_summary(|| comment)
}

pub(super) fn graph_of(bench: &Bench) -> Result<Graph> {
    let state_of_unit =
        |graph: &Graph, id| bench.evaluate(graph, id, &[], Side::WorkingTree).ok()?.state;
    Graph::of(find_deployments(bench.survey)?, bench.survey, bench.lab, &state_of_unit)
}

fn chosen(graph: &Graph, only: &[String], shard: Option<Shard>) -> Result<BTreeSet<DeploymentId>> {
    let names = |pattern: &String, id: DeploymentId| {
        let pattern = normalized(Path::new(pattern)).display().to_string();
        names_folder(&pattern, &graph.deployments[id].path)
    };
    if let Some(pattern) =
        only.iter().find(|pattern| !(0..graph.deployments.len()).any(|id| names(pattern, id)))
    {
        let known = graph.deployments.iter().map(|deployment| shown(&deployment.path));
        return Err(Error::new(format!("--only {pattern} names no root")).suggest(pattern, known));
    }
    let mut ids = graph.of_shard(shard);
    ids.retain(|id| only.is_empty() || only.iter().any(|pattern| names(pattern, *id)));
    Ok(ids)
}

fn check(arguments: &Arguments) -> Result<Checked> {
    let engine = match &arguments.engine {
        None => None,
        Some(spec) => match &EngineSpec::parse_list(&[spec]).map_err(Error::new)?[..] {
            [spec] => Some(spec.clone()),
            _ => bail!("check runs on one engine at a time"),
        },
    };
    let MergeBase { top, target, commit } =
        MergeBase::find(Path::new("."), arguments.base.as_deref())?;
    let survey = Survey::of(Repository::open(&top, &commit)?);
    if survey.folders().is_empty() && survey.units.is_empty() {
        bail!("{} holds no configuration, so nothing could be checked", top.display());
    }
    let lab = Lab::new(Options {
        plugin_dirs: arguments.plugin_dirs.clone(),
        pass_env: arguments.pass_env.clone(),
        timeout: arguments.timeout.into(),
        ..Options::default()
    })?;
    lab.check_can_simulate([&Needs { simulate: Some(Simulate::All), ..Needs::default() }])?;
    prepare_folder(&arguments.out)?;
    let jobs = arguments.jobs.map_or_else(default_jobs, NonZero::get);
    let bench = Bench { lab: &lab, survey: &survey, base: "the base", engine, jobs };
    let graph = graph_of(&bench)?;
    let reports =
        Runner::new(&bench, &graph).run(&chosen(&graph, &arguments.only, arguments.shard)?)?;

    let is_deployed =
        |id: &DeploymentId| matches!(graph.deployments[*id].kind, Kind::Root | Kind::Unit);
    let total = (0..graph.deployments.len()).filter(is_deployed).count();
    let has_changed_outputs =
        reports.values().flatten().any(|report| !report.changed_outputs.is_empty());
    let loose = graph
        .loose
        .iter()
        .enumerate()
        .filter(|(id, _)| has_changed_outputs || reports.contains_key(id));
    let unmatched_readers = loose
        .flat_map(|(id, all)| all.iter().map(move |loose| (id, &loose.reader)))
        .map(|(id, reader)| UnmatchedReader {
            root: graph.deployments[id].name(),
            reader: reader.name.clone(),
            place: reader.place.clone(),
        });
    let edits =
        BTreeSet::from_iter(graph.deployments.iter().flat_map(|deployment| &deployment.edits));
    let texts = Vec::from_iter(
        edits
            .into_iter()
            .map(|file| (file.to_string_lossy(), survey.text(Side::WorkingTree, file))),
    );
    let mut checked = Checked {
        format: FORMAT.version,
        tfprobe: env!("CARGO_PKG_VERSION").to_owned(),
        target,
        change: files::digest(serde_json::json!([commit, texts, arguments.only]).to_string()),
        base: commit,
        shard: arguments.shard,
        total,
        unreached: total - reports.keys().filter(|id| is_deployed(id)).count(),
        unmatched_readers: unmatched_readers.collect(),
        unused_modules: graph
            .deployments
            .iter()
            .filter(|module| module.kind == Kind::Unused)
            .map(|module| shown(&module.path))
            .collect(),
        roots: reports.into_values().flatten().collect(),
    };
    checked.sort();
    Ok(checked)
}
