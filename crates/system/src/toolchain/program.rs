//! One program at one version: where it is, and how to get it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;
use tfprobe_model::{Constraint, EngineName, Word};

use super::cache::{Cache, Staging};
use super::origins::{InstallSource, first_of};
use super::wrapper::engine_behind;
use super::{conda, release};
use crate::error::{Context, Error, Result, bail};
use crate::process::{Command, Deadline, Environment, Scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Engine(EngineName),
    Terragrunt,
    Etcd,
    ApiServer,
    ControllerManager,
}

impl Tool {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Engine(name) => name.word(),
            Self::Terragrunt => "terragrunt",
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Engine(EngineName::Tofu) => "opentofu",
            Self::ApiServer | Self::ControllerManager => "kubernetes-server",
            other => other.file_name(),
        }
    }

    /// The variables without which it does not start.
    pub fn environment(self) -> Environment {
        let is_unsupported = self == Self::Etcd && cfg!(target_arch = "aarch64");
        is_unsupported
            .then(|| ("ETCD_UNSUPPORTED_ARCH".into(), "arm64".into()))
            .into_iter()
            .collect()
    }

    /// What the program at `path` prints when asked for its version, and the version in that.
    pub fn ask_version(self, path: &Path) -> Result<(String, Version)> {
        let home = Scratch::new()?;
        let mut environment = Environment::from([
            ("HOME".into(), home.path().into()),
            ("CHECKPOINT_DISABLE".into(), "1".into()),
        ]);
        environment.extend(self.environment());
        environment.extend(std::env::var_os("PATH").map(|path| ("PATH".into(), path)));
        let flag = if matches!(self, Self::Engine(_)) { "version" } else { "--version" };
        let command = Command::new(path).arg(flag).dir(home.path()).environment(environment);
        let text = command.read(&Deadline::after(Duration::from_secs(30)))?;
        let found = text.lines().find_map(|line| {
            Some((
                line.to_owned(),
                line.split_whitespace()
                    .find_map(|word| word.trim_start_matches('v').parse().ok())?,
            ))
        });
        found.ok_or_else(|| {
            Error::new(format!(
                "{} printed no version: {:?}",
                path.display(),
                crate::files::tail(&text)
            ))
        })
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub tool: Tool,
    pub version: Version,
}

impl Program {
    /// etcd, the API server and the controller manager, at the versions that are tested together.
    pub fn control_plane() -> [Self; 3] {
        let kubernetes = |tool| Self { tool, version: Version::new(1, 34, 3) };
        [
            Self { tool: Tool::Etcd, version: Version::new(3, 4, 16) },
            kubernetes(Tool::ApiServer),
            kubernetes(Tool::ControllerManager),
        ]
    }

    /// The one release whose commands and output tfprobe is tested with.
    pub fn terragrunt() -> Self {
        Self { tool: Tool::Terragrunt, version: Version::new(1, 0, 6) }
    }

    fn cached(&self, cache: &Cache) -> PathBuf {
        let name = self.tool.file_name();
        cache.root().join("programs").join(name).join(self.version.to_string()).join(name)
    }

    /// The program in the cache or on PATH, without installing it.
    pub fn find(&self, cache: &Cache) -> Option<PathBuf> {
        let is_the_program = |path: &PathBuf| {
            // Some systems install OpenTofu under Terraform's name.
            let is_tofu = self.tool == Tool::Engine(EngineName::Tofu);
            self.tool.ask_version(path).is_ok_and(|(line, version)| {
                version == self.version && line.contains("OpenTofu") == is_tofu
            })
        };
        let cached = Some(self.cached(cache)).filter(|path| path.is_file());
        cached.or_else(|| {
            // Atlantis installs each version under a name such as `terraform1.15.5`.
            let name = self.tool.file_name();
            [format!("{name}{}", self.version), name.to_owned()]
                .into_iter()
                .flat_map(which::which_all)
                .flatten()
                .filter_map(|path| std::path::absolute(path).ok())
                .map(|path| match self.tool {
                    Tool::Engine(_) => engine_behind(&path).unwrap_or(path),
                    _ => path,
                })
                .find(is_the_program)
        })
    }

    pub fn get(&self, cache: &Cache) -> Result<PathBuf> {
        if let Some(path) = self.find(cache) {
            return Ok(path);
        }
        let (staging, target) = (cache.stage()?, self.cached(cache));
        if target.is_file() {
            return Ok(target);
        }
        let origins: [InstallSource<_>; 2] = [
            ("conda-forge", &|| from_conda(&staging, self)),
            ("the maker's release", &|| release::fetch(&staging, self)),
        ];
        let package = format!("{}={}", self.tool.package(), self.version);
        let help = format!(
            "install {self} on PATH (the conda-forge package is {package}), or run once with a network"
        );
        let binary = first_of(self, &origins).map_err(|error| error.help(help))?;
        staging.publish(&binary, &target).map(|()| target)
    }
}

fn from_conda(staging: &Staging, program: &Program) -> Result<PathBuf> {
    let prefix =
        conda::unpack(staging, program.tool.package(), &Constraint::exactly(&program.version))?;
    let binary = prefix.join("bin").join(program.tool.file_name());
    if !binary.is_file() {
        bail!("the package holds no {}", program.tool.file_name());
    }
    // A client may link to its own package cache, which it is free to clean.
    let copy = staging.folder.join("copy");
    std::fs::copy(&binary, &copy).cannot("copy", &binary)?;
    Ok(copy)
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tool.file_name(), self.version)
    }
}
