//! Explanations, on plans that engines made and on small ones that are put together here.

mod account;
mod causes;
mod recorded;
mod root_causes;
mod uncomputable;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value as Json, json};
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;

use crate::{Asked, Chain, Explained, Explanation, Hop, Redact, Sources, explain_against};

struct ShowAll;

impl Redact for ShowAll {
    fn hop(&self, _: &mut Hop) {}

    fn explained(&self, _: &mut Explained) {}

    fn keys_in(&self, _: &mut String) {}
}

fn explain_in(folder: &Path, plan: &Plan) -> Explanation {
    let modules = &ModuleFiles::in_folder(folder).unwrap();
    explain_against(plan, &Sources { folder, modules }, None, Asked::Destroyed, &ShowAll).unwrap()
}

/// For each victim, each chain as its cause and its addresses, with `?` after an uncertain one.
fn chains(explanation: &Explanation) -> BTreeMap<String, Vec<String>> {
    let line = |chain: &Chain| {
        let hops = chain.hops();
        let hop = |hop: &&Hop| format!("{}{}", hop.address, if hop.uncertain { "?" } else { "" });
        let path = Vec::from_iter(hops.iter().map(hop)).join(" > ");
        format!("{}: {}", hops[0].cause.unwrap(), path.replace("terraform_data.", ""))
    };
    let changes = explanation.changes.iter();
    changes
        .map(|change| {
            (
                change.address.to_string().replace("terraform_data.", ""),
                change.chains.iter().map(line).collect(),
            )
        })
        .collect()
}

/// A configuration of `terraform_data` resources, and a plan for it.
#[derive(Default)]
pub(crate) struct Sketch {
    source: String,
    changes: Vec<Json>,
    version: &'static str,
}

impl Sketch {
    pub fn new(source: &str) -> Self {
        Self { source: format!("{source}\n"), version: "1.11.5", ..Self::default() }
    }

    /// Adds an entry of `resource_changes`, and the block for it unless `body` is `None`.
    pub fn entry(mut self, name: &str, body: Option<&str>, mut entry: Json) -> Self {
        if let Some(body) = body {
            let block = name.split('[').next().unwrap();
            self.source += &format!("resource \"terraform_data\" \"{block}\" {{\n{body}\n}}\n");
        }
        entry["address"] = format!("terraform_data.{name}").into();
        self.changes.push(entry);
        self
    }

    /// A resource whose `input` was edited.
    pub fn edited(self, name: &str, before: Json, after: Json) -> Self {
        let change =
            json!({"actions": ["update"], "before": {"input": before}, "after": {"input": after}});
        self.entry(name, Some(&format!("input = {after}")), json!({ "change": change }))
    }

    /// A resource that is replaced on request, so that its `id` is unknown.
    pub fn replaced(self, name: &str) -> Self {
        let change = json!({
            "actions": ["delete", "create"], "before": {"id": name}, "after": {}, "after_unknown": {"id": true},
        });
        self.entry(
            name,
            Some(""),
            json!({ "change": change, "action_reason": "replace_by_request" }),
        )
    }

    /// The resource `victim`, which `expression` forces to be replaced. No `after` means unknown.
    pub fn victim(self, expression: &str, before: &str, after: Option<&str>) -> Self {
        let change = json!({
            "actions": ["delete", "create"],
            "before": {"triggers_replace": before},
            "after": {"triggers_replace": after},
            "after_unknown": {"triggers_replace": after.is_none()},
            "replace_paths": [["triggers_replace"]],
        });
        self.entry(
            "victim",
            Some(&format!("triggers_replace = {expression}")),
            json!({ "change": change }),
        )
    }

    pub fn write(&self) -> (tempfile::TempDir, Plan) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.tf"), &self.source).unwrap();
        let plan = json!({
            "format_version": "1.2", "terraform_version": self.version, "planned_values": {},
            "resource_changes": self.changes,
        });
        (folder, Plan::parse(&plan.to_string()).unwrap())
    }

    fn chains_to(&self, victim: &str) -> Vec<String> {
        let (folder, plan) = self.write();
        chains(&explain_in(folder.path(), &plan)).remove(victim).unwrap()
    }
}
