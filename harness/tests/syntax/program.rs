//! The program acts on a configuration as its engine reads it.

use crate::support::{Sandbox, commit};

const SIZED: &str = "variable \"size\" { default = \"s\" }\n\
                     resource \"terraform_data\" \"db\" { triggers_replace = var.size }\n";

#[test]
fn an_empty_heredoc_hides_nothing_from_the_guard() {
    let sandbox = Sandbox::new();
    let provisioner = format!("command = \"touch {}\"", sandbox.path("ran").display());
    sandbox.write(
        "r/main.tf",
        format!(
            "variable \"a\" {{\n default = <<EOT\nEOT\n}}\n\
             resource \"terraform_data\" \"b\" {{\n provisioner \"local-exec\" {{ {provisioner} }}\n}}\n\
             variable \"c\" {{\n default = <<EOT\nhello\nEOT\n}}\n"
        ),
    );
    commit(&sandbox, "r", ".");
    sandbox.tfprobe("upgrade --from HEAD r").exits(2).says("a provisioner");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn the_guard_sees_a_provider_that_only_one_engine_would_use() {
    let sandbox = Sandbox::new();
    let requires =
        "terraform {\n required_providers {\n acme = { source = \"hashicorp/null\" }\n}\n}";
    sandbox.write("r/main.tf", "resource \"acme_thing\" \"a\" {}");
    sandbox.write("r/versions.tf", requires);
    sandbox.write("r/versions.tofu", "");
    commit(&sandbox, "r", ".");
    sandbox.tfprobe("upgrade --from HEAD r --engine ./absent").exits(2).says("hashicorp/acme");
}

#[test]
fn a_variable_in_a_hidden_twin_is_an_error_only_for_the_engine_that_does_not_read_it() {
    let steps = "step \"a\" {}\nstep \"b\" {\n variables = { size = \"l\" }\n \
                 expect { actions = { \"terraform_data.db\" = \"replace\" } }\n}";
    let sandbox = Sandbox::with(SIZED, steps);
    sandbox.write("s/main.tofu", SIZED.replace("size", "tier"));
    sandbox.tfprobe("run s --engine tofu@1.11.5").exits(2).says("sets `size`, which no file");
    sandbox.tfprobe("run s --engine terraform@1.15.5").exits(0);
}

#[test]
fn a_hidden_twin_adds_no_provider_and_no_output() {
    let hidden = "resource \"acme_thing\" \"a\" {}\noutput \"gone\" { value = null }";
    let sandbox = Sandbox::with(hidden, "step \"a\" {}");
    sandbox.write("s/main.tofu", format!("{SIZED}output \"kept\" {{ value = null }}"));
    let expects = |name| {
        format!("question = \"q\"\nstep \"a\" {{\n expect {{ outputs = {{ {name} = null }} }}\n}}")
    };
    sandbox.write("s/it.probe.hcl", expects("gone"));
    assert_ne!(sandbox.tfprobe("run s --engine tofu@1.11.5").code, Some(0));
    sandbox.write("s/it.probe.hcl", expects("kept"));
    sandbox.tfprobe("run s --engine tofu@1.11.5").exits(0);
}

#[test]
fn line_ends_in_a_heredoc_replace_a_resource() {
    let sandbox = Sandbox::new();
    let text = "resource \"terraform_data\" \"a\" {\n triggers_replace = <<EOT\nx\nEOT\n}\n";
    sandbox.write("r/main.tf", text);
    sandbox.write("r/.gitattributes", "* -text");
    commit(&sandbox, "r", ".");
    sandbox.write("r/main.tf", text.replace('\n', "\r\n"));
    sandbox.tfprobe("upgrade --from HEAD r --engine tofu@1.11.5").exits(1).says("terraform_data.a");
}
