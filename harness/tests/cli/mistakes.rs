//! A mistake in a scenario is reported with its place, before anything is started.

use crate::support::{Ended, Sandbox, TWO_RESOURCES};

/// Runs with no engine to be had, so that getting past the scenario would give another message.
fn load(sandbox: &Sandbox) -> Ended {
    let ended = Ended::of(&mut sandbox.command(["run", "s", "--engine", "./missing"]))
        .exits(2)
        .does_not_say("./missing");
    assert!(!sandbox.path("tfprobe-report").exists());
    ended
}

#[test]
fn a_misspelt_key_gets_its_file_line_snippet_and_a_suggestion() {
    let ended =
        load(&Sandbox::with(TWO_RESOURCES, "step \"a\" {\n  tiant = [\"stub_resource.db\"]\n}"));
    insta::assert_snapshot!(ended.stderr, @r#"
    error: there is no key `tiant` here
      ╭▸ s/it.probe.hcl:3:3
      │
    2 │ step "a" {
    3 │   tiant = ["stub_resource.db"]
      │   ━━━━━
    4 │ }
      │
      ╰ help: did you mean `taint`?
    "#);
}

#[test]
fn each_kind_of_mistake_names_its_cause_and_line() {
    let configuration = format!("{TWO_RESOURCES}\nvariable \"size\" {{ default = 1 }}");
    for (line, message) in [
        (r#"command = "aply""#, "did you mean `apply`?"),
        (r#"expcet { others = "no-op" }"#, "did you mean `expect`?"),
        (r#"expect = { others = "no-op" }"#, "it is a block"),
        (r#"expect { actions = { "stub_resource.db" = "replcae" } }"#, "did you mean `replace`?"),
        (r#"expect { actions = { stub_resource.db = "replace" } }"#, "put an address in quotes"),
        (r#"expect { actions = { "db" = "replace" } }"#, "`db` is not an address"),
        (
            r#"expect { reasons = { "a.b" = "replace_because_taintd" } }"#,
            "did you mean `replace_because_tainted`?",
        ),
        (r#"expect { actions = {} }"#, "checks nothing"),
        (r#"expect { error = "" }"#, "must not be empty"),
        (r#"expect { order = ["a.b"] }"#, "at least two calls"),
        (r#"expect { objects = { "Job/a" = "gone" } }"#, "cluster = true"),
        (r#"expect { when = matrix.link == "c" }"#, "fits no matrix combination"),
        (r#"expect { when = matrix.lnik == "a" }"#, "did you mean `link`?"),
        (r#"expect { when = contians([], 1) }"#, "did you mean `contains`?"),
        (r#"claim { others = "no-op" }"#, "takes one label"),
        (r#"variables = { szie = 2 }"#, "did you mean `size`?"),
        (r#"taint = "stub_resource.db""#, "a list is needed"),
        (r#"taint = ["stub_resource.*"]"#, "has a wildcard"),
        (r#"variables = { size = 1 % 0 }"#, "divides by zero"),
        (r#"exec = "ls -l""#, "a list of words"),
        (r#"config = "nowhere""#, "cannot open the configuration folder"),
        (r#"engine = "tofu@1.11""#, "a whole version"),
        (r#"drift "stub_resource.db" { set = { valeu = "x" } }"#, "did you mean `value`?"),
        (r#"kube "delte" { object = "Job/a" }"#, "did you mean `delete`?"),
        (r#"taint = ["a" "b"]"#, "expected"),
    ] {
        let scenario = format!("matrix {{ link = [\"a\", \"b\"] }}\nstep \"a\" {{\n{line}\n}}");
        load(&Sandbox::with(&configuration, &scenario)).says(message).says("s/it.probe.hcl:4:");
    }
}

#[test]
fn mistakes_in_the_whole_scenario_are_named() {
    let large = "matrix {\na = range(200)\nb = range(200)\n}\nstep \"a\" {}";
    let deep = format!("step \"a\" {{ taint = {}{} }}", "[".repeat(50_000), "]".repeat(50_000));
    for (scenario, message) in [
        ("", "has no step"),
        ("step \"a\" {}\nstep \"a\" {}", "also called"),
        ("matrix { a = [] }\nstep \"a\" {}", "at least one value"),
        ("engines = { terrafrom = \">= 1\" }\nstep \"a\" {}", "did you mean `terraform`?"),
        ("engines = { tofu = \"=> 1\" }\nstep \"a\" {}", "not a version constraint"),
        (large, "limit of 10000 combinations"),
        (&deep, "nest"),
    ] {
        load(&Sandbox::with(TWO_RESOURCES, scenario)).says(message);
    }
    load(&Sandbox::with(r#"module "m" { source = "/srv/m" }"#, "step \"a\" {}"))
        .says("cannot be isolated");
    let secret = "matrix { pw = [\"x\"] }\nstep \"a\" { variables = { pw = matrix.pw } }";
    load(&Sandbox::with(r#"variable "pw" { sensitive = true }"#, secret))
        .says("gets a matrix value");
    load(&Sandbox::with(r#"resource "stub_wait" "a" {}"#, "step \"a\" {}"))
        .says("uses stub_wait, which needs a cluster");
}

#[test]
fn a_mistake_in_a_template_points_into_the_template() {
    let sandbox = Sandbox::with(TWO_RESOURCES, "matrix { link = [\"a\"] }\nstep \"a\" {}");
    sandbox.write("s/more.tf.tftpl", "locals {\n  a = \"${var.size}\"\n}\n");
    load(&sandbox).says("more.tf.tftpl:2:").says("write `$${...}`");
}

#[test]
fn files_as_windows_saves_them_behave_as_clean_ones() {
    let sandbox = Sandbox::new();
    let save = |name, text: &str| {
        sandbox.write(&format!("é s/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")))
    };
    save("main.tf.tftpl", "resource \"stub_resource\" \"a\" {\n\tvalue = \"${matrix.v}\"\n}");
    save(
        "ü.probe.hcl",
        "question = \"Größe?\"\nmatrix { v = [\"日本\"] }\nstep \"a\" {\n\texpect { planned = { \"stub_resource.a.value\" = \"日本\" } }\n}",
    );
    Ended::of(&mut sandbox.command(["run", "é s"])).exits(0).says("Größe?");
    assert_eq!(sandbox.results()["cases"][0]["id"], "ü[v=日本]@tofu-1.11.5");
}
