//! A value that nothing marks as sensitive appears in no output either, unless the engine's own plan
//! prints it or it stands in source that git does not ignore.

use crate::support::{Ended, Sandbox, commit, mirror_with, program, requires, snapshot};

/// Where a canary comes from. Each is the name of a variable or a local.
const ORIGINS: [&str; 6] = ["flag", "environment", "untracked", "ignored", "override", "file"];

/// Where a canary goes, with `@` for its value and `#` for a name. No plan prints any of these.
const SINKS: [(&str, &str); 5] = [
    ("unused", ""),
    ("digest", "resource \"terraform_data\" \"#\" { triggers_replace = [var.round, sha256(@)] }"),
    (
        "encoded",
        "resource \"terraform_data\" \"#\" { triggers_replace = base64encode(\"PW=${@} ${var.round}\\nx\") }",
    ),
    (
        "argument",
        "data \"archive_file\" \"#\" {\n type = \"zip\"\n output_path = \"#.zip\"\n\
         source {\n filename = \"env\"\n content = \"${@} ${var.round}\"\n }\n}\n\
         resource \"terraform_data\" \"#\" { triggers_replace = data.archive_file.#.output_sha }",
    ),
    (
        "setting",
        "provider \"tls\" {\n alias = \"#\"\n proxy {\n url = \"http://u:${@}\\u0040proxy.invalid\"\n }\n}",
    ),
];

/// Every plan prints this one, which shows that a canary would be found.
const PRINTED: (&str, &str) =
    ("printed", "resource \"terraform_data\" \"#\" { triggers_replace = \"${@} ${var.round}\" }");

struct Planted {
    sandbox: Sandbox,
    /// The value of each variable that comes from `--var`, and of each from `TF_VAR_`.
    flags: Vec<String>,
    environment: Vec<(String, String)>,
}

fn canary(origin: &str, sink: &str) -> String {
    format!("Kanari-{origin}-{sink}")
}

impl Planted {
    fn new() -> Self {
        let (sandbox, mut flags, mut environment) = (Sandbox::new(), Vec::new(), Vec::new());
        let mut main = requires("archive", "2.8.0") + "provider \"tls\" { version = \"4.3.0\" }\n";
        let [mut untracked, mut ignored, mut overrides] = [(); 3].map(|()| String::new());
        for origin in ORIGINS {
            for (sink, text) in SINKS.iter().chain([&PRINTED]) {
                let (name, value) = (format!("{origin}_{sink}"), canary(origin, sink));
                let mut reference = format!("var.{name}");
                match origin {
                    "flag" => flags.push(format!("{name}={value}")),
                    "environment" => environment.push((format!("TF_VAR_{name}"), value)),
                    "untracked" => untracked += &format!("{name} = \"{value}\"\n"),
                    "ignored" => ignored += &format!("{name} = \"{value}\"\n"),
                    "override" => {
                        overrides += &format!("variable \"{name}\" {{ default = \"{value}\" }}\n")
                    }
                    _ => {
                        sandbox.write(&format!("r/{name}.key"), value);
                        reference = format!("file(\"${{path.module}}/{name}.key\")");
                    }
                }
                if origin != "file" {
                    main += &format!("variable \"{name}\" {{ default = \"\" }}\n");
                }
                main += &(text.replace('@', &reference).replace('#', &name) + "\n");
            }
        }
        sandbox.write("r/main.tf", main);
        sandbox.write("r/round.tf", "variable \"round\" { default = 1 }");
        sandbox.write(
            "r/.gitignore",
            "terraform.tfvars\n*_override.tf\n*.key\n*.zip\n.terraform*\n*.tfstate*\n",
        );
        sandbox.write("r/terraform.tfvars", ignored);
        sandbox.write("r/my_override.tf", overrides);
        commit(&sandbox, "r", ".");
        sandbox.write("r/mine.tfvars", untracked);
        Self { sandbox, flags, environment }
    }

    fn edit(&self) {
        self.sandbox.write("r/round.tf", "variable \"round\" { default = 2 }");
    }

    fn variable_flags(&self, dashes: &str) -> Vec<String> {
        let values = self.flags.iter().map(|flag| format!("{dashes}var={flag}"));
        values.chain([format!("{dashes}var-file=mine.tfvars")]).collect()
    }

