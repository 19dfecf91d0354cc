//! The HCL of cells: shared by those that are planned from one state, and by a cell that runs alone.

use super::cell::{Cell, Edit};
use super::dimensions::{Repetition, Site};

/// The stub's API keeps each type's objects apart. Creating this resource and then forgetting it gives
/// an import of the new type something to find.
pub const TWIN: &str = "twin";

const TYPES: &str = r#"resource_type "stub_old" {
  id_attribute = "name"
  attribute "name" { required = true }
}

resource_type "stub_new" {
  id_attribute = "name"
  attribute "name" { required = true }
  state_mover "stub_old" {}
}

resource_type "stub_other" {
  id_attribute = "name"
  attribute "name" { required = true }
}

"#;

fn body(repetition: Repetition, argument: &str, guard: &str) -> String {
    let (meta, enabled) = match repetition {
        Repetition::Single => Default::default(),
        Repetition::Count(count) => (format!("  count = {count}\n\n"), None),
        Repetition::ForEach(key) => (format!("  for_each = toset([\"{key}\"])\n\n"), None),
        Repetition::Enabled(is_on) => (String::new(), Some(format!("enabled = {is_on}"))),
    };
    let lines = enabled.as_deref().into_iter().chain([guard]).filter(|line| !line.is_empty());
    let lifecycle = match String::from_iter(lines.map(|it| format!("    {it}\n"))) {
        lines if lines.is_empty() => lines,
        lines => format!("\n  lifecycle {{\n{lines}  }}\n"),
    };
    format!("{{\n{meta}  {argument}\n{lifecycle}}}\n")
}

/// `rest` goes at the end of the root module.
fn files(site: Option<Site>, guard: &str, rest: &str) -> Vec<(String, String)> {
    let Some(Site { module, type_name, name, repetition }) = site else {
        return vec![("main.tf".to_owned(), format!("# The block is gone.\n{rest}"))];
    };
    let resource =
        format!("resource \"{type_name}\" \"{name}\" {}", body(repetition, "name = \"db\"", guard));
    let Some((name, repetition)) = module else {
        return vec![("main.tf".to_owned(), resource + rest)];
    };
    let call = format!("module \"{name}\" {}", body(repetition, "source = \"./app\"", ""));
    vec![("main.tf".to_owned(), call + rest), ("app/main.tf".to_owned(), resource)]
}

/// The type that the object gets, if that is another.
pub fn new_type(edit: Edit) -> Option<&'static str> {
    let change = edit.change();
    change.after.map(|site| site.type_name).filter(|site| *site != change.before.type_name)
}

pub fn before(edit: Edit) -> Vec<(String, String)> {
    let guard = Some(edit.guard()).filter(|it| !it.is_new).map_or("", |it| it.lifecycle);
    let twin = new_type(edit).map(|type_name| {
        format!(
            "\n# The API knows the object under both types.\n\
             resource \"{type_name}\" \"{TWIN}\" {{\n  name = \"db\"\n}}\n"
        )
    });
    files(Some(edit.change().before), guard, &twin.unwrap_or_default())
}

pub fn after(cell: Cell) -> Vec<(String, String)> {
    let change = cell.edit.change();
    let blocks = (cell.block().write)(change).unwrap_or_default();
    files(change.after, cell.edit.guard().lifecycle, &blocks)
}

pub fn configuration(cell: Cell) -> Vec<(String, String)> {
    let under = |folder: &'static str, files: Vec<(String, String)>| {
        files.into_iter().map(move |(path, text)| (format!("{folder}/{path}"), text))
    };
    under("before", before(cell.edit)).chain(under("after", after(cell))).collect()
}

pub fn scenario(cell: Cell) -> String {
    let forget = new_type(cell.edit).map(|type_name| {
        format!(
            "step \"keep only the old type in the state\" {{\n  command  = \"plan\"\n  \
             state_rm = [\"{type_name}.{TWIN}\"]\n}}\n\n"
        )
    });
    let types = if forget.is_some() { TYPES } else { "" };
    format!(
        r#"question = "{}: does the plan succeed, and leave the object standing?"

{types}step "create" {{
  config = "before"
}}

{}step "{}" {{
  config   = "after"
  command  = "plan"
  may_fail = true

  answer {{
    destroys_only = []
  }}

  claim "refused" {{
    text  = "The engine refuses it."
    error = {{ matches = "." }}
  }}
}}
"#,
        cell.names().join("/"),
        forget.unwrap_or_default(),
        cell.edit.change().words,
    )
}
