//! A check looks at something, and a mistake or a crash is never a finding.

use crate::support::{Sandbox, TWO_RESOURCES, mirror_with_null, requires};

const SAFE: &str = "claim \"safe\" { destroys_only = [] }";

#[test]
fn an_invalid_configuration_is_an_error_unless_an_error_check_names_it() {
    let typo = r#"resource "stub_resource" "a" { valu = 1 }"#;
    let with = |configuration, blocks: &str| {
        Sandbox::with(configuration, &format!("step \"a\" {{\nmay_fail = true\n{blocks}\n}}"))
    };
    for (configuration, engine, error) in [
        (typo, "tofu", "the configuration is invalid: Unsupported argument"),
        (typo, "terraform@1.5.7", "the configuration is invalid: Unsupported argument"),
        ("output \"o\" { value = local.none }", "tofu", "invalid: Reference to undeclared local"),
        (
            "module \"m\" { source = \"./none\" }",
            "tofu",
            "init failed: Unreadable module directory",
        ),
    ] {
        let ended = with(configuration, SAFE).tfprobe(&format!("run s --engine {engine}")).exits(2);
        ended.says(error).does_not_say("REFUTED");
    }
    with(typo, "answer { error = \"Cycle\" }").tfprobe("run s").exits(2);
    with(typo, "answer { error = \"Unsupported argument\" }")
        .tfprobe("run s")
        .exits(0)
        .says("Yes.");
}

#[test]
fn a_no_that_comes_from_a_failed_step_shows_the_failure_in_every_report() {
    let sandbox = Sandbox::with(
        "variable \"all\" { default = [] }\nresource \"stub_resource\" \"a\" { value = var.all[0] }",
        &format!("step \"a\" {{\nmay_fail = true\n{SAFE}\n}}"),
    );
    let printed = sandbox.tfprobe("run s").exits(0).says("REFUTED").stdout;
    let files = ["report.md", "report.html", "junit.xml"];
    for text in
        files.map(|it| sandbox.read(&format!("tfprobe-report/{it}"))).iter().chain([&printed])
    {
        assert!(text.contains("where plan failed: Invalid index"), "{text}");
        assert!(text.contains("Error: Invalid index (main.tf:2)"), "{text}");
    }
}

#[test]
fn a_case_in_which_no_expectation_applied_says_so() {
    let sandbox = Sandbox::with(
        TWO_RESOURCES,
        r#"matrix { n = [1, 2, 3] }
        step "a" {
          command = "plan"
          expect {
            when    = matrix.n != 3
            engines = { tofu = matrix.n == 1 ? "*" : ">= 11.0" }
            others  = "create"
          }
        }"#,
    );
    sandbox.tfprobe("run s").exits(0).says("no expectation applied");
    let warned = |n: usize| !sandbox.results()["cases"][n]["warnings"].is_null();
    assert_eq!([0, 1, 2].map(warned), [false, true, true]);
}

#[test]
fn a_run_whose_checks_looked_at_nothing_does_not_pass() {
    for (check, code, said) in [
        ("condition = true", 1, "looks at nothing that the step did"),
        (
            r#"condition = alltrue([for name, it in state : false if startswith(name, "stub_resource.bd")])"#,
            1,
            "keeps no item",
        ),
        ("condition = alltrue([for it in diagnostics : false])", 0, "1 pass"),
        ("engines = { terraform = \"*\" }\nothers = \"delete\"", 2, "no expectation applied"),
    ] {
        let sandbox =
            Sandbox::with(TWO_RESOURCES, &format!("step \"a\" {{\nexpect {{\n{check}\n}}\n}}"));
        sandbox.tfprobe("run s").exits(code).says(said);
    }
}

/// The types come from the state's outputs, from the wrappers in the state, and from the schemas.
#[test]
fn the_engine_tells_sets_from_lists_and_typos_from_unknowns() {
    let sandbox = Sandbox::with(
        r#"locals { both = { set = toset(["b", "a"]), list = tolist(["a", "b"]) } }
        resource "terraform_data" "a" { input = local.both }
        resource "stub_resource" "a" {}
        output "o" { value = local.both }"#,
        r#"step "a" {
          expect {
            planned = { "terraform_data.a.input" = { set = ["b", "a"], list = ["a", "b"] } }
            state   = { "terraform_data.a.output.set" = ["b", "a"] }
            outputs = { "o.set" = ["b", "a"] }
          }
          expect { planned = { "terraform_data.a.input.list" = ["b", "a"] } }
          expect { state = { "terraform_data.a.output.list" = ["b", "a"] } }
          expect { outputs = { "o.list" = ["b", "a"] } }
          expect { planned = { "stub_resource.a.id.no.such[3]" = unknown } }
          expect { state = { "terraform_data.a.output.lsit" = [] } }
        }"#,
    );
    sandbox.tfprobe("run s --engine tofu --engine terraform@1.5.7").exits(1).says("2 fail");
    for case in sandbox.results()["cases"].as_array().unwrap() {
        let judged = case["steps"][0]["judgements"].as_array().unwrap().iter();
        let outcomes = Vec::from_iter(judged.map(|it| it["outcome"].as_str().unwrap()));
        assert_eq!(outcomes, ["held", "broken", "broken", "broken", "unmatched", "unmatched"]);
    }
}