    /// What the command prints, and all that is in the folder `out` afterwards.
    fn output_of(&self, arguments: &str, more: &[String], code: i32) -> String {
        let mut command = self.sandbox.command(arguments.split(' '));
        command.args(more).current_dir(self.sandbox.path("r")).envs(self.environment.clone());
        command
            .env("TFPROBE_LOG", "debug")
            .env("GITHUB_STEP_SUMMARY", self.sandbox.write("out/summary.md", ""));
        let printed = Ended::of(&mut command).exits(code).text();
        let files = snapshot(&self.sandbox.path("out")).into_iter();
        files.fold(printed, |all, (_, bytes)| all + &String::from_utf8_lossy(&bytes))
    }

    fn engine(&self, arguments: &str, more: &[String]) -> String {
        let mut command = self.sandbox.start(program("tofu", "1.11.5"));
        command.args(arguments.split(' ')).args(more).current_dir(self.sandbox.path("r"));
        Ended::of(command.envs(self.environment.clone()).env("CHECKPOINT_DISABLE", "1"))
            .exits(0)
            .stdout
    }
}

#[track_caller]
fn assert_shows_only_the_printed(output: &str, origins: &[&str]) {
    for origin in ORIGINS {
        for (sink, _) in SINKS {
            if let Some(at) = output.find(&canary(origin, sink)) {
                let around = output.floor_char_boundary(at.saturating_sub(200))
                    ..output.ceil_char_boundary(at + 80);
                panic!("{origin} to {sink}: {}", &output[around]);
            }
        }
    }
    for origin in origins {
        assert!(
            output.contains(&canary(origin, PRINTED.0)),
            "{origin} is hidden although the plan prints it"
        );
    }
}

#[test]
fn upgrade_and_the_commands_that_read_its_results_show_only_what_the_plan_prints() {
    let planted = Planted::new();
    planted.edit();
    let mut output =
        planted.output_of("upgrade --from HEAD . --out ../out", &planted.variable_flags("--"), 1);
    output += &planted.output_of("report ../out --out ../out/again", &[], 1);
    output += &planted.output_of("diff ../out ../out/again", &[], 0);
    assert_shows_only_the_printed(&output, &ORIGINS);
}

#[test]
fn impact_and_its_scenarios_and_evidence_show_only_what_a_plan_prints() {
    let planted = Planted::new();
    let mut more = planted.variable_flags("--");
    more.push(format!("--set=flag_digest={}x", canary("flag", "digest")));
    for name in [
        "round",
        "flag_digest",
        "environment_setting",
        "untracked_encoded",
        "ignored_argument",
        "override_unused",
    ] {
        more.push(format!("--only=var.{name}"));
    }
    let mut output = planted.output_of("impact --out ../out", &more, 0);
    output += &planted.output_of("impact show --results ../out --out ../out/probes", &[], 0);
    planted.sandbox.write("out/README.md", "<!-- tfprobe:impact -->\n<!-- tfprobe:end -->\n");
    output += &planted.output_of("evidence ../out/README.md --results ../out", &[], 0);
    assert_shows_only_the_printed(&output, &ORIGINS);
}

#[test]
fn a_scenario_shows_only_what_its_plans_print() {
    let planted = Planted::new();
    let scenario = "question = \"q\"\nsimulate = true\n\
        step \"one\" { variables = provider::terraform::decode_tfvars(file(\"mine.tfvars\")) }\n\
        step \"two\" {\n variables = { round = 2 }\n expect { destroys_only = [] }\n}";
    planted.sandbox.write("r/it.probe.hcl", scenario);
    let output = planted.output_of("run . --out ../out", &[], 1);
    assert_shows_only_the_printed(&output, &["untracked", "ignored", "override", "file"]);
}

