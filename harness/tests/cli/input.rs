//! Input as people save it, input that is too large, and text that must stay text.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::{Ended, Sandbox, TWO_RESOURCES};

const PLANS: &str = "step \"a\" { command = \"plan\" }";

#[test]
fn an_encoding_or_line_end_that_cannot_be_read_is_named_in_every_kind_of_file() {
    let sandbox = Sandbox::with(TWO_RESOURCES, PLANS);
    sandbox.write("s/more.tf.tftpl", "locals {\n}\n");
    sandbox.write("s/.terraform.lock.hcl", "# empty\n\n");
    sandbox.write("doc.md", "<!-- tfprobe:evidence scenario=it -->\n<!-- tfprobe:end -->\n");
    sandbox.tfprobe("run s").exits(0);
    for file in
        ["s/it.probe.hcl", "s/main.tf", "s/more.tf.tftpl", "s/.terraform.lock.hcl", "doc.md"]
    {
        let text = sandbox.read(file);
        let marked = format!("\u{feff}{text}");
        for (bytes, cause) in [
            (text.replace('\n', "\r").into_bytes(), "ends its lines with CR alone"),
            (marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), "is not UTF-8"),
            ([b"# caf\xe9\n", text.as_bytes()].concat(), "is not UTF-8"),
            (vec![b' '; (16 << 20) + 1], "is larger than the limit of 16 MiB"),
        ] {
            sandbox.write(file, bytes);
            let args = if file == "doc.md" { "evidence doc.md" } else { "list s" };
            sandbox.tfprobe(args).exits(2).says(&format!("{file} {cause}"));
        }
        sandbox.write(file, text);
    }
}

#[test]
fn a_scenario_linked_into_two_folders_runs_on_the_configuration_of_each() {
    let sandbox = Sandbox::new();
    let check = r#"expect { planned = { "stub_resource.a.value" = "old" } }"#;
    let scenario = sandbox.write(
        "shared",
        format!("question = \"?\"\nstep \"a\" {{\ncommand = \"plan\"\n{check}\n}}"),
    );
    for name in ["new", "old"] {
        let resource = format!("resource \"stub_resource\" \"a\" {{ value = \"{name}\" }}");
        sandbox.write(&format!("é s/{name}/main.tf"), resource);
        symlink(&scenario, sandbox.path(&format!("é s/{name}/it.probe.hcl"))).unwrap();
    }
    symlink("é s", sandbox.path("link")).unwrap();
    symlink(".", sandbox.path("é s/old/loop")).unwrap();
    symlink("user@host.1", sandbox.path("é s/old/.#it.probe.hcl")).unwrap();
    // Twice, by two names, which must not run anything twice.
    Ended::of(&mut sandbox.command(["run", "link", "é s"])).exits(1).says("2 cases");
    let cases = &sandbox.results()["cases"];
    assert_eq!([&cases[0]["scenario"], &cases[0]["verdict"]], ["new/it", "fail"]);
    assert_eq!([&cases[1]["scenario"], &cases[1]["verdict"]], ["old/it", "pass"]);

    symlink("nowhere", sandbox.path("é s/old/guard.tf")).unwrap();
    sandbox.tfprobe("list link").exits(2).says("cannot read").says("guard.tf");
}

