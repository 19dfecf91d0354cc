//! `TFPROBE_LOG`.

use crate::support::{Ended, Sandbox};

fn logged(sandbox: &Sandbox, level: &str, args: &str) -> Ended {
    let mut command = sandbox.command(args.split(' '));
    Ended::of(command.env("TFPROBE_LOG", level).env("CLOUD_KEY", "SECRET-cloud"))
}

#[test]
fn the_log_has_each_launch_within_its_case_and_step_and_no_secret() {
    let configuration = r#"
        variable "key" { sensitive = true }
        resource "stub_resource" "a" { for_each = toset([nonsensitive(var.key)]) }
        resource "terraform_data" "b" {}"#;
    let scenario = r#"
        step "plan" {
          command   = "plan"
          variables = { key = "SECRET-key" }
          exec      = ["echo", "SECRET-argument"]
          import    = { "terraform_data.b" = "SECRET-id" }
          target    = ["stub_resource.a[\"SECRET-key\"]"]
        }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    let ended = logged(&sandbox, "trace", "run s --pass-env CLOUD_KEY").exits(0);
    let log = ended.does_not_say("SECRET").stderr;
    let within = r#"case{id="it@tofu-1.11.5"}:step{name="plan"}: "#;
    for words in [
        "launched echo ... pid=",
        "terraform_data.b ... pid=",
        r#"'-target=stub_resource.a["..."]'"#,
        "tofu ended with exit status: 0 pid=",
        "the step ended took=",
    ] {
        let is_it = |line: &str| line.contains(within) && line.contains(words);
        assert!(log.lines().any(is_it), "{words} is not in:\n{log}");
    }
    assert!(log.contains("the case ended verdict=pass"), "{log}");
    assert_eq!(log.matches(" launched ").count(), log.matches(" ended with ").count(), "{log}");

    logged(&sandbox, "info", "run s").exits(0).says("the case ended").does_not_say("launched");
    logged(&sandbox, "loud", "list s").exits(2).says("TFPROBE_LOG is \"loud\"");
}
