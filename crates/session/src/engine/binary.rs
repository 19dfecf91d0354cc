//! An engine's binary and its identity.

use std::path::{Path, PathBuf};

use semver::Version;
use tfprobe_model::{EngineName, EngineVersion, Feature};
use tfprobe_results::EngineId;
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Result, bail};
use tfprobe_system::toolchain::{Cache, Program, Tool, engine_behind, latest_version};

#[derive(Clone, Debug)]
pub struct Engine {
    pub id: EngineId,
    /// What `--engine` takes to get this very engine again.
    pub spec: EngineSpec,
    pub(super) path: PathBuf,
}

impl Engine {
    /// Finds the engine, installing it if need be.
    pub fn get(spec: &EngineSpec, cache: &Cache) -> Result<Self> {
        let (name, version) = match spec {
            EngineSpec::Path(path) => return Self::named_by_path(path, spec, cache),
            EngineSpec::Latest(name) => {
                return Self::get(&EngineSpec::Release(*name, latest_version(*name)?), cache);
            }
            EngineSpec::Release(name, version) => (*name, version),
        };
        check_supported(name, version)?;
        let engine = Self::at(
            &Program { tool: Tool::Engine(name), version: version.clone() }.get(cache)?,
            spec,
            cache,
        )?;
        if (engine.id.name, &engine.id.version) != (name, version) {
            bail!("{} should be {spec} but is {}; delete it", engine.path.display(), engine.id);
        }
        Ok(engine)
    }

    /// A wrapper is kept if it starts the same engine in a case as it does for the user.
    fn named_by_path(path: &Path, spec: &EngineSpec, cache: &Cache) -> Result<Self> {
        let path = std::path::absolute(path).cannot("use", path)?;
        let named = Self::at(&path, spec, cache);
        match engine_behind(&path).map(|engine| Self::at(&engine, spec, cache)) {
            Some(Ok(behind))
                if !named.as_ref().is_ok_and(|it| it.id.release() == behind.id.release()) =>
            {
                Ok(behind)
            }
            _ => named,
        }
    }

    fn at(path: &Path, spec: &EngineSpec, cache: &Cache) -> Result<Self> {
        let sha256 = cache.sha256_of(path)?;
        let (line, version) = Tool::Engine(EngineName::Tofu).ask_version(path)?;
        let name = match line.split_whitespace().next() {
            Some("OpenTofu") => EngineName::Tofu,
            Some("Terraform") => EngineName::Terraform,
            _ => bail!(
                "{} is neither OpenTofu nor Terraform: its version is {line:?}",
                path.display()
            ),
        };
        check_supported(name, &version)?;
        Ok(Self {
            id: EngineId { name, version, sha256 },
            spec: spec.clone(),
            path: path.to_owned(),
        })
    }
}

fn check_supported(name: EngineName, version: &Version) -> Result<()> {
    if !EngineVersion::new(name, version.clone()).has(Feature::Supported) {
        let oldest = Feature::Supported.first_minor(name).unwrap_or_default();
        bail!("{name} {version} is too old: tfprobe needs 1.{oldest} or later");
    }
    Ok(())
}
