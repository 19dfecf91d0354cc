//! Declared types, where a scenario alone cannot show the behaviour. `tests/probes/declared` has
//! the rest.

use crate::support::{Sandbox, snapshot};

fn declaring(attributes: &str, arguments: &str, step: &str) -> Sandbox {
    Sandbox::with(
        &format!("resource \"stub_a\" \"a\" {{\n{arguments}\n}}"),
        &format!("resource_type \"stub_a\" {{\n{attributes}\n}}\nstep \"a\" {{\n{step}\n}}"),
    )
}

#[test]
fn an_expression_that_fails_during_a_call_is_no_observation() {
    let attribute = "attribute \"size\" {\n required = true\n normalise = tonumber(value)\n}";
    declaring(attribute, "size = \"large\"", "may_fail = true")
        .tfprobe("run s")
        .exits(2)
        .says("it.probe.hcl:5: ");
}

#[test]
fn a_when_that_never_holds_is_refused_at_any_depth() {
    let block = "block \"b\" {\n nested = \"list\"\n attribute \"c\" { when = false }\n}";
    declaring(block, "", "")
        .tfprobe("list s")
        .exits(2)
        .says("it.probe.hcl:5:")
        .says("never be used");
}

#[test]
fn drift_of_an_attribute_that_the_type_lacks_is_refused() {
    let drift = "drift \"stub_a.a\" { set = { szie = 1 } }";
    let sandbox = declaring("attribute \"size\" { optional = true }", "", drift);
    sandbox.tfprobe("list s").exits(2).says("did you mean `size`?");
}

#[test]
fn sensitive_and_write_only_values_reach_no_output() {
    let attributes = r#"
        attribute "id" { computed = true }
        attribute "key" {
          required  = true
          sensitive = true
        }
        attribute "token" {
          required   = true
          write_only = true
        }
        attribute "derived" {
          computed  = true
          sensitive = true
          returns   = strrev(config.token)
        }"#;
    let arguments = "key = \"canary-of-the-key\"\ntoken = \"canary-of-the-token\"";
    let steps = r#"expect { state = { "stub_a.a.derived" = "other" } }"#;
    let sandbox = declaring(attributes, arguments, steps);
    let mut written = sandbox.tfprobe("run s").exits(1).says("derived").text();
    for (_, bytes) in snapshot(&sandbox.path("tfprobe-report")) {
        written += &String::from_utf8_lossy(&bytes);
    }
    assert!(!written.contains("canary-of") && !written.contains("yranac"));
}

#[test]
fn a_mover_takes_an_object_from_another_provider() {
    let attributes = r#"
        attribute "id" { computed = true }
        attribute "name" { required = true }
        state_mover "terraform_data" { set = { name = prior.input.value } }"#;
    let steps = r#"config = "old"
        }
        step "move" {
          config = "."
          expect {
            actions   = { "stub_a.a" = "no-op" }
            condition = state["stub_a.a"].id == previous["terraform_data.a"].id
            converges = true
          }"#;
    let moved = "name = \"ada\"\n}\nmoved {\nfrom = terraform_data.a\nto = stub_a.a";
    let sandbox = declaring(attributes, moved, steps);
    sandbox.write("s/old/main.tf", "resource \"terraform_data\" \"a\" { input = \"ada\" }");
    sandbox.tfprobe("run s --engine terraform@1.15.5").exits(0);
}