/// The plan also holds what the data sources were asked before, and base64 of what has left it.
#[test]
fn why_shows_only_what_the_plan_prints_even_of_a_value_that_is_gone() {
    let planted = Planted::new();
    let mirror = mirror_with(&planted.sandbox, &[("archive", "2.8.0"), ("tls", "4.3.0")]);
    planted.engine(&format!("init -plugin-dir={}", mirror.display()), &[]);
    planted.engine("apply -auto-approve", &planted.variable_flags("-"));
    planted.edit();
    for (flags, origins) in [(planted.variable_flags("-"), &ORIGINS[..]), (Vec::new(), &["flag"])] {
        let printed = planted.engine("plan -no-color -out=../plan.tfplan", &flags);
        assert_shows_only_the_printed(&printed, origins);
        planted.sandbox.write("plan.json", planted.engine("show -json ../plan.tfplan", &[]));
        for form in ["", " --json", " --markdown --base HEAD", " --full --base HEAD"] {
            for plan in ["../plan.tfplan", "../plan.json"] {
                let output = planted.output_of(&format!("why {plan}{form}"), &[], 0);
                assert_shows_only_the_printed(
                    &output,
                    if form == " --json" { origins } else { &[] },
                );
            }
        }
    }
}

#[test]
fn no_credential_of_a_provider_a_backend_or_an_encryption_is_shown_even_from_tracked_source() {
    let sandbox = Sandbox::new();
    let main = r#"
        variable "phrase" { default = "Kanari-passphrase-of-state" }
        locals { backend = "Kanari-backend" }
        terraform {
          backend "http" { password = local.backend }
          encryption {
            key_provider "pbkdf2" "k" { passphrase = var.phrase }
          }
        }
        provider "aws" {
          region     = "eu-west-1"
          access_key = "Kanari-access"
          secret_key = "Kanari-secret"
          http_proxy = "http://u:Kanari-proxy@proxy.invalid"
        }
        resource "aws_sqs_queue" "q" { name = "q" }"#;
    sandbox.write("r/main.tf", requires("aws", "6.46.0") + main);
    commit(&sandbox, "r", ".");
    let upgrade = sandbox.tfprobe("upgrade --from HEAD r --out out/upgrade").exits(0);
    let said =
        upgrade.says("simulating, because the provider hashicorp/aws could reach a service").text();
    let said =
        said + &sandbox.tfprobe("impact r --only var.phrase --out out/impact").exits(0).text();
    let files = snapshot(&sandbox.path("out")).into_iter();
    let all = files.fold(said, |all, (_, bytes)| all + &String::from_utf8_lossy(&bytes));
    assert!(all.contains("eu-west-1") && !all.contains("Kanari"));
}

#[test]
fn an_error_quotes_no_variable_file_and_no_value_of_a_scenario() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "r/main.tf",
        "variable \"pw\" {}\nresource \"terraform_data\" \"db\" { input = var.pw }",
    );
    commit(&sandbox, "r", ".");
    for (name, text) in [("a.tfvars", "pw = Kanari1"), ("a.tfvars.json", "{\"pw\": Kanari1}")] {
        sandbox.write(name, text);
        for command in ["impact r", "upgrade --from HEAD r"] {
            let ended = sandbox.tfprobe(&format!("{command} --var-file {name}")).exits(2);
            ended.says("line 1").does_not_say("Kanari");
        }
    }
    sandbox.tfprobe("impact r --var Kanari1").exits(2).says("NAME=VALUE").does_not_say("Kanari");
    // The engine reads this one itself.
    let automatic = sandbox.write("r/terraform.tfvars.json", "{\"pw\": Kanari1}");
    sandbox.tfprobe("impact r").exits(2).says("terraform.tfvars.json:1").does_not_say("Kanari");
    std::fs::remove_file(automatic).unwrap();
    for variables in [
        "{ pw = \"Kanari1\" }}",
        "{ pw = Kanari1 }",
        "{ pw = \"a\" Kanari1 }",
        "{\n pw = \"Kanari1\n}",
        "{ pw = \"Kanari1\", pw = \"Kanari2\" }",
        "{ pw = <<E\nKanari1\n",
    ] {
        let scenario = format!("question = \"q\"\nstep \"c\" {{\n  variables = {variables}\n}}\n");
        sandbox.write("r/it.probe.hcl", scenario);
        sandbox.tfprobe("run r").exits(2).says("it.probe.hcl:").does_not_say("Kanari");
    }
}
