//! Flags that several commands share.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_model::Word;
use tfprobe_results::{RanWith, Shard};
use tfprobe_session::cluster::{ClusterChoice, ClusterOptions, K3S_IMAGE};
use tfprobe_session::engine::WorkspaceName;
use tfprobe_session::serving::{Attachments, LogLevel};
use tfprobe_session::{DEFAULT_TIMEOUT, LogOptions, Options, SimulationOptions};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};

use super::input_flags::selected_workspace;
use crate::commands::guard::Guard;

pub const DEFAULT_OUT: &str = "tfprobe-report";

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Which cluster to start when a case needs one [default: auto]
    #[arg(long, value_name = "KIND", conflicts_with = "kubeconfig", hide_short_help = true)]
    cluster: Option<ClusterChoice>,
    #[arg(long, value_name = "IMAGE", conflicts_with = "kubeconfig", help = format!("The image for k3s [default: {K3S_IMAGE}]"), hide_short_help = true)]
    k3s_image: Option<String>,
    /// Use the current context of this kubeconfig instead of starting a cluster
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    kubeconfig: Option<PathBuf>,
}

impl ClusterFlags {
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.cluster.is_some() || self.k3s_image.is_some()
    }

    pub fn options(&self) -> ClusterOptions {
        ClusterOptions {
            choice: self.cluster.unwrap_or_default(),
            image: self.k3s_image.clone(),
            kubeconfig: self.kubeconfig.clone(),
        }
    }
}

#[derive(Args)]
pub struct RunFlags {
    /// tofu@VERSION, terraform@VERSION, NAME@latest, `all`, or a path to a binary; repeatable
    /// [default: tofu@1.11.5; for upgrade, what a version file pins]
    #[arg(long = "engine", value_name = "SPEC")]
    pub engines: Vec<String>,
    /// Run only the Ith of N even parts
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Where the results and reports go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    pub out: PathBuf,
    /// Engines to run at once [default: twice the cores; for the atlas, the cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

impl RunFlags {
    pub fn specs(&self) -> Result<Vec<EngineSpec>> {
        EngineSpec::parse_list(&self.engines).map_err(Error::new)
    }
}

#[derive(Args)]
pub struct CaseFlags {
    /// The limit for each case, such as 90s or 5m; a bare number is seconds
    #[arg(long, value_name = "TIME", default_value_t = DEFAULT_TIMEOUT.into(), value_parser = duration)]
    timeout: humantime::Duration,
    /// A provider mirror, or a folder with a provider's binary; repeatable
    #[arg(long = "plugin-dir", value_name = "DIR")]
    plugin_dirs: Vec<PathBuf>,
    /// Let this environment variable through to the engine; repeatable
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pass_env: Vec<String>,
    /// The workspace to plan in [default: for upgrade and impact, TF_WORKSPACE or the selected one]
    #[arg(long, value_name = "NAME")]
    workspace: Option<WorkspaceName>,
    /// Have the real providers plan, but fake what they would apply: no account, and no network
    #[arg(long, conflicts_with = "attach")]
    simulate: bool,
    /// `mock_resource` and `mock_data` blocks, whose values a simulation takes in place of invented
    /// ones; repeatable
    #[arg(long = "mock", value_name = "FILE")]
    mock_files: Vec<PathBuf>,
    /// Keep each case's working copy, and print where it is
    #[arg(long, hide_short_help = true)]
    keep: bool,
    /// Have the engine launch real providers itself, so that their calls are not journalled
    #[arg(long, hide_short_help = true)]
    no_relay: bool,
    /// Use a running provider: the JSON that it prints when started with -debug. Cases then run one
    /// at a time, and never time out
    #[arg(long, value_name = "JSON", conflicts_with = "no_relay", hide_short_help = true)]
    attach: Option<Attachments>,
    /// Write each case's engine and provider logs to OUT/logs: trace, debug, info, warn or error
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "debug", value_parser = log_level, hide_short_help = true)]
    logs: Option<LogLevel>,
    /// From a rerun line: take that release from that step on, and warn if its checksum differs
    #[arg(long, value_name = "STEP:SOURCE=VERSION@SHA256", hide_short_help = true)]
    ran_with: Vec<RanWith>,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}

fn log_level(text: &str) -> Result<LogLevel, &'static str> {
    LogLevel::from_word(&text.to_lowercase()).ok_or("write trace, debug, info, warn or error")
}

pub fn duration(text: &str) -> Result<humantime::Duration, humantime::DurationError> {
    if text.parse::<u64>().is_ok() { format!("{text}s").parse() } else { text.parse() }
}

impl CaseFlags {
    /// Unless `--workspace` was given, takes the workspace that an engine would use in this folder.
    pub fn select_workspace_of(&mut self, folder: &Path) -> Result<()> {
        if self.workspace.is_none() {
            self.workspace = selected_workspace(folder)?;
        }
        Ok(())
    }

    pub fn has_workspace(&self) -> bool {
        self.workspace.is_some()
    }

    /// The guard of a command that works on the user's own code. It takes the kubernetes and helm
    /// providers for harmless, which they are only on a cluster that tfprobe has started.
    pub fn guard(&self, allows_real: bool) -> Result<Guard> {
        let passed = self
            .pass_env
            .iter()
            .find(|name| name.starts_with("KUBE") || name.starts_with("HELM_KUBE"));
        let flag = match passed {
            _ if self.cluster.kubeconfig.is_some() => Some("--kubeconfig".to_owned()),
            Some(name) if !self.simulate => Some(format!("--pass-env {name}")),
            _ => None,
        };
        if let Some(flag) = flag
            && !allows_real
        {
            return Err(Error::new(format!(
                "{flag} leads to a real cluster, so nothing was applied"
            ))
            .help("add --allow-real if all that this can reach there is disposable"));
        }
        Ok(Guard { allows_real, is_simulated: self.simulate })
    }

    /// `out` is the folder for the results.
    pub fn options(&self, out: &Path) -> Options {
        let dirs = self.plugin_dirs.iter().map(|dir| ("--plugin-dir", dir.display().to_string()));
        let names = self.pass_env.iter().map(|name| ("--pass-env", name.clone()));
        let timeout =
            (*self.timeout != DEFAULT_TIMEOUT).then(|| ("--timeout", self.timeout.to_string()));
        let workspace = self.workspace.as_ref().map(|name| ("--workspace", name.to_string()));
        let settings = Vec::from_iter(names.chain(workspace).chain(timeout));
        let no_relay = self.no_relay.then(|| "--no-relay".to_owned());
        let simulation =
            SimulationOptions { is_asked_for: self.simulate, mock_files: self.mock_files.clone() };
        Options {
            cluster: self.cluster.options(),
            plugin_dirs: self.plugin_dirs.clone(),
            relay: !self.no_relay,
            attachments: self.attach.clone().unwrap_or_default(),
            ran_with: self.ran_with.clone(),
            logs: self.logs.map(|level| LogOptions { folder: out.join("logs"), level }),
            pass_env: self.pass_env.clone(),
            workspace: self.workspace.clone().unwrap_or_default(),
            timeout: self.timeout.into(),
            keep: self.keep,
            settings: settings
                .iter()
                .map(|(flag, value)| format!("{flag}={value}"))
                .chain(no_relay.clone())
                .collect(),
            rerun_flags: dirs
                .chain(settings)
                .chain(self.attach.iter().map(|it| ("--attach", it.to_string())))
                .flat_map(|(flag, value)| [flag.to_owned(), value])
                .chain(no_relay)
                .chain(simulation.flags())
                .collect(),
            simulation,
        }
    }
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("write KEY=VALUE")
}
