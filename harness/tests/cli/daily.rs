//! Scenarios as a test suite, and the commands that tfprobe prints.

use crate::support::{Sandbox, TWO_RESOURCES};

fn expecting(action: &str) -> String {
    format!(
        "question = \"Is it so?\"\nstep \"a\" {{\n expect {{ actions = {{ \"stub_resource.db\" = \"{action}\" }} }}\n}}\n"
    )
}

fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s/main.tf", TWO_RESOURCES);
    for (name, action) in [("a-good", "create"), ("b-bad", "delete"), ("c-good", "create")] {
        sandbox.write(&format!("s/{name}.probe.hcl"), expecting(action));
    }
    sandbox
}

#[test]
fn a_plain_test_that_passes_is_one_line_and_can_be_run_by_its_name() {
    let sandbox = suite();
    let ended = sandbox.tfprobe("run s --only good").exits(0);
    assert!(
        ended
            .stdout
            .starts_with("\npass  Is it so?  [a-good]\npass  Is it so?  [c-good]\n\n2 cases"),
        "{}",
        ended.stdout
    );
    assert!(!sandbox.read("tfprobe-report/report.md").contains("See what was observed"));
    sandbox.tfprobe("run b-bad").exits(1).says("1 case: 1 fail");
    sandbox.tfprobe("list count-index-shift").exits(0).says("reported/count-index-shift");
    sandbox.tfprobe("run s --only goood").exits(2).says("no scenario has goood");
}

#[test]
fn only_an_answer_needs_a_question() {
    let sandbox = Sandbox::new();
    sandbox.write("s/main.tf", TWO_RESOURCES);
    let step = |role| format!("step \"create\" {{\n  {role} {{ others = \"create\" }}\n}}\n");
    sandbox.write("s/creates.probe.hcl", step("expect"));
    sandbox.tfprobe("run s").exits(0).says("\npass  creates\n");
    sandbox.write("s/creates.probe.hcl", step("answer"));
    sandbox.tfprobe("run s").exits(2).says("`question` is missing");
}

#[test]
fn fail_fast_begins_nothing_after_a_failure() {
    let sandbox = suite();
    sandbox.tfprobe("run s --fail-fast --jobs 1").exits(1).does_not_say("c-good");
    assert_eq!(sandbox.results()["interrupted"], true);
    sandbox.tfprobe("run s --fail-fast --only good").exits(0);
}

#[test]
fn list_reports_every_bad_file() {
    let sandbox = suite();
    ["x", "y"]
        .iter()
        .for_each(|name| drop(sandbox.write(&format!("s/{name}.probe.hcl"), "step {")));
    sandbox.tfprobe("list s").exits(2).says("x.probe.hcl").says("y.probe.hcl").says("c-good");
}

#[test]
fn a_failure_says_what_was_expected_and_which_part_is_false() {
    let condition =
        "state[\"stub_resource.db\"].id != \"\" && state[\"stub_resource.db\"].id == \"x\"";
    let sandbox = Sandbox::with(
        TWO_RESOURCES,
        &format!("step \"a\" {{\n expect {{ condition = {condition} }}\n}}"),
    );
    sandbox.tfprobe("run s").exits(1).says("part 2 of the 2").does_not_say("part 1");
    let sandbox = Sandbox::with(
        "resource \"stub_resource\" \"a\" { nonsense = 1 }",
        "step \"a\" {\n expect { error = \"Other words\" }\n}",
    );
    sandbox.tfprobe("run s").exits(2).says("expects \"Other words\"");
}

#[test]
fn a_case_that_timed_out_does_so_again_when_it_is_rerun() {
    let sandbox =
        Sandbox::with("resource \"stub_resource\" \"a\" { delay = \"20s\" }", "step \"a\" {}");
    sandbox.tfprobe("run s --timeout 2s").exits(2);
    let rerun = sandbox.results()["cases"][0]["rerun"].as_str().unwrap().replace("tfprobe ", "");
    sandbox.tfprobe(&rerun).exits(2).says("timed out after 2s");
}

#[test]
fn a_check_takes_values_from_its_step_and_cannot_pass_over_nothing() {
    let configuration = format!(
        "{TWO_RESOURCES}resource \"stub_resource\" \"key\" {{ value = sensitive(\"hush-hush-1234\") }}"
    );
    let wanting = |value: &str| {
        let check = format!("state = {{ \"stub_resource.db.force_value\" = {value} }}");
        let sandbox =
            Sandbox::with(&configuration, &format!("step \"a\" {{\n expect {{ {check} }}\n}}"));
        sandbox.tfprobe("run s")
    };
    wanting("state[\"stub_resource.wait\"].id").exits(0);
    wanting("state[\"stub_resource.db\"].id").exits(1).says("resource-");
    wanting("try(state[\"stub_resource.wait\"].idd, null)").exits(1).says("matches nothing");
    wanting("planned[\"stub_resource.wait\"].id").exits(1).says("not known until the apply");
    wanting("try(identity[\"stub_resource.wait\"].id, known)").exits(1).says("no identity");
    wanting("upper(state[\"stub_resource.key\"].value)").exits(1).does_not_say("HUSH");
    wanting("stat[\"stub_resource.wait\"].id").exits(2).says("`stat` is not defined");
}

#[test]
fn impact_grows_no_faster_than_its_module() {
    let measure = |configuration: String| {
        let sandbox = Sandbox::new();
        sandbox.write("m/main.tf", configuration);
        sandbox.tfprobe("impact m").exits(0);
        let changes =
            sandbox.json("tfprobe-report/impact.json")["changes"].as_array().unwrap().len();
        (changes, sandbox.read("tfprobe-report/impact.json").len(), sandbox)
    };
    let block = "resource \"terraform_data\" \"r\" { count = 30 }\nresource \"terraform_data\" \"last\" { triggers_replace = terraform_data.r[29].id }";
    let (changes, _, sandbox) = measure(block.to_owned());
    assert_eq!(changes, 3);
    sandbox.tfprobe("impact show terraform_data.r --out p").exits(0).says("destroys_only");
    sandbox.tfprobe("run p").exits(0);
    sandbox
        .tfprobe("impact m --only terraform_data.r[29] --out one --check tfprobe-report")
        .exits(0)
        .says("replaces terraform_data.last");

    let link = |number: usize| {
        format!(
            "resource \"terraform_data\" \"r{number}\" {{ triggers_replace = terraform_data.r{}.id }}\n",
            number - 1
        )
    };
    let [short, long] = [6, 24].map(|length| {
        measure(format!(
            "resource \"terraform_data\" \"r0\" {{}}\n{}",
            String::from_iter((1..length).map(link))
        ))
        .1
    });
    assert!(long < 20 * short, "{short} and {long} bytes");
}

#[test]
fn a_condition_sees_the_planned_outputs_but_shows_no_secret() {
    let outputs = "output \"size\" { value = 2 }\noutput \"key\" {\n value = upper(\"canary-9e1\")\n sensitive = true\n}";
    let run = |condition: &str| {
        Sandbox::with(
            outputs,
            &format!(
                "step \"a\" {{\n command = \"plan\"\n expect {{ condition = {condition} }}\n}}"
            ),
        )
        .tfprobe("run s")
    };
    run("planned_outputs.size == 2").exits(0);
    run("planned_outputs.key == \"\"").exits(1).does_not_say("CANARY");
    run("try(planned_outputs.sise, 2) == 2").exits(1).says("did you mean `size`");
}
