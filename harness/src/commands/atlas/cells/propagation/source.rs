//! The HCL of cells: shared by a pack, and by a cell that runs alone.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;
use tfprobe_model::Value;

use super::cell::{Cell, Dependent, Situation};
use super::dimensions::Disturbance;

pub const UPSTREAM: &str = "stub_resource.upstream";
pub const DOWNSTREAM: &str = "downstream";

pub const UPSTREAM_FILE: (&str, &str) = (
    "upstream.tf",
    r#"variable "note" { default = "before" }
variable "revision" { default = "before" }
variable "output_plan" { default = "unknown" }

resource "stub_resource" "upstream" {
  name        = "same"
  tags        = { value = "same" }
  items       = ["same"]
  returns     = "same"
  value       = var.note
  force_value = var.revision
  output_plan = var.output_plan
}
"#,
);

pub fn block(dependent: Dependent, name: &str) -> String {
    let (link, shape, argument) = (dependent.link(), dependent.shape(), dependent.argument());
    let indented = |lines: &[&str], by: &str| {
        lines.iter().filter(|it| !it.is_empty()).map(|it| format!("{by}{it}\n")).collect::<String>()
    };
    let sink =
        argument.clone() + &shape.written.replace("VALUE", dependent.value().unwrap_or_default());
    let guard =
        dependent.guard().lifecycle.replace("ARGUMENT", &argument).replace("KEY", shape.key);
    let mut body = indented(&[link.meta, &sink], "  ");
    match indented(&[link.lifecycle, &guard], "    ") {
        lifecycle if lifecycle.is_empty() => {}
        lifecycle => body += &format!("\n  lifecycle {{\n{lifecycle}  }}\n"),
    }
    format!("resource \"stub_resource\" \"{name}\" {{\n{body}}}\n").replace("UP", UPSTREAM)
}

pub fn helpers(dependent: Dependent) -> impl Iterator<Item = (String, String)> {
    dependent
        .link()
        .helpers
        .iter()
        .map(|(path, text)| (path.to_string(), text.replace("UP", UPSTREAM)))
}

/// The path of a file that holds this dependent.
pub fn path(dependent: Dependent, stem: &str) -> String {
    Path::new(dependent.link().module).join(format!("{stem}.tf")).display().to_string()
}

pub fn variables(situation: Situation) -> BTreeMap<String, Value> {
    let mut variables = BTreeMap::from_iter(
        situation.output_plan().map(|plan| ("output_plan".to_owned(), Value::from(plan))),
    );
    if let Disturbance::Change(name) = situation.event().does {
        variables.insert(name.to_owned(), "after".into());
    }
    variables
}

pub fn configuration(cell: Cell) -> Vec<(String, String)> {
    helpers(cell.dependent)
        .chain([(path(cell.dependent, DOWNSTREAM), block(cell.dependent, DOWNSTREAM))])
        .chain([(UPSTREAM_FILE.0.to_owned(), UPSTREAM_FILE.1.to_owned())])
        .collect()
}

pub fn scenario(cell: Cell) -> String {
    let mut lines = vec!["command = \"plan\"".to_owned(), "may_fail = true".to_owned()];
    let variables: Vec<_> =
        variables(cell.situation).iter().map(|(name, value)| format!("{name} = {value}")).collect();
    lines.extend(
        (!variables.is_empty()).then(|| format!("variables = {{ {} }}", variables.join(", "))),
    );
    lines.extend(match cell.situation.event().does {
        Disturbance::Nothing | Disturbance::Change(_) => None,
        Disturbance::Taint => Some(format!("taint = [\"{UPSTREAM}\"]")),
        Disturbance::ReplaceFlag => Some(format!("replace = [\"{UPSTREAM}\"]")),
        Disturbance::Delete => Some(format!("drift \"{UPSTREAM}\" {{ delete = true }}")),
        Disturbance::Drift(value) => {
            Some(format!("drift \"{UPSTREAM}\" {{ set = {{ output = {} }} }}", json!(value)))
        }
    });
    let first = match cell.dependent.link().needs_upstream {
        true => format!("step \"create the upstream\" {{\n  target = [\"{UPSTREAM}\"]\n}}\n\n"),
        false => String::new(),
    };
    format!(
        r#"question = "{}: does the plan succeed, and leave the downstream standing?"

{first}step "create" {{}}

step "the upstream is {}" {{
  {}

  answer {{
    destroys_only = ["{UPSTREAM}"]
  }}
}}
"#,
        cell.names().join("/"),
        cell.situation.event().words,
        lines.join("\n  ")
    )
}