#[test]
fn huge_folders_of_tools_are_not_copied_and_anything_else_that_large_is_refused() {
    let left_out = [".terraform", ".git", "m/.terraform", "tmp/tfprobe-tmp-other"];
    let absent = left_out.map(|it| format!("test ! -e {it}")).join(" && ");
    let step = format!(r#"step "a" {{ exec = ["sh", "-c", "test -f m/kept && {absent}"] }}"#);
    let sandbox = Sandbox::with(TWO_RESOURCES, &step);
    // Sparse, so it takes no room.
    let huge =
        |path: &str| File::create(sandbox.write(path, "")).unwrap().set_len(1 << 30).unwrap();
    sandbox.write("s/m/kept", "");
    for folder in left_out {
        huge(&format!("s/{folder}/blob"));
        sandbox.write(&format!("s/{folder}/broken.probe.hcl"), "{");
    }
    sandbox.tfprobe("run s").exits(0);
    huge("s/m/blob");
    sandbox.tfprobe("run s").exits(2).says("limit of 20000 files or 512 MiB");
}

#[test]
fn a_source_file_that_is_too_deep_is_refused_and_other_mistakes_are_left_to_the_engine() {
    for (expression, cause) in [
        ("[".repeat(50_000), "limit of 64 nested levels"),
        ("1 + ".repeat(50_000) + "1", "limit of 384 chained operators"),
        ("a".to_owned() + &"[*]".repeat(50_000), "limit of 384 chained operators"),
    ] {
        let sandbox = Sandbox::with(&format!("locals {{\na = {expression}\n}}"), PLANS);
        sandbox.tfprobe("list s").exits(2).says("main.tf:2:").says(cause);
    }
    Sandbox::with("locals { a = [ }", PLANS).tfprobe("list s").exits(0);
}

#[test]
fn loops_that_would_never_end_are_refused() {
    let sandbox = Sandbox::with(TWO_RESOURCES, PLANS);
    let loops = "%{ for a in range(9000) }".repeat(3) + &"%{ endfor }".repeat(3);
    sandbox.write("s/more.tf.tftpl", loops);
    sandbox.tfprobe("list s").exits(2).says("more.tf.tftpl").says("limit of 100000 numbers");
}

/// An HCL string that holds the syntax of HCL, JSON, shells and flags.
const HOSTILE: &str =
    r#""-x \"$${1 + 1}\" %%{ if a } \u0024\u0024{b} \\b\\\u0008 \n'; $(touch x) `y` é] #""#;

#[test]
fn jsonencode_takes_a_matrix_value_into_a_template_as_data() {
    let checks =
        r#"{ "stub_resource.native.value" = matrix.v, "stub_resource.json.value" = matrix.v }"#;
    let step = format!("step \"a\" {{\ncommand = \"plan\"\nexpect {{ planned = {checks} }}\n}}");
    let sandbox = Sandbox::with("", &format!("matrix {{ v = [{HOSTILE}] }}\n{step}"));
    sandbox.write(
        "s/a.tf.tftpl",
        r#"resource "stub_resource" "native" { value = ${jsonencode(matrix.v)} }"#,
    );
    sandbox.write(
        "s/b.tf.json.tftpl",
        r#"{"resource": {"stub_resource": {"json": {"value": ${jsonencode(matrix.v)}}}}}"#,
    );
    sandbox.tfprobe("run s").exits(0);
}

#[test]
fn a_matrix_value_is_not_pasted_between_quotes_where_it_would_become_code() {
    for value in [r#""$${1 + 1}""#, r#""a\" b""#, r#""C:\\new""#, r#""a\nb""#] {
        let sandbox = Sandbox::with("", &format!("matrix {{ v = [{value}] }}\n{PLANS}"));
        for (line, is_data) in [
            (r#"a = "${matrix.v}""#, true),
            (r#"a = "\"%{ if true }x%{ else }y%{ endif }${matrix.v}""#, true),
            (r#"a = ["x", ${matrix.v}]"#, false),
            (r#"a = "$${upper(${matrix.v})}""#, false),
        ] {
            sandbox.write("s/a.tf.tftpl", format!("locals {{ # 3\"\n{line}\n}}"));
            let ended = sandbox.tfprobe("list s").exits(if is_data { 2 } else { 0 });
            if is_data {
                ended.says("a.tf.tftpl:2:").says("write `${jsonencode(matrix.v)}`");
            }
        }
    }
}

#[test]
fn keys_and_ids_reach_every_engine_command_as_data() {
    let configuration = r#"
        variable "keys" {}
        resource "stub_resource" "a" { for_each = toset(var.keys) }
        resource "terraform_data" "b" {}"#;
    // The key as an address spells it, written as a string in its turn.
    let key = r#""-x \"$${1}\" %%{ a } \\ \n'; $(touch x) é] #""#;
    let address = format!("{:?}", format!("stub_resource.a[{key}]"))
        .replace("$${", r"\u0024\u0024{")
        .replace("%%{", r"\u0025\u0025{");
    let scenario = format!(
        r#"
        step "create" {{
          variables = {{ keys = [{key}, "other"] }}
          import    = {{ "terraform_data.b" = {HOSTILE} }}
          expect {{ state = {{ "terraform_data.b.id" = {HOSTILE} }} }}
        }}
        step "replace" {{
          command = "plan"
          replace = [{address}]
          target  = [{address}]
          expect {{ reasons = {{ {address} = "request" }} }}
        }}
        step "taint" {{
          command = "plan"
          taint   = [{address}]
          expect {{ tainted = [{address}] }}
        }}
        step "forget" {{
          command  = "plan"
          state_rm = [{address}]
          expect {{
            actions = {{ {address} = "create" }}
            others  = "no-op"
          }}
        }}"#
    );
    Sandbox::with(configuration, &scenario).tfprobe("run s").exits(0);
}

#[test]
fn numbers_are_exact_from_the_scenario_to_the_engine_and_back() {
    let configuration = r#"
        variable "given" {}
        variable "rendered" { default = ${matrix.n} }
        data "stub_lookup" "a" { input = var.given }
        output "given" { value = data.stub_lookup.a.output }
        output "rendered" { value = var.rendered }"#;
    let run = |wanted: &str| {
        let step = format!(
            "matrix {{ n = [100000000000000000001, 0.100000000000000000001] }}
            step \"a\" {{
              variables = {{ given = matrix.n }}
              expect {{ outputs = {{ given = {wanted}, rendered = {wanted} }} }}
            }}"
        );
        let sandbox = Sandbox::with("", &step);
        sandbox.write("s/a.tf.tftpl", configuration);
        sandbox.tfprobe("run s")
    };
    run("matrix.n > 1 ? 100000000000000000001 : 0.100000000000000000001").exits(0).says("2 pass");
    run("matrix.n > 1 ? 100000000000000000002 : 0.1").exits(1).says("2 fail");
}

#[test]
fn a_file_that_a_scenario_reads_counts_in_its_digest() {
    let step = r#"step "a" {
          command = "plan"
          expect { others = trimspace(file("../wanted.md")) }
        }"#;
    let sandbox = Sandbox::with(TWO_RESOURCES, step);
    let digests = [("create\n", 0), ("update\n", 1)].map(|(wanted, code)| {
        sandbox.write("wanted.md", wanted);
        sandbox.tfprobe("run s").exits(code);
        sandbox.results()["scenarios"][0]["digest"].as_str().unwrap().to_owned()
    });
    assert_ne!(digests[0], digests[1]);
}
