//! Plans as people save them, and what people give instead of a plan.

use std::fs::File;
use std::io::Write;

use crate::project::{Project, TOFU, assert_chains};
use crate::support::{Ended, Sandbox, TWO_RESOURCES, snapshot};

fn planned() -> Project {
    let project = Project::applied(TOFU, &[("main.tf", &format!("# é\n{TWO_RESOURCES}"))]);
    project.plan("-replace=stub_resource.wait");
    project
}

#[test]
fn plan_json_gives_one_answer_however_it_was_saved_and_nothing_is_changed() {
    let project = planned();
    let before = snapshot(&project.sandbox.path(""));
    let answer = project.why("plan").exits(0).says("stub_resource.db  [replace]").stdout;
    assert!(snapshot(&project.sandbox.path("")) == before);
    for file in ["plan", "plan.json"] {
        let input = File::open(project.sandbox.path(file)).unwrap();
        assert_eq!(
            Ended::of(project.sandbox.command(["why", "-"]).stdin(input)).exits(0).stdout,
            answer
        );
    }

    let text = project.sandbox.read("plan.json");
    let pretty = format!("{:#}\n", project.sandbox.json("plan.json")).replace('\n', "\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 8] = [
pretty.lines().flat_map(|line| ["2026-01-01T00:00:00.1234567Z ", line, "\n"]).collect::<String>().into(),
format!("{{\"level\":\"info\"}}\n  {text}").into(),
        utf16(&format!("\u{feff}{pretty}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        format!("\u{feff}{pretty}").into(),
        format!("[command]/bin/terraform-bin show -json plan\n{text}::debug::exitcode: 0\n::debug::stdout: {{\"a\"").into(),
        format!("{{\"level\":\"info\"}}\nrunning ${{TF}}\n{pretty}done\n").into(),
        format!("2026-01-01T00:00:00Z show\n2026-01-01T00:00:01Z {text}").into(),
    ];
    for bytes in saved {
        project.sandbox.write("saved", bytes);
        assert_eq!(project.why("saved").exits(0).stdout, answer);
    }
}

#[test]
fn anything_else_gets_a_message_that_says_what_to_run() {
    let project = planned();
    let (json, zip) =
        (project.sandbox.read("plan.json"), std::fs::read(project.sandbox.path("plan")).unwrap());
    let printed = |arguments| project.run(arguments).exits(0).stdout.into_bytes();
    let mistakes = [
        (printed("show -json"), "a state and not a plan"),
        (project.sandbox.read("terraform.tfstate").into(), "a state and not a plan"),
        (printed("plan -json"), "`-json` stream"),
        (printed("show plan"), "text for people"),
        (json[..json.len() / 2].into(), "cut short"),
        (Vec::new(), "is empty"),
        (vec![0xff, 0, 0xfe, 1], "neither a saved plan nor"),
        ("[".repeat(100_000).into(), "neither a saved plan nor"),
    ];
    for (bytes, message) in mistakes {
        project.sandbox.write("given", bytes);
        project.why("given").exits(2).says(message).says("show -json plan.tfplan");
    }
    project.sandbox.write("given", &zip[..zip.len() / 2]);
    project.why("given").exits(2).says("damaged zip");
    project.sandbox.write("given", json.clone() + &json.replace("wait", "other"));
    project.why("given").exits(2).says("more than one plan");
    project.why("absent").exits(2).says("absent: cannot open");
    project.why("plan.json --config absent").exits(2).says("configuration folder absent");
    project.why("plan --engine terraform@1.5.7").exits(2).says("made by version 1.11.5");

    // The last entry of the directory claims to unpack to 2 GiB.
    let mut bomb = zip.clone();
    let entry = bomb.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    (&mut bomb[entry + 24..]).write_all(&(1_u32 << 31).to_le_bytes()).unwrap();
    project.sandbox.write("given", bomb);
    project.why("given").exits(2).says("limit of 1 GiB");

    let encryption = r#"terraform {
      encryption {
        key_provider "pbkdf2" "k" { passphrase = "correct-horse-battery-staple" }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        plan { method = method.aes_gcm.m }
      }
    }"#;
    project.sandbox.write("encryption.tf", encryption);
    project.plan("-replace=stub_resource.wait");
    project.why("plan").exits(2).says("encrypted plan").says("| tfprobe why -");
    project.why("plan.json").exits(0).says("2 to replace");
}

#[test]
fn a_failed_plan_is_called_that_and_its_unknown_for_each_is_traced() {
    let source = r#"resource "terraform_data" "up" {}
resource "terraform_data" "each" { for_each = toset(["a"]) }
"#;
    // The older engine does not mark a plan as failed.
    for (engine, coverage) in [(TOFU, "failed"), ("terraform@1.5.7", "partial")] {
        let project = Project::applied(engine, &[("main.tf", source)]);
        project.edit("main.tf", r#""a""#, "terraform_data.up.id");
        project.run("plan -out=plan -replace=terraform_data.up").exits(1);
        let answer = project.answer("plan");
        assert_eq!(answer["plan"], coverage);
        assert_chains(
            &answer,
            "terraform_data.each",
            &["replace-flag: terraform_data.up main.tf:1 > terraform_data.each for_each main.tf:2"],
        );

        project.edit(
            "main.tf",
            "for_each = toset([terraform_data.up.id])",
            "count = tonumber(terraform_data.up.id)",
        );
        project.run("plan -out=plan").exits(1);
        let ended = project.why("plan").says("in the part that was planned").says("failed");
        assert_eq!(ended.code, Some(if engine == TOFU { 2 } else { 0 }));
    }
}

#[test]
fn a_long_run_of_locals_and_a_circle_of_them_do_not_overflow_the_stack() {
    const LOCALS: usize = 4_000;
    let project = planned();
    let locals: String =
        (1..=LOCALS).map(|n| format!("l{n} = tostring(local.l{})\n", n - 1)).collect();
    project.edit("main.tf", "stub_resource.wait.id", &format!("local.l{LOCALS}"));
    project
        .sandbox
        .write("locals.tf", format!("locals {{\nl0 = stub_resource.wait.id\n{locals}}}"));
    let chain = &project.answer("plan.json stub_resource.db")["changes"][0]["chains"][0];
    assert_eq!(chain.as_array().unwrap().len(), LOCALS + 3);
    project.edit("locals.tf", "stub_resource.wait.id", "local.l9");
    project.why("plan.json stub_resource.db").exits(0).says("UNCERTAIN");
}

#[test]
fn it_needs_no_gigabyte_of_address_space() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.json", r#"{"format_version":"1.2","planned_values":{}}"#);
    let mut limited = sandbox.through_shell("ulimit -v 1000000; exec \"$0\" why plan.json");
    Ended::of(&mut limited).exits(0).says("Nothing is replaced");
}
