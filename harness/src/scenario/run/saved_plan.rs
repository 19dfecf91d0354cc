//! Has the engine that made a saved plan show it.

use std::path::Path;

use tfprobe_model::plan::Plan;
use tfprobe_model::{Constraint, EngineName};
use tfprobe_provider_stub::Stub;
use tfprobe_session::engine::{Engine, SavedPlan};
use tfprobe_session::providers::{ProviderTable, Serving};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::toolchain::{Program, Tool};

use super::runner::{Options, Runner};

/// `bytes` are the plan's, which may have come through a pipe. `root` has its providers.
pub fn show_saved_plan(
    saved: &SavedPlan,
    bytes: &[u8],
    spec: Option<&EngineSpec>,
    root: &Path,
) -> Result<Plan> {
    let runner = Runner::new(Options::default())?;
    let engine = match spec {
        Some(spec) => runner.engine(spec)?,
        None => maker(saved, &runner)?,
    };
    if engine.id.version != saved.version {
        let error = Error::new(format!(
            "the plan was made by version {}, so {} cannot show it",
            saved.version, engine.id
        ));
        return Err(error.help("leave out --engine, or name the engine that made it"));
    }
    let (folder, sockets) = runner.new_folders()?;
    let copy = folder.join("plan");
    files::write(&copy, bytes)?;

    let mut table = ProviderTable::default();
    table.require(saved.providers.iter().map(|source| (source.clone(), Constraint::default())));
    let uses_stub = saved.providers.iter().any(|it| table.serving(Some(it)) == Serving::Stub);
    let stub = uses_stub.then(|| runner.serve_stub(&sockets, None)).transpose()?;
    let (entry, sources) = (stub.as_ref().map(Stub::reattach_entry), table.stubs());
    saved.show(&engine, &copy, root, entry.as_ref().map(|entry| (entry, &sources[..])))
}

/// The engine that made the plan. Terraform has to be installed already, because of its licence;
/// OpenTofu is fetched if need be.
fn maker(saved: &SavedPlan, runner: &Runner) -> Result<Engine> {
    let version = &saved.version;
    let is_installed = |name: &EngineName| {
        Program { tool: Tool::Engine(*name), version: version.clone() }
            .find(&runner.cache)
            .is_some()
    };

    let names =
        saved.maker.map_or(vec![EngineName::Terraform, EngineName::Tofu], |name| vec![name]);
    let flags = Vec::from_iter(names.iter().map(|name| format!("`--engine {name}@{version}`")))
        .join(" or ");
    match saved
        .maker
        .filter(|name| *name == EngineName::Tofu)
        .or_else(|| names.into_iter().find(is_installed))
    {
        Some(name) => runner.engine(&EngineSpec::Release(name, version.clone())),
        None => Err(Error::new(format!(
            "no engine of version {version}, which made the plan, is installed"
        ))
        .help(format!("add {flags} to fetch it, or give its path"))),
    }
}
