//! The values of each dimension. To add one, add an entry here; the first of each is the plainest.
//!
//! In HCL below, `UP` stands for the upstream's address.

/// What is done to the upstream between the apply and the plan.
#[derive(Clone, Copy)]
pub enum Disturbance {
    Nothing,
    Taint,
    ReplaceFlag,
    /// Gives this variable of the configuration a new value.
    Change(&'static str),
    Delete,
    Drift(Option<&'static str>),
}

pub struct UpstreamEvent {
    pub name: &'static str,
    pub words: &'static str,
    pub does: Disturbance,
    /// The plans that can be told apart. A new object has no value to keep, and an upstream that
    /// does not change is not asked.
    pub plans: &'static [&'static str],
}

const NEW_OBJECT: &[&str] = &["unknown", "null"];
const UNCHANGED: &[&str] = &["kept"];

#[rustfmt::skip]
pub const EVENTS: &[UpstreamEvent] = &[
    UpstreamEvent { name: "taint", words: "tainted", does: Disturbance::Taint, plans: NEW_OBJECT },
    UpstreamEvent { name: "replace-flag", words: "replaced by -replace", does: Disturbance::ReplaceFlag, plans: NEW_OBJECT },
    UpstreamEvent { name: "forcing-argument", words: "replaced for an argument", does: Disturbance::Change("revision"), plans: NEW_OBJECT },
    UpstreamEvent { name: "deleted", words: "deleted outside", does: Disturbance::Delete, plans: NEW_OBJECT },
    UpstreamEvent { name: "update", words: "updated in place", does: Disturbance::Change("note"), plans: &["unknown", "kept", "null"] },
    UpstreamEvent { name: "drift", words: "drifted to another value", does: Disturbance::Drift(Some("other")), plans: UNCHANGED },
    UpstreamEvent { name: "drift-to-null", words: "drifted to null", does: Disturbance::Drift(None), plans: UNCHANGED },
    UpstreamEvent { name: "none", words: "left alone", does: Disturbance::Nothing, plans: UNCHANGED },
];

/// Each plan's name, and the stub's `output_plan` for it.
pub const PLANS: &[(&str, &str)] = &[("unknown", "unknown"), ("kept", "keep"), ("null", "null")];

/// Which cells may share a configuration. The group has no effect on an outcome.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PackingGroup {
    Any,
    /// Whatever is packed with a cell that fails has to be planned twice.
    OftenFails,
    FailsOnNull,
    /// The dependent changes the upstream's own action.
    OwnUpstream,
    OwnUpstreamAndFails,
}

pub struct Link {
    pub name: &'static str,
    pub words: &'static str,
    /// The link's expression as a string, a map and a list; empty where it has none. A link with
    /// none at all carries no value, and gets a constant string.
    pub values: [&'static str; 3],
    /// A line for the resource itself, and one for its `lifecycle`.
    pub meta: &'static str,
    pub lifecycle: &'static str,
    /// Files that its cells share.
    pub helpers: &'static [(&'static str, &'static str)],
    /// The module that the resource is in.
    pub module: &'static str,
    /// Whether the user wrote nothing but `depends_on`.
    pub only_orders: bool,
    /// Whether it can be planned only once the upstream exists.
    pub needs_upstream: bool,
    pub packing_group: PackingGroup,
}

const fn link(name: &'static str, words: &'static str, values: [&'static str; 3]) -> Link {
    Link {
        name,
        words,
        values,
        meta: "",
        lifecycle: "",
        helpers: &[],
        module: "",
        only_orders: false,
        needs_upstream: false,
        packing_group: PackingGroup::Any,
    }
}

const NO_VALUE: [&str; 3] = [""; 3];
const LOOKED_UP: [&str; 3] = [
    "data.stub_lookup.constant.output.string",
    "data.stub_lookup.constant.output.map",
    "data.stub_lookup.constant.output.list",
];

const ORDERED_LOOKUP: &[(&str, &str)] = &[(
    "lookup.tf",
    r#"data "stub_lookup" "constant" {
  input      = { string = "same", map = { value = "same" }, list = ["same"] }
  depends_on = [UP]
}
"#,
)];

const ORDERED_MODULE: &[(&str, &str)] = &[
    ("app.tf", "module \"app\" {\n  source     = \"./app\"\n  depends_on = [UP]\n}\n"),
    (
        "app/lookup.tf",
        r#"data "stub_lookup" "constant" {
  input = { string = "same", map = { value = "same" }, list = ["same"] }
}
"#,
    ),
];

const RELAY: &[(&str, &str)] = &[
    ("relay.tf", "module \"relay\" {\n  source = \"./relay\"\n  given  = UP\n}\n"),
    (
        "relay/main.tf",
        r#"variable "given" {}
output "string" { value = var.given.output }
output "map" { value = var.given.output_map }
output "list" { value = var.given.output_list }
"#,
    ),
];

