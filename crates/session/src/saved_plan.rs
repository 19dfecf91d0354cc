//! Has the engine that made a saved plan show it.

use std::path::Path;

use tfprobe_model::plan::Plan;
use tfprobe_model::{Constraint, EngineName};
use tfprobe_provider_stub::Stub;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::toolchain::{Program, Tool};

use crate::engine::{Engine, SavedPlan};
use crate::providers::{ProviderTable, Serving};
use crate::{Lab, Options};

/// Returns the plan in `bytes`, which may have come through a pipe. Its providers are installed in
/// the folder `root`.
pub fn show_saved_plan(
    saved: &SavedPlan,
    bytes: &[u8],
    spec: Option<&EngineSpec>,
    root: &Path,
) -> Result<Plan> {
    let lab = Lab::new(Options::default())?;
    let engine = match spec {
        Some(spec) => lab.engine(spec)?,
        None => maker(saved, &lab)?,
    };
    if engine.id.version != saved.version {
        let error = Error::new(format!(
            "the plan was made by version {}, so {} cannot show it",
            saved.version, engine.id
        ));
        return Err(error.help("leave out --engine, or name the engine that made it"));
    }
    let (folder, sockets) = lab.new_folders()?;
    let copy = folder.join("plan");
    files::write(&copy, bytes)?;

    let mut table = ProviderTable::default();
    table.require(saved.providers.iter().map(|source| (source.clone(), Constraint::default())));
    let uses_stub = saved.providers.iter().any(|it| table.serving(Some(it)) == Serving::Stub);
    let stub = uses_stub.then(|| lab.serve_stub(&sockets, None)).transpose()?;
    let (entry, sources) = (stub.as_ref().map(Stub::reattach_entry), table.stubs());
    saved.show(&engine, &copy, root, entry.as_ref().map(|entry| (entry, &sources[..])))
}

/// The engine that made the plan. Terraform has to be installed already, because of its licence;
/// OpenTofu is fetched if need be.
fn maker(saved: &SavedPlan, lab: &Lab) -> Result<Engine> {
    let version = &saved.version;
    let is_installed = |name: &EngineName| {
        Program { tool: Tool::Engine(*name), version: version.clone() }.find(&lab.cache).is_some()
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
        Some(name) => lab.engine(&EngineSpec::Release(name, version.clone())),
        None => Err(Error::new(format!(
            "no engine of version {version}, which made the plan, is installed"
        ))
        .help(format!("add {flags} to fetch it, or give its path"))),
    }
}
