//! A repository with one commit on `main`, whose working tree a test edits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value as Json;
use tfprobe_session::configuration::TARGET_VARIABLES;
use tfprobe_system::toolchain::{Cache, Program};

use crate::support::{Ended, Sandbox, commit};

/// Its database is replaced whenever the zone changes.
pub const DATABASE: &str = r#"variable "zone" { default = "north" }
resource "terraform_data" "db" { triggers_replace = var.zone }
output "id" { value = terraform_data.db.id }
"#;

pub struct Repository {
    pub sandbox: Sandbox,
}

pub fn terragrunt() -> PathBuf {
    Program::terragrunt().get(&Cache::open().unwrap()).unwrap()
}

/// A root whose object `name` is replaced whenever this output of a local state changes.
pub fn reader_of(folder: &str, output: &str, name: &str) -> String {
    format!(
        r#"data "terraform_remote_state" "up" {{
  backend = "local"
  config  = {{ path = "../{folder}/terraform.tfstate" }}
}}
resource "terraform_data" "{name}" {{ triggers_replace = data.terraform_remote_state.up.outputs.{output} }}
output "id" {{ value = terraform_data.{name}.id }}
"#
    )
}

impl Repository {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let repository = Self { sandbox: Sandbox::new() };
        files.iter().for_each(|(name, text)| repository.write(name, text));
        commit(&repository.sandbox, "r", ".");
        repository.git("branch -M main");
        repository
    }

    pub fn git(&self, words: &str) {
        let settings = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        duct::cmd("git", settings.split(' ').chain(words.split(' ')))
            .dir(self.sandbox.path("r"))
            .stdout_null()
            .run()
            .unwrap();
    }

    pub fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("r/{name}"), text);
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.sandbox.read(&format!("r/{name}"));
        assert!(text.contains(old), "{text}");
        self.write(name, &text.replace(old, new));
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = self.sandbox.command(words.split_whitespace());
        command.current_dir(self.sandbox.path("r"));
        for name in TARGET_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    pub fn tfprobe(&self, words: &str) -> Ended {
        Ended::of(&mut self.command(words))
    }

    pub fn stored(&self) -> Json {
        self.sandbox.json("r/tfprobe-report/check.json")
    }

    /// The verdict on each root in the last check, followed by what it destroys.
    pub fn verdicts(&self) -> BTreeMap<String, String> {
        let entry = |root: &Json| {
            let words = [&root["verdict"]].into_iter().chain(root["destroys"].as_array().unwrap());
            (
                root["name"].as_str().unwrap().to_owned(),
                Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" "),
            )
        };
        self.stored()["roots"].as_array().unwrap().iter().map(entry).collect()
    }

    /// Checks the working tree, expects exactly these roots, and then takes every edit back.
    #[track_caller]
    pub fn finds(&self, status: i32, expected: &[(&str, &str)]) -> Ended {
        let ended = self.tfprobe("check").exits(status);
        let expected = BTreeMap::from_iter(
            expected.iter().map(|(root, said)| (root.to_string(), said.to_string())),
        );
        assert_eq!(self.verdicts(), expected, "{}", ended.text());
        self.git("checkout -q .");
        self.git("clean -qfd -e tfprobe-report");
        ended
    }
}
