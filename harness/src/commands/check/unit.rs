//! One Terragrunt unit, for `upgrade`, `impact` and `why --base`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use tfprobe_results::Results;
use tfprobe_session::configuration::{Inputs, Repository, Side, Survey, Unit, top_of};
use tfprobe_session::why::Base;
use tfprobe_session::{Lab, Options, PLACEHOLDER, default_jobs};
use tfprobe_simulator::Upstream;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files::shell_words;

use super::command::graph_of;
use super::deployments::Kind;
use super::links::{DeploymentId, Graph};
use super::runner::{Bench, Runner};
use super::terragrunt::drop_placeholders;
use crate::cli::flags::RunFlags;
use crate::commands::upgrade::Upgrade;

/// The repository that holds a unit, and the unit's path from its top.
fn survey_around(folder: &Path, git_ref: &str) -> Result<(Survey, PathBuf)> {
    let repository = Repository::open(folder, git_ref)?;
    Ok((Survey::of(repository.at(Path::new(""))), repository.root_folder()))
}

fn id_of(graph: &Graph, path: &Path) -> Result<DeploymentId> {
    let id = graph
        .deployments
        .iter()
        .position(|deployment| deployment.kind == Kind::Unit && deployment.path == path);
    id.ok_or_else(|| {
        Error::new("this terragrunt.hcl is only included by the units below it")
            .help("name one of those, or run `tfprobe check`")
    })
}

/// Tries a unit as `check` would, with the inputs and the allowances of `asked`.
pub fn upgrade_unit(mut asked: Upgrade, flags: &RunFlags, options: Options) -> Result<Results> {
    asked.guard.simulate_unit()?;
    let (survey, path) = survey_around(&asked.folder, &asked.from)?;
    let (lab, jobs) = (Lab::new(options)?, flags.jobs.map_or_else(default_jobs, NonZero::get));
    let (mut scenarios, mut cases) = (Vec::new(), Vec::new());
    for spec in flags.specs()? {
        let bench =
            Bench { lab: &lab, survey: &survey, base: &asked.from, engine: Some(spec), jobs };
        let graph = graph_of(&bench)?;
        let id = id_of(&graph, &path)?;
        let amend = |other, upgrade: Upgrade| match other == id {
            true => Upgrade {
                folder: asked.folder.clone(),
                inputs: asked.inputs.clone(),
                state: asked.state.clone(),
                allowed: asked.allowed.clone(),
                is_workspace_chosen: asked.is_workspace_chosen,
                ..upgrade
            },
            false => upgrade,
        };
        let mut runner = Runner::new(&bench, &graph);
        (runner.amend, runner.asked_for) = (&amend, Some(id));
        let tried = runner.tried(id).ok_or_else(Error::interrupted)?;
        let Some((info, case)) = tried.case.clone() else {
            let said = tried.reports.iter().map(|report| {
                if report.details.is_empty() { report.summary.as_str() } else { &report.details }
            });
            return Err(Error::new(String::from_iter(said))
                .context(shell_words(&[asked.folder.display().to_string()])));
        };
        scenarios = vec![info];
        cases.push(case);
    }
    Ok(Results::new(scenarios, cases))
}

/// Evaluates the working tree's unit, with its dependencies simulated.
pub fn evaluate_unit(lab: &Lab, folder: &Path, spec: &EngineSpec) -> Result<(Unit, Upstream)> {
    let repository = Repository::open(&top_of(folder)?, "HEAD")?.only(Side::WorkingTree);
    let real = folder.canonicalize().cannot("open", folder)?;
    let path = real.strip_prefix(repository.real_top()).unwrap_or(&real).to_owned();
    let survey = Survey::of(repository);
    let bench = Bench {
        lab,
        survey: &survey,
        base: "the working tree",
        engine: Some(spec.clone()),
        jobs: default_jobs(),
    };
    let graph = graph_of(&bench)?;
    let (id, runner) = (id_of(&graph, &path)?, Runner::new(&bench, &graph));
    let supplies = runner.supplies(id)?;
    let mut unit = bench.evaluate(&graph, id, &supplies, Side::WorkingTree)?;
    drop_placeholders(&mut unit)?;
    let root = survey.repository().of_unit([&unit, &unit]).root_folder();
    Ok((unit, runner.upstream(id, &supplies, root)))
}

/// Returns a unit as it was at a commit. Nothing is simulated, so an input that comes from a dependency
/// is not known. `planned_in` is Terragrunt's copy of the source.
pub fn base_of_unit(folder: &Path, git_ref: &str, planned_in: &Path) -> Result<Base> {
    let (survey, path) = survey_around(folder, git_ref)?;
    let lab = Lab::new(Options::default())?;
    let bench = Bench { lab: &lab, survey: &survey, base: git_ref, engine: None, jobs: 1 };
    let graph = graph_of(&bench)?;
    let id = id_of(&graph, &path)?;
    let side = |side| {
        let unit = bench.evaluate(&graph, id, &[], side)?;
        let mut configuration = unit.configuration()?;
        let mut values = Inputs::new(Vec::new())?
            .with_unit(&unit.inputs)
            .give_to(&mut configuration, &Default::default())?;
        values.retain(|_, value| !value.to_string().contains(PLACEHOLDER));
        Ok::<_, Error>((configuration, values))
    };
    let ((configuration, old), (_, new)) = (side(Side::Commit)?, side(Side::WorkingTree)?);
    Base::of_unit(&configuration, [old, new], planned_in)
}
