//! Scenarios as a test suite, and the commands that tfprobe prints.

use crate::support::{Ended, Sandbox, TWO_RESOURCES, mirror_with_null};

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
fn each_printed_command_gives_the_same_result_again() {
    let own_build = "terraform {\n required_providers {\n null = { source = \"acme/null\" }\n }\n}\nresource \"null_resource\" \"a\" {}";
    let by_workspace =
        "resource \"stub_resource\" \"db\" { count = terraform.workspace == \"blue\" ? 1 : 0 }";
    let no_db = "step \"a\" {\n expect { condition = length(state) == 0 }\n}";
    for (configuration, scenario, flags, status) in [
        (
            "resource \"stub_resource\" \"a\" { delay = \"20s\" }",
            "step \"a\" {}",
            "--timeout 2s",
            2,
        ),
        (by_workspace, no_db, "--workspace blue", 1),
        (own_build, no_db, "--plugin-dir bin", 1),
        (
            own_build,
            "step \"a\" {\n answer { condition = length(state) == 1 }\n}",
            "--plugin-dir bin",
            0,
        ),
    ] {
        let sandbox = Sandbox::with(configuration, scenario);
        let all = walkdir::WalkDir::new(
            mirror_with_null().join("registry.terraform.io/hashicorp/null/3.3.0"),
        );
        let null = all
            .into_iter()
            .flatten()
            .find(|entry| entry.file_name().to_string_lossy().starts_with("terraform-provider"));
        sandbox.script(
            "bin/terraform-provider-null",
            &format!("exec '{}'", null.unwrap().path().display()),
        );
        sandbox.tfprobe(&format!("run s {flags}")).exits(status);
        let outcome =
            || ["verdict", "reason"].map(|key| sandbox.results()["cases"][0][key].clone());
        let (first, mut commands) =
            (outcome(), vec![sandbox.results()["cases"][0]["rerun"].as_str().unwrap().to_owned()]);
        if status == 0 {
            commands.extend(
                sandbox
                    .read("tfprobe-report/report.md")
                    .lines()
                    .filter(|line| line.starts_with("tfprobe run"))
                    .map(str::to_owned),
            );
            assert!(commands.len() > 1);
        }
        for command in commands {
            Ended::of(&mut sandbox.through_shell(&command.replacen("tfprobe", "\"$0\"", 1)))
                .exits(status);
            assert_eq!(outcome(), first, "{command}");
        }
    }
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
