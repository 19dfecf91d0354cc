//! The ways of a secret that the generated routes do not take, and variables that an engine needs
//! outside `plan`.

use crate::support::{Ended, Sandbox, commit, program, requires, snapshot};

#[track_caller]
fn assert_hidden(sandbox: &Sandbox, ended: Ended) {
    ended.does_not_say("CANARY");
    for (path, bytes) in snapshot(&sandbox.path("tfprobe-report")) {
        let text = String::from_utf8(bytes).unwrap();
        assert_eq!(text.lines().find(|line| line.contains("CANARY")), None, "{path:?}");
    }
}

fn by_hand(sandbox: &Sandbox, (name, version): (&str, &str), arguments: &str) -> Ended {
    let mut command = sandbox.start(program(name, version));
    Ended::of(command.env("CHECKPOINT_DISABLE", "1").args(arguments.split(' '))).exits(0)
}

#[test]
fn a_passed_token_that_is_longer_than_a_line_is_hidden_whole() {
    let scenario = r#"step "a" { exec = ["sh", "-c", "echo refused: $TOKEN >&2; exit 1"] }"#;
    let sandbox = Sandbox::with(r#"resource "stub_resource" "a" {}"#, scenario);
    let mut command = sandbox.command("run s --pass-env TOKEN".split(' '));
    let ended = Ended::of(command.env("TOKEN", format!("CANARY{}", "0123456789".repeat(60))));
    assert_hidden(&sandbox, ended.exits(1).says("refused: (sensitive)"));
}

#[test]
fn what_a_real_providers_schema_marks_is_hidden_although_the_plan_fails() {
    let resources = r#"
        resource "tls_cert_request" "a" { private_key_pem = "CANARY\u00e9" }
        resource "tls_private_key" "b" { algorithm = "no-such-algorithm" }"#;
    let sandbox = Sandbox::with(&(requires("tls", ">= 4") + resources), "step \"a\" {}");
    let ended = sandbox.tfprobe("run s");
    assert!(sandbox.results()["cases"][0]["steps"][0]["observation"]["failed"] == "plan");
    assert!(sandbox.read("tfprobe-report/results.json").contains(r#"= \"no-such-algorithm\""#));
    assert_hidden(&sandbox, ended);
}

#[test]
fn a_fetched_module_tells_which_of_its_arguments_are_secret() {
    let sandbox = Sandbox::with("", "step \"a\" { variables = { given = \"CANARY-given\" } }");
    let variables = "variable \"key\" { sensitive = true }\nvariable \"name\" {}";
    sandbox.write("remote/main.tf", variables);
    commit(&sandbox, "remote", ".");
    let call = format!(
        "variable \"given\" {{}}\noutput \"copy\" {{ value = var.given }}\nmodule \"m\" {{\n \
         source = \"git::file://{}\"\n key = [\"CANARY-literal\", var.given]\n name = \"open-name\"\n}}",
        sandbox.path("remote").display()
    );
    sandbox.write("s/main.tf", call);
    assert_hidden(&sandbox, sandbox.tfprobe("run s").exits(0));
    assert!(sandbox.read("tfprobe-report/results.json").contains("open-name"));
}

#[test]
fn a_matrix_value_is_refused_at_any_depth_of_a_secret_but_a_label_is_not() {
    let list = |configuration: &str, matrix: &str, value: &str| {
        let scenario =
            format!("matrix {{ v = [{matrix}] }}\nstep \"a\" {{ variables = {{ p = {value} }} }}");
        let sandbox = Sandbox::with(configuration, &scenario);
        sandbox.write("s/m/main.tf", "variable \"key\" { sensitive = true }");
        sandbox.tfprobe("list s")
    };
    let sensitive = "variable \"p\" { sensitive = true }";
    let through = "variable \"p\" {}\nmodule \"m\" {\n source = \"./m\"\n key = var.p.key\n}";
    for (configuration, matrix, value) in [
        (sensitive, "\"CANARY\"", "{ key = [matrix.v] }"),
        (sensitive, "{ key = \"CANARY\" }", "matrix.v.key"),
        (sensitive, "123456", "matrix.v"),
        (sensitive, "\"CANARY-long\"", "\"db://u:${matrix.v}@h\""),
        ("variable \"p\" { ephemeral = true }", "\"CANARY\"", "matrix.v"),
        (through, "\"CANARY\"", "{ key = matrix.v }"),
    ] {
        list(configuration, matrix, value)
            .exits(2)
            .says("gets a matrix value")
            .does_not_say("CANARY");
    }
    list(sensitive, "\"postgres\"", "{ postgres = \"postgres://u:p@h\" }[matrix.v]").exits(0);
    list(through, "\"small\"", "{ key = \"hush\", size = matrix.v }").exits(0);
}

#[test]
fn the_snippet_of_a_mistake_shows_no_secret_beside_it() {
    let variable = "variable \"p\" {\n sensitive = true\n default = \"CANARY\"\n";
    let scenario = "step \"a\" {\n variables = { p = \"CANARY-é\" }\n comand = \"plan\"\n}";
    let sandbox = Sandbox::with(&format!("{variable}}}"), scenario);
    sandbox.tfprobe("list s").exits(2).says("variables = { p = \"**").does_not_say("CANARY");

    let sandbox = Sandbox::with("", "step \"a\" {}");
    sandbox.write("s/more.tf.tftpl", format!("{variable} description = \"${{nothing}}\"\n}}"));
    sandbox.tfprobe("list s").exits(2).says("more.tf.tftpl:4").does_not_say("CANARY");
}

#[test]
fn allow_matches_a_key_that_the_results_hide() {
    let source = |keys: &str| {
        format!(
            "variable \"env\" {{\n default = \"CANARY\"\n sensitive = true\n}}\n\
             resource \"terraform_data\" \"db\" {{ for_each = toset([{keys}]) }}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("s/main.tf", source("\"CANARY\", \"test\""));
    commit(&sandbox, "s", ".");
    sandbox.write("s/main.tf", source("\"test\""));
    let ended = sandbox.tfprobe("upgrade --from HEAD s --allow terraform_data.db[\"CANARY\"]");
    assert_hidden(&sandbox, ended.exits(0));
}

#[test]
fn why_shows_no_old_value_that_had_a_secret_upstream() {
    let (sandbox, tofu) = (Sandbox::new(), ("tofu", "1.11.5"));
    let old = r#"
        resource "terraform_data" "vault" { input = sensitive("YRANAC-key") }
        resource "terraform_data" "a" { triggers_replace = strrev(nonsensitive(terraform_data.vault.input)) }
        resource "terraform_data" "b" { triggers_replace = "open-old" }"#;
    let new = r#"
        resource "terraform_data" "a" { triggers_replace = "new" }
        resource "terraform_data" "b" { triggers_replace = "new" }"#;
    sandbox.write("main.tf", old);
    by_hand(&sandbox, tofu, "apply -auto-approve");
    sandbox.write("main.tf", new);
    by_hand(&sandbox, tofu, "plan -out=plan");
    assert!(by_hand(&sandbox, tofu, "show -json plan").stdout.contains("CANARY"));
    sandbox.tfprobe("why plan").exits(0).says("open-old").does_not_say("CANARY");
}

#[test]
fn an_ephemeral_variable_reaches_the_apply_and_no_report() {
    let configuration = "variable \"token\" { ephemeral = true }\nvariable \"n\" { type = list(number) }\n\
                         resource \"stub_resource\" \"a\" {}";
    let scenario = "step \"a\" { variables = { token = \"CANARY\", n = [\"1\"] } }";
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox.write("s/terraform.tfvars", "n = [2]");
    let ended = sandbox.tfprobe("run s --engine tofu@1.11.5 --engine terraform@1.15.5");
    assert_hidden(&sandbox, ended.exits(0));
}

#[test]
fn a_const_variable_reaches_every_command_that_loads_modules() {
    let configuration = "variable \"flavour\" {\n type = string\n const = true\n}\n\
                         module \"m\" { source = \"./${var.flavour}\" }";
    let scenario = r#"
        step "create" {
          variables = { flavour = "one" }
          expect { state = { "module.m.terraform_data.a.input" = "x" } }
        }
        step "mark" {
          command = "plan"
          taint   = ["module.m.terraform_data.a"]
          untaint = ["module.m.terraform_data.a"]
          expect { others = "no-op" }
        }"#;
    let (sandbox, terraform) = (Sandbox::with(configuration, scenario), ("terraform", "1.15.5"));
    sandbox.write("s/one/main.tf", "resource \"terraform_data\" \"a\" { input = \"x\" }");
    sandbox.tfprobe("run s --engine terraform@1.15.5").exits(0);

    by_hand(&sandbox, terraform, "-chdir=s get -var=flavour=one");
    by_hand(&sandbox, terraform, "-chdir=s plan -var=flavour=one -out=plan");
    let why = |before| {
        Ended::of(&mut sandbox.through_shell(&format!("cd s && {before} \"$0\" why plan")))
    };
    why("").exits(2).says("set TF_VAR_flavour");
    why("TF_VAR_flavour=one").exits(0);
}
