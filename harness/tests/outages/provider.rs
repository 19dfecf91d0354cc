//! The stub provider, when it cannot do what it is asked.

use crate::assert_cases_end_with;
use crate::support::Sandbox;

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build can be made to panic")]
fn a_panic_costs_only_its_case_even_where_failure_is_allowed() {
    let sandbox = Sandbox::with(
        "variable \"name\" {}\nresource \"stub_resource\" \"a\" { name = var.name }",
        r#"matrix { name = ["a", "b", "c"] }
        step "create" {
          variables = { name = matrix.name }
          may_fail  = true
        }"#,
    );
    let mut command = sandbox.command(["run", "s", "--jobs", "1"]);
    let ended = command.env("STUB_PROVIDER_PANIC_ON", "b").output().unwrap();
    assert_eq!(ended.status.code(), Some(2));
    assert_cases_end_with(&sandbox, &["", "the stub provider panicked: asked to, on b", ""]);
}

#[test]
fn a_value_nested_too_deep_costs_only_its_case_even_where_failure_is_allowed() {
    let sandbox = Sandbox::with(
        r#"variable "levels" {}
        locals { opened = join("", [for _ in range(var.levels) : "{\"a\":"]) }
        data "stub_lookup" "a" {
          input = jsondecode("${local.opened}1${replace(local.opened, "{\"a\":", "}")}")
        }"#,
        r#"matrix { levels = [50, 600] }
        step "read" {
          variables = { levels = matrix.levels }
          may_fail  = true
        }"#,
    );
    sandbox.tfprobe("run s").exits(2);
    assert_cases_end_with(&sandbox, &["", "nested deeper than the limit of 56 levels"]);
}
