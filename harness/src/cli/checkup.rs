//! What this machine has of the things that a run can need. Nothing here installs anything.

use std::path::Path;

use tfprobe_session::cluster::{K3S_IMAGE, docker_has_k3s};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::{self, Scratch};
use tfprobe_system::sandbox::Sandbox;
use tfprobe_system::toolchain::{Cache, Program, Tool, conda_client};

pub enum Availability {
    Found(String),
    /// Optional, or installed on first use.
    Missing(Error),
    /// Runs will fail until it is put right.
    Broken(Error),
}

/// Each subject, and its state.
pub fn check_up() -> Result<Vec<(&'static str, Availability)>> {
    let temporary = temporary_folder();
    let can_start_programs = matches!(temporary, Availability::Found(_));
    let mut states = vec![("temporary folder", temporary)];
    match Cache::open() {
        // Every program would look damaged.
        Ok(cache) if !can_start_programs => states.push(("cache", cache_folder(cache.root()))),
        Ok(cache) => states.extend([
            ("cache", cache_folder(cache.root())),
            ("default engine", programs(&engines(&[])?, &cache, "the first run installs it")),
            ("other engines", other_engines(&cache)?),
            ("control plane", control_plane(&cache)),
        ]),
        Err(error) => states.push(("cache", Availability::Broken(error))),
    }
    states.extend([("conda client", conda()), ("git", git()), ("simulation", simulation())]);
    states.extend(docker()?);
    Ok(states)
}

fn missing(what: impl std::fmt::Display, help: impl std::fmt::Display) -> Availability {
    Availability::Missing(Error::new(what).help(help))
}

fn simulation() -> Availability {
    match Sandbox::detect() {
        Ok(sandbox) if sandbox.is_sealed() => Availability::Found(
            "the network can be cut off, and so can your files and sockets".to_owned(),
        ),
        Ok(_) => Availability::Found(
            "the network can be cut off, but not your files, so `external` programs are not run"
                .to_owned(),
        ),
        Err(error) => Availability::Missing(error),
    }
}

fn temporary_folder() -> Availability {
    match Scratch::new().and_then(|_| Scratch::for_sockets()) {
        Ok(_) => Availability::Found(process::temporary_folder().display().to_string()),
        Err(error) => Availability::Broken(error),
    }
}

fn cache_folder(root: &Path) -> Availability {
    let nearest = root.ancestors().find(|folder| folder.exists()).unwrap_or(root);
    let help = "set TFPROBE_CACHE to a writable folder";
    match tempfile::tempfile_in(nearest).cannot("write to", nearest) {
        Ok(_) if nearest == root => Availability::Found(root.display().to_string()),
        Ok(_) => missing(root.display(), "the first install creates it"),
        // What is already in it still runs.
        Err(error) if root.is_dir() => {
            Availability::Missing(error.help(format!("to install, {help}")))
        }
        Err(error) => Availability::Broken(error.help(help)),
    }
}

fn engines(specs: &[&str]) -> Result<Vec<Program>> {
    let program = |spec| match spec {
        EngineSpec::Release(name, version) => Some(Program { tool: Tool::Engine(name), version }),
        _ => None,
    };
    Ok(EngineSpec::parse_list(specs).map_err(Error::new)?.into_iter().filter_map(program).collect())
}

fn other_engines(cache: &Cache) -> Result<Availability> {
    let (default, mut others) = (engines(&[])?, engines(&["all"])?);
    others.retain(|it| !default.iter().any(|known| known.to_string() == it.to_string()));
    Ok(programs(&others, cache, "--engine NAME@VERSION or --engine all installs them"))
}

fn control_plane(cache: &Cache) -> Availability {
    let help = "the first case that needs a cluster installs them, unless Docker has the k3s image";
    programs(&Program::control_plane(), cache, help)
}

/// Each one that is there is started, since a damaged file would otherwise count as found.
fn programs(wanted: &[Program], cache: &Cache, help: &str) -> Availability {
    let (mut found, mut absent) = (Vec::new(), Vec::new());
    for program in wanted {
        let Some(path) = program.find(cache) else {
            absent.push(program.to_string());
            continue;
        };
        if let Err(error) = program.tool.ask_version(&path) {
            return Availability::Broken(error.help(format!("delete {}", path.display())));
        }
        found.push(program.to_string());
    }
    match (found.join(", "), absent.join(", ")) {
        (found, absent) if absent.is_empty() => Availability::Found(found),
        (found, absent) if found.is_empty() => missing(absent, help),
        (found, absent) => missing(format!("{absent}\nfound: {found}"), help),
    }
}

fn conda() -> Availability {
    match conda_client() {
        Some(path) => Availability::Found(path.display().to_string()),
        None => missing(
            "none of micromamba, mamba and conda is on PATH",
            "programs then come from their makers' releases; install one to use conda-forge",
        ),
    }
}

fn git() -> Availability {
    match which::which("git") {
        Ok(path) => Availability::Found(path.display().to_string()),
        Err(_) => missing("git is not on PATH", "install it to take a configuration from a commit"),
    }
}

fn docker() -> Result<Vec<(&'static str, Availability)>> {
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    let image = match docker_has_k3s(runtime.handle()) {
        Ok(true) => Availability::Found(K3S_IMAGE.to_owned()),
        Ok(false) => missing(
            K3S_IMAGE,
            format!("`docker pull {K3S_IMAGE}`, or let the native control plane serve"),
        ),
        Err(error) => return Ok(vec![("Docker", Availability::Missing(error))]),
    };
    Ok(vec![("Docker", Availability::Found("the daemon answers".to_owned())), ("k3s image", image)])
}
