//! Scenarios as a `cargo test` matrix.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use tfprobe_results::{Case, Verdict};
use tfprobe_session::serving::{Attachments, LogLevel};
use tfprobe_session::{Lab, LogOptions, Options, default_jobs};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::process::{catch_signals, is_interrupted};
use tfprobe_system::{log, progress};

use crate::cases::Job;
use crate::report::describe_problem;
use crate::scenario::{Scenario, discover};

/// The `main` of a test target in which each case is a test of its own.
///
/// Each path is a scenario file, a folder or a built-in suite, as for `tfprobe run`. Cargo runs a
/// test in its package's folder, so paths are relative to that. `TFPROBE_ENGINES` takes
/// comma-separated engine specs. Name filters, `--list` and cargo-nextest work as for any test.
///
/// Three more variables stand for flags of `tfprobe run`: `TFPROBE_NO_RELAY=1` for `--no-relay`,
/// `TFPROBE_ATTACH=JSON` for `--attach`, and `TFPROBE_LOGS=DIR` for `--logs`.
///
/// Give the target `harness = false` in `Cargo.toml`, and write:
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     tfprobe::test_main(["tests/scenarios"])
/// }
/// ```
pub fn test_main(paths: impl IntoIterator<Item: Into<PathBuf>>) -> ExitCode {
    tfprobe_session::cluster::find_docker();
    progress::honour_no_color();
    run(&paths.into_iter().map(Into::into).collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprint!("{}", error.render(console::colors_enabled_stderr()));
        ExitCode::from(2)
    })
}

fn options() -> Result<Options> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let attachments =
        variable("TFPROBE_ATTACH").map(|text| text.parse::<Attachments>()).transpose();
    let relay = variable("TFPROBE_NO_RELAY").is_none_or(|it| matches!(&*it, "0" | "false"));
    let logs = variable("TFPROBE_LOGS").map(PathBuf::from);
    let attachments = attachments.context("TFPROBE_ATTACH")?;
    let attach = attachments.iter().flat_map(|it| ["--attach".to_owned(), it.to_string()]);
    let rerun_flags = attach.chain((!relay).then(|| "--no-relay".to_owned())).collect();
    Ok(Options {
        relay,
        attachments: attachments.unwrap_or_default(),
        logs: logs.map(|folder| LogOptions { folder, level: LogLevel::Debug }),
        rerun_flags,
        ..Options::default()
    })
}

fn run(paths: &[PathBuf]) -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        arguments.test_threads.get_or_insert_with(default_jobs);
    }
    log::start()?;
    catch_signals()?;
    let listed = std::env::var("TFPROBE_ENGINES").unwrap_or_default();
    let listed: Vec<_> = listed.split(',').filter(|spec| !spec.trim().is_empty()).collect();
    let specs = EngineSpec::parse_list(&listed)
        .map_err(|problem| Error::new(problem).context("TFPROBE_ENGINES"))?;
    let lab = Arc::new(Lab::new(options()?)?);

    let mut trials = Vec::new();
    for scenario in discover(paths)?.into_iter().map(Arc::new) {
        for (index, matrix) in scenario.combinations.iter().enumerate() {
            for spec in &specs {
                // A release is known by its name, so listing tests installs nothing.
                let (name, version) = match spec {
                    EngineSpec::Release(name, version) => (*name, version.clone()),
                    other => lab.engine(other).map(|engine| (engine.id.name, engine.id.version))?,
                };
                let folder = scenario
                    .info
                    .argument
                    .rsplit_once('/')
                    .map_or(String::new(), |(folder, _)| format!("{folder}/"));
                let title = folder + &Case::id_of(&scenario.info.name, matrix, name, &version);
                let skipped = scenario.skips(name, &version);
                let (lab, scenario, spec) = (lab.clone(), scenario.clone(), spec.clone());
                let is_skipped = skipped.is_some();
                let test = move || match skipped {
                    Some(reason) => Ok(Completion::ignored_with(reason)),
                    None => run_case(&lab, &scenario, index, &spec).map(|()| Completion::Completed),
                };
                trials.push((is_skipped, Trial::ignorable_test(title, test)));
            }
        }
    }
    if trials.iter().all(|(is_skipped, _)| *is_skipped) {
        bail!("no case can run: there is no scenario, or every one skips the chosen engines");
    }
    let conclusion =
        libtest_mimic::run(&arguments, trials.into_iter().map(|(_, trial)| trial).collect());
    Ok(if is_interrupted() { ExitCode::from(130) } else { conclusion.exit_code() })
}

fn run_case(lab: &Lab, scenario: &Scenario, index: usize, spec: &EngineSpec) -> Result<(), Failed> {
    let engine = lab.engine(spec).map_err(|error| error.with_help())?;
    let job = Job { experiment: scenario, matrix: &scenario.combinations[index], engine: &engine };
    let finished = if is_interrupted() { None } else { job.run(lab) };
    let case = finished.ok_or("interrupted")?.case;
    match case.verdict {
        Verdict::Pass => Ok(()),
        _ => Err(describe_problem(&case, &scenario.info).into()),
    }
}
