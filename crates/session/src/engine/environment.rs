//! The environment that an engine gets: nothing of the caller's, beyond a short list.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tfprobe_config::load::DEFAULT_DATA_FOLDER;
use tfprobe_model::ProviderSource;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::Environment;

const ALLOWED: [&str; 5] = ["PATH", "LANG", "LC_ALL", "SSL_CERT_FILE", "SSL_CERT_DIR"];
/// The starts of the names of the user's variables that would add flags or log lines to a command.
const ALTERING: [&str; 2] = ["TF_CLI_ARGS", "TF_LOG"];

/// The variables that lead to the user's CLI configuration and plugin cache, by a path that may
/// be relative.
const USER_PATHS: [&str; 3] = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG", "TF_PLUGIN_CACHE_DIR"];
pub(super) const REATTACH: &str = "TF_REATTACH_PROVIDERS";
/// Each of these could lead the engine to the user's own state.
const RESERVED: [&str; 3] = [REATTACH, "TF_DATA_DIR", "TF_WORKSPACE"];

/// The variables that the user let through with `--pass-env`.
#[derive(Clone, Default)]
pub struct PassedEnvironment(Environment);

impl PassedEnvironment {
    pub fn capture(names: &[String]) -> Result<Self> {
        let mut passed = Environment::new();
        for name in names {
            if RESERVED.contains(&name.as_str()) {
                let error = Error::new(format!(
                    "--pass-env {name}: isolation depends on tfprobe setting this itself"
                ));
                let instead = format!("to use a running provider, write --attach \"${name}\"");
                return Err(if name == REATTACH { error.help(instead) } else { error });
            }
            let value = std::env::vars_os().find(|(known, _)| known == name.as_str());
            passed.extend([value.ok_or_else(|| {
                Error::new(format!("--pass-env {name}: no such variable is set"))
            })?]);
        }
        Ok(Self(passed))
    }

    /// The values, any of which may be a credential. Short ones such as `1` or `debug` are not.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|value| value.to_str()).filter(|value| value.len() >= 8)
    }
}

fn inherited<'a>(names: &'a [&str]) -> impl Iterator<Item = (OsString, OsString)> + 'a {
    names.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)))
}

/// The user's whole environment, less what would alter a command or its output.
fn users_environment() -> Environment {
    let mut environment: Environment = std::env::vars_os().collect();
    environment
        .retain(|name, _| !ALTERING.iter().any(|start| name.to_string_lossy().starts_with(start)));
    environment
}

/// The folder in which the user's own engine keeps modules, as a path from a root module.
pub fn data_folder() -> PathBuf {
    let named = std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty());
    named.map_or(DEFAULT_DATA_FOLDER.into(), PathBuf::from)
}

/// The registry tokens that the commands which download get, and may repeat in an error.
pub fn download_secrets() -> impl Iterator<Item = String> {
    let tokens =
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TF_TOKEN_"));
    tokens.filter_map(|(_, token)| token.into_string().ok())
}

/// Has providers' errors logged to a file, unless the user has passed log settings of their own.
pub(super) fn with_provider_log(environment: &Environment, log: &Path) -> Environment {
    let mut environment = environment.clone();
    if !environment.keys().any(|name| name.to_string_lossy().starts_with("TF_LOG")) {
        environment.insert("TF_LOG_PROVIDER".into(), "error".into());
        environment.insert("TF_LOG_PATH".into(), log.into());
    }
    environment
}

/// The environment of the commands that download modules and providers. They run no provider and
/// nothing from the configuration, and need whatever the user's CLI configuration, credential
/// helpers, proxies and git need. `isolated` is the environment of the case's other commands.
pub(super) fn for_downloads(isolated: &Environment) -> Environment {
    let mut environment = users_environment();
    environment.retain(|name, _| {
        !RESERVED.iter().any(|reserved| name == reserved)
            && !name.to_string_lossy().starts_with("TF_VAR_")
    });
    // `init` does not install a provider that is attached.
    let left_out = ["HOME", "TF_CLI_CONFIG_FILE", REATTACH];
    let own = isolated.iter().filter(|(name, _)| !left_out.iter().any(|known| name == known));
    environment.extend(own.map(|(name, value)| (name.clone(), value.clone())));
    for (name, path) in inherited(&USER_PATHS) {
        environment.extend(std::path::absolute(path).map(|path| (name, path.into())));
    }
    // A prompt would wait for ever, in a process group that has no terminal.
    environment.insert("GIT_TERMINAL_PROMPT".into(), "0".into());
    environment
}

/// `cluster` is the kubeconfig and the namespace of the case, if it has one.
pub fn isolated(
    home: &Path,
    temporary: &Path,
    cluster: Option<(&Path, &str)>,
    passed: &PassedEnvironment,
) -> Environment {
    let mut environment: Environment = inherited(&ALLOWED).collect();
    let mut set = |name: &str, value: &dyn AsRef<std::ffi::OsStr>| {
        environment.insert(name.into(), value.as_ref().to_owned())
    };
    set("HOME", &home);
    set("TMPDIR", &temporary);
    set("TF_CLI_CONFIG_FILE", &"/dev/null");
    set("TF_IN_AUTOMATION", &"1");
    set("TF_INPUT", &"0");
    set("CHECKPOINT_DISABLE", &"1");
    // An engine lives for a tenth of a second; collecting less garbage saves a fifth of that.
    set("GOGC", &"400");
    if let Some((kubeconfig, namespace)) = cluster {
        set("KUBECONFIG", &kubeconfig);
        set("KUBE_CONFIG_PATH", &kubeconfig);
        set("HELM_NAMESPACE", &namespace);
        set("TF_VAR_namespace", &namespace);
        set("TF_VAR_kubeconfig", &kubeconfig);
    }
    environment.extend(passed.0.clone());
    environment
}

/// The environment for a command in the user's own folder, which needs their settings to find its
/// providers. `stub` is a reattach entry and its sources.
pub(super) fn inherited_from_user(stub: Option<(&Json, &[&ProviderSource])>) -> Environment {
    let mut environment = users_environment();
    environment.insert("CHECKPOINT_DISABLE".into(), "1".into());
    if let Some((name, value)) = stub.map(|(entry, sources)| reattach_variable(entry, sources)) {
        environment.insert(name.into(), value.into());
    }
    environment
}

/// The name and value of the variable that attaches an engine to one running provider, in place of
/// each of these sources.
pub fn reattach_variable(entry: &Json, sources: &[&ProviderSource]) -> (&'static str, String) {
    reattach_each(sources.iter().map(|source| (*source, entry)))
}

/// Returns the environment variable that has an engine attach to several providers.
pub(super) fn reattach_each<'a>(
    providers: impl Iterator<Item = (&'a ProviderSource, &'a Json)>,
) -> (&'static str, String) {
    let named = |(source, entry): (&ProviderSource, &'a Json)| {
        source.full_names().into_iter().map(move |name| (name, entry))
    };
    let entries: BTreeMap<_, _> = providers.flat_map(named).collect();
    (REATTACH, serde_json::json!(entries).to_string())
}
