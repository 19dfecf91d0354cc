//! Never a false pass.

use serde_json::json;

use crate::support::{Sandbox, TWO_RESOURCES};

fn tainting(blocks: &str) -> Sandbox {
    Sandbox::with(
        TWO_RESOURCES,
        &format!(
            "step \"create\" {{}}\nstep \"taint\" {{\ntaint = [\"stub_resource.wait\"]\n{blocks}\n}}"
        ),
    )
}

#[test]
fn a_wrong_expectation_exits_1_and_shows_both_sides() {
    let sandbox = tainting(r#"expect { actions = { "stub_resource.db" = "no-op" } }"#);
    let ended = sandbox.tfprobe("run s").exits(1);
    insta::assert_snapshot!(&ended.stdout[ended.stdout.find("FAIL").unwrap()..], @r#"
    FAIL it@tofu-1.11.5
      s/it.probe.hcl:5: step "taint": actions stub_resource.db
        expected  no-op
        observed  delete-create
                  force_value: "resource-1" → (known after apply) (forces replacement)
      stub_resource.wait is tainted
        ● stub_resource.wait  [replace]  main.tf:2
        │  note: a failed create, or the `taint` command, marked it
        │  remedy: if the object is sound, `untaint` it
        → stub_resource.db  [replace]  force_value is only unknown (via id)  main.tf:3

      stub_resource.db is absent until stub_resource.wait has been replaced.
      rerun: tfprobe run s/it.probe.hcl --engine tofu@1.11.5

    1 case: 1 fail. Engines: tofu 1.11.5.
    The results and reports are in tfprobe-report
    "#);
    assert_eq!(sandbox.results()["cases"][0]["verdict"], "fail");
    assert_eq!(sandbox.leftovers(), [] as [std::path::PathBuf; 0]);
}

#[test]
fn every_kind_of_check_can_break() {
    let wrong = [
        r#"actions = { "stub_resource.*" = "create-delete" }"#,
        r#"others = "no-op""#,
        r#"destroys_only = []"#,
        r#"destroys_only = ["stub_resource.wait"]"#,
        r#"reasons = { "stub_resource.db" = "tainted" }"#,
        r#"replace_paths = { "stub_resource.db" = [] }"#,
        r#"planned = { "stub_resource.db.force_value" = null }"#,
        r#"planned = { "stub_resource.db.value" = unknown }"#,
        r#"planned = { "stub_resource.db.tags.k" = null }"#,
        r#"state = { "stub_resource.db.force_value" = "x" }"#,
        r#"tainted = ["stub_resource.wait"]"#,
        r#"order = ["create stub_resource.db", "create stub_resource.wait"]"#,
        r#"order = ["update stub_resource.db", "create stub_resource.wait"]"#,
        r#"error = "anything""#,
    ];
    let claims: String = wrong
        .iter()
        .enumerate()
        .map(|(n, check)| format!("claim \"c{n:02}\" {{ {check} }}\n"))
        .collect();
    let sandbox = tainting(&claims);
    sandbox.tfprobe("run s").exits(0).says("REFUTED");
    for (n, check) in wrong.iter().enumerate() {
        assert_eq!(sandbox.results()["claims"][n]["verdict"], "refuted", "{check}");
    }
}

#[test]
fn an_address_that_matches_nothing_never_passes() {
    let checks = [
        r#"actions = { "stub_resource.bd" = "no-op" }"#,
        r#"actions = { "stub_resource.db[*]" = "replace" }"#,
        r#"destroys_only = ["stub_resource.*", "stub_resource.bd"]"#,
        r#"planned = { "stub_resource.db.valeu" = null }"#,
        r#"outputs = { nothing = null }"#,
    ];
    let blocks = checks.map(|check| format!("expect {{ {check} }}\n")).concat();
    let said = tainting(&blocks).tfprobe("run s").exits(1).stdout;
    assert_eq!(said.matches("observed  matches nothing").count(), checks.len(), "{said}");
    let claim = tainting(r#"claim "c" { actions = { "stub_resource.bd" = "no-op" } }"#);
    claim
        .tfprobe("run s")
        .exits(2)
        .says("did you mean `stub_resource.db`?")
        .does_not_say("REFUTED");
    assert_eq!(claim.results()["claims"][0]["verdict"], "untested");
    for (key, address) in [("replace", "stub_resource.bd"), ("target", "module.none")] {
        Sandbox::with(TWO_RESOURCES, &format!("step \"a\" {{ {key} = [\"{address}\"] }}"))
            .tfprobe("run s")
            .exits(2)
            .says(&format!("{key}: {address} matches nothing"));
    }
    Sandbox::with("locals {}", "step \"a\" {\nexpect { destroys_only = [] }\n}")
        .tfprobe("run s")
        .exits(1)
        .says("has no resource");
}

/// This engine saves a plan although planning failed, and its JSON shows only no-ops.
#[test]
fn a_failed_plan_on_terraform_1_5_7_never_passes() {
    let configuration = r#"
        variable "status" { default = { phase = "Ready" } }
        resource "stub_resource" "wait" {}
        resource "stub_resource" "db" { tags = { wait = stub_resource.wait.id, phase = var.status.phase } }"#;
    let scenario = |may_fail| {
        format!(
            r#"step "create" {{}}
            step "break" {{
              variables = {{ status = null }}
              may_fail = {may_fail}
              expect {{ others = "no-op" }}
              claim "safe" {{ destroys_only = [] }}
            }}
            step "later" {{
              claim "later" {{ destroys_only = [] }}
            }}"#
        )
    };
    for (may_fail, safe) in [(false, "untested"), (true, "refuted")] {
        let sandbox = Sandbox::with(configuration, &scenario(may_fail));
        sandbox
            .tfprobe("run s --engine terraform@1.5.7")
            .exits(1)
            .says("Attempt to get attribute from null value");
        let results = sandbox.results();
        assert_eq!(results["cases"][0]["steps"][1]["observation"]["changes"], json!(null));
        assert_eq!(
            [&results["claims"][0]["verdict"], &results["claims"][1]["verdict"]],
            ["untested", safe]
        );
    }
}

#[test]
fn an_empty_selection_never_passes() {
    let sandbox = Sandbox::with(
        TWO_RESOURCES,
        "engines = { tofu = \"< 1.7\" }\nstep \"a\" {\nanswer { others = \"create\" }\n}",
    );
    sandbox.tfprobe("run s").exits(2).says("no case ran").says("Not answered. (1 skip)");
    sandbox.tfprobe("run s --shard 2/2").exits(2).says("no case ran");
    sandbox.tfprobe("run s --matrix a=b").exits(2).says("no case has the matrix value a=b");
    sandbox.tfprobe("run tmp").exits(2).says("holds no scenario");
    sandbox.tfprobe("run adr-061").exits(2).says("did you mean `adr-016`?");
    // An engine that the scenario does not list runs.
    sandbox
        .tfprobe("run s --engine tofu --engine terraform@1.5.7")
        .exits(0)
        .says("Yes. (1 pass, 1 skip)");
}

#[test]
fn a_journal_that_contradicts_the_plan_is_an_error() {
    for (lie, message) in [
        (r#"s/\["delete","create"\]/["no-op"]/g"#, "which the plan does not have"),
        (r#"s/\["delete","create"\]/["create","delete"]/g"#, "the calls came in the other order"),
        (r#"s/\["delete","create"\]/["update"]/g"#, "the stub got no update"),
    ] {
        let sandbox = tainting("");
        sandbox.wrap_engine(&format!("show) \"$real\" \"$@\" | sed '{lie}' ;;"));
        sandbox
            .tfprobe("run s --engine ./engine")
            .exits(2)
            .says("the plan and the stub's journal disagree")
            .says(message);
        assert_eq!(sandbox.results()["cases"][0]["verdict"], "error");
    }
}

#[test]
fn a_step_records_what_it_saw_and_launches_no_more_than_it_needs() {
    let configuration = r#"
        resource "stub_resource" "wait" { returns = "same" }
        resource "stub_resource" "db" { tags = { k = stub_resource.wait.output, n = null } }"#;
    let sandbox = tainting(r#"drift "stub_resource.wait" { set = { value = "edited" } }"#);
    sandbox.write("s/main.tf", configuration);
    sandbox.wrap_engine(&format!(
        "?*) echo $1 >> '{}'; exec \"$real\" \"$@\" ;;",
        sandbox.path("launches").display()
    ));
    sandbox.tfprobe("run s --engine ./engine").exits(0);
    // A wrapper is asked for its version as a case would run it, and as the user would.
    assert_eq!(
        sandbox.read("launches").replace('\n', " "),
        "version version plan show apply plan show apply "
    );

    let results = sandbox.results();
    let seen = &results["cases"][0]["steps"][1]["observation"];
    let db = json!({ "address": "stub_resource.db", "action": "update", "elided": true, "null": ["tags.n"],
        "unknown": ["output", "output_list", "output_map", "tags.k"], "dependencies": ["stub_resource.wait"] });
    assert_eq!(seen["changes"][0], db);
    assert_eq!(seen["changes"][1]["reason"], "replace_because_tainted");
    assert_eq!(
        seen["drift"][0]["differences"],
        json!([{ "path": "value", "before": null, "after": "edited" }])
    );
    let calls = seen["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| format!("{} {}", call["operation"], call["address"]).replace('"', ""));
    assert_eq!(
        calls.collect::<Vec<_>>(),
        [
            "read stub_resource.wait",
            "read stub_resource.db",
            "delete stub_resource.wait",
            "create stub_resource.wait"
        ]
    );
}

#[test]
fn a_block_for_another_engine_is_not_applicable_and_a_claim_can_be_mixed() {
    let sandbox = tainting(
        r#"expect {
          engines = { terraform = "*" }
          others = "replace"
        }
        claim "c" {
          engines = { tofu = "*" }
          others = "replace"
        }
        claim "c" {
          engines = { terraform = "*" }
          others = "no-op"
        }"#,
    );
    sandbox
        .tfprobe("run s --engine tofu --engine terraform@1.5.7")
        .exits(0)
        .says("MIXED")
        .says("holds for tofu; otherwise fails");
    assert_eq!(
        sandbox.results()["cases"][0]["steps"][1]["judgements"][0]["outcome"],
        "not-applicable"
    );
}

#[test]
fn a_case_that_varies_is_unstable_and_fails_unless_racy() {
    let configuration =
        r#"resource "stub_resource" "a" { count = tonumber(trimspace(file("count"))) }"#;
    for (racy, code) in [(false, 1), (true, 0)] {
        let sandbox = Sandbox::with(configuration, "");
        let counter = sandbox.path("runs");
        let exec =
            json!(["sh", "-c", format!("echo >> '{0}'; wc -l < '{0}' > count", counter.display())]);
        let scenario = format!(
            "question = \"?\"\nracy = {racy}\nstep \"a\" {{\nexec = {exec}\nclaim \"one\" {{\nactions = {{ \"stub_resource.a[0]\" = \"create\" }}\nothers = \"no-op\"\n}}\n}}"
        );
        sandbox.write("s/it.probe.hcl", scenario);
        sandbox.tfprobe("run s --repeat 2").exits(code).says("it varies from run to run");
        assert_eq!(sandbox.results()["cases"][0]["verdict"], "unstable");
        sandbox.write(
            "s/it.probe.hcl",
            sandbox.read("s/it.probe.hcl").replace("claim \"one\"", "expect"),
        );
        sandbox.tfprobe("run s --repeat 2").exits(1).says("1 fail");
    }
    tainting("").tfprobe("run s --repeat 2").exits(0).says("1 pass");
}

#[test]
fn what_a_step_did_not_plan_or_apply_confirms_nothing() {
    let untargeted = "target = [\"stub_resource.wait\"]\nclaim \"c\" { actions = { \"stub_resource.db\" = \"no-op\" } }";
    tainting(untargeted).tfprobe("run s").exits(2).says("matches nothing in this step's plan");
    let unapplied = "step \"a\" {\ncommand = \"plan\"\nexpect { outputs = { o = null } }\n}";
    Sandbox::with("output \"o\" { value = 1 }", unapplied)
        .tfprobe("run s")
        .exits(1)
        .says("matches nothing");
    let cut_short =
        "step \"a\" { may_fail = true }\nstep \"b\" {\nexpect { others = \"delete\" }\n}";
    Sandbox::with("resource \"stub_resource\" \"a\" { fail_on = [\"create\"] }", cut_short)
        .tfprobe("run s")
        .exits(0)
        .says("1 expectation untested");
}

#[test]
fn moves_happen_in_the_order_written() {
    let moves = r#"state_mv = { "stub_resource.wait" = "stub_resource.z", "stub_resource.db" = "stub_resource.wait" }"#;
    Sandbox::with(TWO_RESOURCES, &format!("step \"a\" {{}}\nstep \"b\" {{ {moves} }}"))
        .tfprobe("run s")
        .exits(0);
}
