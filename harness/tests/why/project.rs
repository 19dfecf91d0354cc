//! A user's folder, in which an engine is run by hand against `tfprobe stub`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::support::{Ended, Running, Sandbox, program};

pub const TOFU: &str = "tofu@1.11.5";

pub struct Project {
    _stub: Running,
    pub sandbox: Sandbox,
    engine: PathBuf,
    exports: BTreeMap<String, String>,
}

impl Project {
    pub fn new(engine: &str, files: &[(&str, &str)]) -> Self {
        let (sandbox, (name, version)) = (Sandbox::new(), engine.split_once('@').unwrap());
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        // It logs each call, and would stop once an unread pipe was full.
        let mut stub = Running::start(&mut sandbox.through_shell("exec \"$0\" stub 2>/dev/null"));
        Self { exports: stub.exports(), _stub: stub, sandbox, engine: program(name, version) }
    }

    pub fn applied(engine: &str, files: &[(&str, &str)]) -> Self {
        let project = Self::new(engine, files);
        if files.iter().any(|(name, _)| name.contains('/')) {
            project.run("get").exits(0);
        }
        project.run("apply -auto-approve").exits(0);
        project
    }

    /// The arguments are separated by spaces.
    pub fn run(&self, arguments: &str) -> Ended {
        let mut command = self.sandbox.start(&self.engine);
        command.envs(&self.exports).env("CHECKPOINT_DISABLE", "1").env("TF_CLI_ARGS", "-no-color");
        Ended::of(command.args(arguments.split_whitespace()))
    }

    /// Leaves `plan` and `plan.json`, and returns each changing object's action.
    pub fn plan(&self, flags: &str) -> BTreeMap<String, String> {
        self.run(&format!("plan -out=plan {flags}")).exits(0);
        self.sandbox.write("plan.json", self.run("show -json plan").exits(0).stdout);
        let plan = self.sandbox.json("plan.json");
        let action = |change: &Json| match list(&change["change"]["actions"]) {
            [only] => text(only),
            _ => "replace".to_owned(),
        };
        let all =
            list(&plan["resource_changes"]).iter().map(|it| (text(&it["address"]), action(it)));
        all.filter(|(_, action)| action != "no-op").collect()
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let before = self.sandbox.read(file);
        assert!(before.contains(old), "{old} is not in {file}");
        self.sandbox.write(file, before.replace(old, new));
    }

    pub fn why(&self, arguments: &str) -> Ended {
        self.sandbox.tfprobe(&format!("why {arguments}"))
    }

    pub fn answer(&self, arguments: &str) -> Json {
        serde_json::from_str(&self.why(&format!("{arguments} --json")).exits(0).stdout).unwrap()
    }
}

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> String {
    json.as_str().unwrap_or_default().to_owned()
}

/// Each chain to `address` in one line: its cause, then each hop with its attribute and place, and
/// a `?` if it is uncertain.
#[track_caller]
pub fn chains(changes: &Json, address: &str) -> BTreeSet<String> {
    let change = list(changes).iter().find(|it| it["address"] == address);
    let hop = |hop: &Json| {
        let doubt = if hop["uncertain"] == true { "?" } else { "" };
        let words =
            [text(&hop["address"]), text(&hop["attribute"]), text(&hop["place"]), doubt.to_owned()];
        words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let chain = |chain: &Json| {
        format!(
            "{}: {}",
            text(&chain[0]["cause"]),
            list(chain).iter().map(hop).collect::<Vec<_>>().join(" > ")
        )
    };
    list(&change.unwrap_or_else(|| panic!("no {address} in {changes:#}"))["chains"])
        .iter()
        .map(chain)
        .collect()
}

#[track_caller]
pub fn assert_chains(answer: &Json, address: &str, expected: &[&str]) {
    assert_eq!(
        chains(&answer["changes"], address),
        expected.iter().map(|it| it.to_string()).collect()
    );
}
