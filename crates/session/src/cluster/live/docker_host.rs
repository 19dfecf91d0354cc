//! Finds the Docker daemon as the `docker` command does.
//!
//! testcontainers reads only `DOCKER_HOST` and the like, so those variables are set for it.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value as Json;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;

static FAILURE: OnceLock<Error> = OnceLock::new();

type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// Points the environment at the user's Docker daemon. Call this before any other thread starts. A
/// failure is reported only once Docker is needed.
pub fn find_docker() {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
    match missing_variables(&variable, Path::new("/")) {
        // SAFETY: this is the only thread, so nothing reads the environment meanwhile.
        Ok(missing) => {
            missing.iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) })
        }
        Err(error) => drop(FAILURE.set(error)),
    }
}

pub(super) fn check_settings() -> Result<()> {
    FAILURE.get().cloned().map_or(Ok(()), Err)
}

/// Returns the variables that have to be set to reach Docker. `root` is where the system's own
/// sockets are looked for.
fn missing_variables(variable: Variables, root: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let home = PathBuf::from(variable("HOME").unwrap_or_default());
    let settings = variable("DOCKER_CONFIG").map_or(home.join(".docker"), PathBuf::from);
    if variable("DOCKER_HOST").is_some() {
        // Without this, testcontainers panics as soon as it needs TLS.
        let certificates = ("DOCKER_CERT_PATH", settings.into());
        return Ok(Vec::from_iter(variable(certificates.0).is_none().then_some(certificates)));
    }
    let runtime = variable("XDG_RUNTIME_DIR").map(PathBuf::from);
    let sockets = [
        Some(root.join("var/run/docker.sock")),
        runtime.as_ref().map(|folder| folder.join("docker.sock")),
        Some(home.join(".colima/default/docker.sock")),
        runtime.as_ref().map(|folder| folder.join("podman/podman.sock")),
        Some(root.join("run/podman/podman.sock")),
    ];
    let existing = || sockets.into_iter().flatten().find(|socket| socket.exists());
    let host = context_host(variable, &settings)?
        .or_else(|| existing().map(|socket| format!("unix://{}", socket.display())));
    Ok(Vec::from_iter(host.map(|host| ("DOCKER_HOST", host.into()))))
}

/// Returns the socket of the current context. One on another machine is passed over, because the
/// container publishes its API only on the loopback address of the daemon's machine.
fn context_host(variable: Variables, settings: &Path) -> Result<Option<String>> {
    let name = match variable("DOCKER_CONTEXT") {
        Some(name) => name.to_string_lossy().into_owned(),
        None => {
            let config = read_json(&settings.join("config.json"))?.unwrap_or_default();
            config["currentContext"].as_str().unwrap_or_default().to_owned()
        }
    };
    if matches!(name.as_str(), "" | "default") {
        return Ok(None);
    }
    let path = settings.join("contexts/meta").join(files::sha256(&name)).join("meta.json");
    let context =
        read_json(&path)?.ok_or_else(|| Error::new(format!("Docker has no context `{name}`")))?;
    let host = context["Endpoints"]["docker"]["Host"].as_str();
    Ok(host.filter(|host| host.starts_with("unix://")).map(str::to_owned))
}

/// Reads a JSON file. Returns `None` if there is no such file or nothing in it, which Docker
/// allows.
fn read_json(path: &Path) -> Result<Option<Json>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(bytes) if bytes.trim_ascii().is_empty() => Ok(None),
        bytes => serde_json::from_slice(&bytes.cannot("read", path)?).cannot("read", path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the variables that would be set, with `~` for the folder that is both the home and
    /// the system's root.
    fn set(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_str().unwrap();
        for (name, text) in files {
            files::write(&folder.path().join(name), text).unwrap();
        }
        let all = [variables, &[("HOME", root), ("XDG_RUNTIME_DIR", root)]].concat();
        let variable = |name: &str| {
            all.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into())
        };
        let missing = missing_variables(&variable, folder.path())?;
        let lines = missing.iter().map(|(name, value)| format!("{name}={}", value.display()));
        Ok(String::from_iter(lines).replace(root, "~"))
    }

    #[test]
    fn the_current_context_wins_over_the_usual_sockets() {
        let meta = format!(".docker/contexts/meta/{}/meta.json", files::sha256("mine"));
        let context =
            |host: &str| format!(r#"{{"Endpoints": {{"docker": {{"Host": "{host}"}}}}}}"#);
        let (local, remote) = (context("unix:///mine.sock"), context("ssh://elsewhere"));
        let current = (".docker/config.json", r#"{"currentContext": "mine"}"#);
        let usual = ("var/run/docker.sock", "");
        let mine = "DOCKER_HOST=unix:///mine.sock";
        assert_eq!(set(&[current, (&meta, &local), usual], &[]).unwrap(), mine);
        assert_eq!(set(&[(&meta, &local)], &[("DOCKER_CONTEXT", "mine")]).unwrap(), mine);
        let passed_over = set(&[current, (&meta, &remote), usual], &[]).unwrap();
        assert_eq!(passed_over, "DOCKER_HOST=unix://~/var/run/docker.sock");
        assert_eq!(set(&[current], &[]).unwrap_err().to_string(), "Docker has no context `mine`");
        assert!(set(&[(".docker/config.json", "{")], &[]).is_err());
    }

    #[test]
    fn rootless_docker_colima_and_podman_are_found() {
        for socket in ["docker.sock", ".colima/default/docker.sock", "podman/podman.sock"] {
            assert_eq!(
                set(&[(socket, "")], &[]).unwrap(),
                format!("DOCKER_HOST=unix://~/{socket}")
            );
        }
        assert_eq!(set(&[], &[]).unwrap(), "");
    }

    #[test]
    fn a_given_host_stays_and_gets_the_usual_certificates() {
        let host = ("DOCKER_HOST", "tcp://127.0.0.1:1");
        assert_eq!(set(&[("docker.sock", "")], &[host]).unwrap(), "DOCKER_CERT_PATH=~/.docker");
        assert_eq!(set(&[], &[host, ("DOCKER_CERT_PATH", "/mine")]).unwrap(), "");
    }
}
