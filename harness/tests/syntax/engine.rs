//! Asks a real engine about a folder.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tfprobe_model::{EngineName, EngineVersion};

use crate::support::{Ended, program};

pub struct Engine {
    pub release: EngineVersion,
    path: PathBuf,
}

/// An error that an engine reports.
#[derive(Debug)]
pub struct Diagnostic {
    pub file: String,
    pub line: usize,
    pub summary: String,
    pub detail: String,
}

impl Engine {
    pub fn tofu() -> Self {
        Self::new(EngineName::Tofu, "1.11.5")
    }

    pub fn all() -> [Self; 3] {
        let terraform = |version| Self::new(EngineName::Terraform, version);
        [Self::tofu(), terraform("1.15.5"), terraform("1.5.7")]
    }

    fn new(name: EngineName, version: &str) -> Self {
        let release = EngineVersion::new(name, version.parse().unwrap());
        Self { release, path: program(&name.to_string(), version) }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.release.name, self.release.version)
    }

    /// Runs the engine. The arguments are separated by spaces.
    pub fn run(&self, folder: &Path, arguments: &str, input: &str) -> Ended {
        let environment = [("CHECKPOINT_DISABLE", "1"), ("TF_CLI_CONFIG_FILE", "/dev/null")];
        let command = duct::cmd(&self.path, arguments.split(' ')).dir(folder).full_env(environment);
        command
            .stdin_bytes(input)
            .stdout_capture()
            .stderr_capture()
            .unchecked()
            .run()
            .unwrap()
            .into()
    }

    pub fn json(&self, folder: &Path, arguments: &str) -> Json {
        let ended = self.run(folder, arguments, "");
        serde_json::from_str(&ended.stdout).unwrap_or_else(|_| panic!("{}", ended.text()))
    }

    pub fn validate(&self, folder: &Path) -> Vec<Diagnostic> {
        let report = self.json(folder, "validate -json");
        let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
        let all = report["diagnostics"].as_array().unwrap().iter();
        all.filter(|diagnostic| diagnostic["severity"] == "error")
            .map(|diagnostic| Diagnostic {
                file: text(&diagnostic["range"]["filename"]),
                line: diagnostic["range"]["start"]["line"].as_u64().unwrap_or(0) as usize,
                summary: text(&diagnostic["summary"]),
                detail: text(&diagnostic["detail"]),
            })
            .collect()
    }
}