#[test]
fn an_engine_that_is_killed_in_mid_apply_leaves_a_warning_and_its_state() {
    let sandbox = Sandbox::with(
        "resource \"terraform_data\" \"a\" {\nprovisioner \"local-exec\" { command = \"kill -s KILL $PPID\" }\n}",
        "step \"a\" { may_fail = true }",
    );
    let ended = sandbox.tfprobe("run s").exits(2).says("objects that it created may remain");
    let kept = ended.stderr.split_once("the state is kept in ").unwrap().1.lines().next().unwrap();
    assert!(std::path::Path::new(kept).is_file(), "{kept}");
    assert!(sandbox.read("tfprobe-report/report.md").contains("may remain"));
}

/// `built/terraform-provider-null`: a script that does something and then becomes the real provider.
fn wrap_provider(sandbox: &Sandbox, first: &str) {
    let mut files = walkdir::WalkDir::new(mirror_with_null()).into_iter().map(Result::unwrap);
    let real = files.find(|it| {
        it.file_type().is_file()
            && it.path().to_string_lossy().contains("/null/3.3.0/")
            && it.file_name().to_string_lossy().starts_with("terraform-provider-")
    });
    let script = format!("{first}\nexec '{}'", real.unwrap().path().display());
    sandbox.script("built/terraform-provider-null", &script);
}

#[test]
fn a_real_provider_that_crashes_is_an_error_with_its_trace() {
    let sandbox = Sandbox::with("", &format!("step \"a\" {{\nmay_fail = true\n{SAFE}\n}}"));
    let pid = sandbox.path("pid").display().to_string();
    wrap_provider(
        &sandbox,
        &format!("echo $$ > '{pid}'; printf 'panic: boom\\n\\ngoroutine 7\\n' >&2"),
    );
    let resources = format!(
        r#"resource "null_resource" "a" {{
          provisioner "local-exec" {{ command = "kill -s KILL $(cat '{pid}')" }}
        }}
        resource "null_resource" "b" {{ depends_on = [null_resource.a] }}"#
    );
    sandbox.write("s/main.tf", requires("null", "3.3.0") + &resources);
    let ended = sandbox.tfprobe("run s --plugin-dir built").exits(2).does_not_say("REFUTED");
    ended.says("a provider crashed in `apply`").says("panic: boom").says("goroutine 7");
}

#[test]
fn evidence_notices_a_changed_lock_file_or_provider() {
    let sandbox = Sandbox::with(
        &(requires("null", ">= 3.0") + "resource \"null_resource\" \"a\" {}"),
        "step \"a\" {\ncommand = \"plan\"\nanswer { others = \"create\" }\n}",
    );
    let lock = |version| {
        let text = format!(
            "provider \"registry.opentofu.org/hashicorp/null\" {{ version = \"{version}\" }}"
        );
        sandbox.write("s/.terraform.lock.hcl", text)
    };
    let check = |results| sandbox.tfprobe(&format!("evidence doc.md --check --results {results}"));
    sandbox.write("doc.md", "Yes. <!-- tfprobe:cite scenario=it answer=yes -->");
    lock("3.3.0");
    wrap_provider(&sandbox, "");
    sandbox.tfprobe("run s --plugin-dir built --out out").exits(0);
    let mut older = sandbox.json("out/results.json");
    older["scenarios"][0]["lock_digest"].take();
    // Such results also gave a bare binary the version that it stood for.
    older["cases"][0]["providers"] = serde_json::json!({ "hashicorp/null": "3.3.0" });
    sandbox.write("older.json", older.to_string());
    check("out").exits(0);
    check("older.json").exits(0);

    std::fs::remove_file(lock("3.1.0")).unwrap();
    check("out").exits(1).says("a lock file changed");
    lock("3.1.0");
    check("out").exits(1).says("a lock file changed");
    check("older.json").exits(1).says("the locked version of hashicorp/null changed");

    lock("3.3.0");
    sandbox.script("built/terraform-provider-null", "exit 1");
    check("out").exits(1).says("the provider built/terraform-provider-null changed");
}