#[rustfmt::skip]
pub const LINKS: &[Link] = &[
    link("computed", "a computed attribute", ["UP.output", "UP.output_map", "UP.output_list"]),
    link("configured", "a configured attribute", ["UP.name", "UP.tags", "UP.items"]),
    Link { meta: "depends_on = [UP]", only_orders: true, ..link("depends-on", "depends_on", NO_VALUE) },
    Link { helpers: ORDERED_LOOKUP, only_orders: true, ..link("data-source", "a data source with depends_on", LOOKED_UP) },
    Link { helpers: ORDERED_MODULE, module: "app", only_orders: true, ..link("module-data-source", "a data source in a module with depends_on", LOOKED_UP) },
    Link { helpers: RELAY, ..link("module-output", "a module output", ["module.relay.string", "module.relay.map", "module.relay.list"]) },
    Link { packing_group: PackingGroup::FailsOnNull, ..link("template", "a template", [r#""at-${UP.output}""#, "", ""]) },
    link("try-leaf", "try around the leaf", [r#"try(UP.output_map["value"], "none")"#, "", ""]),
    link("try-container", "try around the container", ["", r#"try({ value = UP.output_map["value"] }, {})"#, "try([UP.output_list[0]], [])"]),
    link("conditional", "a conditional", [r#"UP.output == null ? "none" : "same""#, r#"UP.output == null ? {} : { value = "same" }"#, r#"UP.output == null ? [] : ["same"]"#]),
    link("coalesce", "coalesce", [r#"coalesce(UP.output, "none")"#, "", ""]),
    link("merge", "merge", ["", r#"merge({ other = "same" }, UP.output_map)"#, ""]),
    Link { packing_group: PackingGroup::FailsOnNull, ..link("lookup", "lookup", [r#"lookup(UP.output_map, "value", "none")"#, "", ""]) },
    link("jsonencode", "jsonencode", ["jsonencode({ value = UP.output })", "", ""]),
    link("splat", "a splat", ["", "", "UP[*].output"]),
    Link { meta: "count = length(UP.output_list)", needs_upstream: true, packing_group: PackingGroup::OftenFails, ..link("count", "count", NO_VALUE) },
    Link { meta: "for_each = toset(UP.output_list)", needs_upstream: true, packing_group: PackingGroup::OftenFails, ..link("for-each", "for_each", NO_VALUE) },
    Link { lifecycle: "replace_triggered_by = [UP]", ..link("trigger-resource", "replace_triggered_by on the resource", NO_VALUE) },
    Link { lifecycle: "replace_triggered_by = [UP.output]", ..link("trigger-attribute", "replace_triggered_by on an attribute", NO_VALUE) },
];

/// What a change to the sink does: a name, its words, and the prefix of the stub's argument.
pub const EFFECTS: &[(&str, &str, &str)] =
    &[("forcing", "forces replacement", "force_"), ("in-place", "updates in place", "")];

/// The form of the sink, which is the downstream argument that takes the value.
pub struct Shape {
    pub name: &'static str,
    pub words: &'static str,
    pub argument: &'static str,
    /// Which of a link's values it takes.
    pub takes: usize,
    /// What follows the argument's name, with `VALUE` for the link's expression.
    pub written: &'static str,
    /// The path to its one element; empty if it has none.
    pub key: &'static str,
}

#[rustfmt::skip]
pub const SHAPES: &[Shape] = &[
    Shape { name: "string", words: "a string", argument: "value", takes: 0, written: " = VALUE", key: "" },
    Shape { name: "map-element", words: "a map element", argument: "tags", takes: 0, written: " = { value = VALUE }", key: r#"["value"]"# },
    Shape { name: "whole-map", words: "a whole map", argument: "tags", takes: 1, written: " = VALUE", key: r#"["value"]"# },
    Shape { name: "list-element", words: "a list element", argument: "items", takes: 0, written: " = [VALUE]", key: "[0]" },
    Shape { name: "whole-list", words: "a whole list", argument: "items", takes: 2, written: " = VALUE", key: "[0]" },
    Shape { name: "block", words: "a nested block", argument: "setting", takes: 0, written: " { value = VALUE }", key: "[0].value" },
];

pub struct Guard {
    pub name: &'static str,
    pub words: &'static str,
    /// A line for `lifecycle`, with `ARGUMENT` and `KEY` for the sink's.
    pub lifecycle: &'static str,
    pub packing_group: PackingGroup,
}

#[rustfmt::skip]
pub const GUARDS: &[Guard] = &[
    Guard { name: "none", words: "none", lifecycle: "", packing_group: PackingGroup::Any },
    Guard { name: "ignore-key", words: "ignore_changes on the key", lifecycle: "ignore_changes = [ARGUMENTKEY]", packing_group: PackingGroup::Any },
    Guard { name: "ignore-argument", words: "ignore_changes on the argument", lifecycle: "ignore_changes = [ARGUMENT]", packing_group: PackingGroup::Any },
    Guard { name: "ignore-all", words: "ignore_changes = all", lifecycle: "ignore_changes = all", packing_group: PackingGroup::Any },
    Guard { name: "create-before-destroy", words: "create_before_destroy", lifecycle: "create_before_destroy = true", packing_group: PackingGroup::OwnUpstream },
    Guard { name: "prevent-destroy", words: "prevent_destroy", lifecycle: "prevent_destroy = true", packing_group: PackingGroup::OftenFails },
];
