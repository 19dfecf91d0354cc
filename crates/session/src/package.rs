//! Fetches a module's package by itself, as the source of a Terragrunt unit.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use tfprobe_config::load::ModuleFiles;
use tfprobe_results::Redactor;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;
use tfprobe_system::sync::lock;

use crate::Lab;
use crate::engine::{Engine, Workspace};

const CALL: &str = "source";

/// A source, and for a registry its version.
pub type PackageName = (String, Option<String>);

#[derive(Clone)]
pub struct Package {
    pub folder: PathBuf,
    /// The module's path in the package.
    pub module: PathBuf,
}

impl Lab {
    /// Each package is fetched once, so that both sides have the same one if a branch moves.
    pub(crate) fn fetch_package(
        &self,
        engine: &Engine,
        source: &str,
        version: Option<&str>,
    ) -> Result<Package> {
        let key = (source.to_owned(), version.map(str::to_owned));
        let mut packages = lock(&self.packages);
        packages.entry(key).or_insert_with(|| self.get_package(engine, source, version)).clone()
    }

    fn get_package(&self, engine: &Engine, source: &str, version: Option<&str>) -> Result<Package> {
        let ((folder, sockets), deadline) =
            (self.new_folders()?, Deadline::after(self.options.timeout));
        let workspace =
            Workspace::create(engine.clone(), deadline, &folder, &sockets, None, &self.passed)?;
        let mut call = json!({ "source": source });
        version.into_iter().for_each(|version| call["version"] = version.into());
        files::write(
            &workspace.root().join("main.tf.json"),
            json!({ "module": { CALL: call } }).to_string(),
        )?;
        workspace.set_variables(&BTreeMap::new())?;
        workspace.get()?.or_error().map_err(|error| {
            let mut said = error.to_string();
            Redactor::new(&self.known_secrets().met, Vec::new()).text(&mut said);
            Error::new(said).with_kind(error.kind).context("cannot fetch the unit's source")
        })?;
        let modules =
            ModuleFiles::in_folder(&workspace.root()).context("the engine fetched modules")?;
        let inside = PathBuf::from_iter([".terraform", "modules", CALL]);
        let module = modules.called_from_the_root().into_iter().find(|(key, _)| *key == CALL);
        let module =
            module.and_then(|(_, folder)| Some(folder.strip_prefix(&inside).ok()?.to_owned()));
        Ok(Package { folder: workspace.root().join(&inside), module: module.unwrap_or_default() })
    }
}
