//! The files that a run writes.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{
    Ended, HOSTILE, Sandbox, TWO_RESOURCES, baseline, hostile_run, repository, snapshot,
};

#[test]
fn users_text_stays_text_in_markdown_and_xml() {
    let sandbox = hostile_run();
    let markdown = sandbox.read("tfprobe-report/report.md");
    let mut text = String::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(piece) => text += &piece,
            Event::Code(mention) if mention.starts_with('@') => text += &mention,
            Event::End(_) => text.push('\n'),
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Code(_)
            | Event::Start(Tag::Link { .. } | Tag::Emphasis) => panic!("{event:?} in {markdown}"),
            _ => {}
        }
    }
    // As a question in a table and in bold, and twice as a claim.
    assert_eq!(text.lines().filter(|line| *line == HOSTILE).count(), 4, "{text}");

    let xml = sandbox.read("tfprobe-report/junit.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(
        failure.text().unwrap().contains(HOSTILE)
            && failure.parent().unwrap().attribute("name").unwrap().contains(HOSTILE)
    );
    assert_eq!(xml.root_element().attribute("failures"), Some("1"));
}

#[test]
fn secrets_their_copies_credentials_and_temporary_paths_appear_in_no_output() {
    let configuration = r#"
        variable "given" {
          sensitive = true
          default   = <<-E
            SECRET-overridden
          E
        }
        variable "fail" { default = false }
        variable "fixed" {
          sensitive = true
          default   = "SECRET-default"
        }
        resource "random_password" "made" {
          length           = 24
          override_special = "Ж"
          upper            = false
          lower            = false
          numeric          = true
          special          = false
        }
        resource "terraform_data" "copy" { input = [var.given, var.fixed, random_password.made.result, sensitive("SECRET-literal")] }
        resource "stub_resource" "keyed" { for_each = toset([nonsensitive(var.fixed)]) }
        resource "terraform_data" "note" {
          provisioner "local-exec" {
            command     = "printf %s \"$P\" > \"$OUT\""
            environment = { P = random_password.made.result }
          }
        }
        output "copy" { value = [nonsensitive(random_password.made.result), nonsensitive(var.given), abspath(path.root)] }"#;
    let scenario = r#"
        cluster = true
        step "create" {
          variables = { given = "SECRET-\"first\"" }
          expect { planned = { "terraform_data.copy.input[0]" = "SECRET-\"first\"" } }
        }
        step "change" {
          variables = { given = "SECRET-second" }
          expect { outputs = { copy = [] } }
        }
        step "leak" { exec = ["sh", "-c", "grep -E 'token' $KUBECONFIG | tee $OUT.token; echo $HOME $TMPDIR $CLOUD_KEY; exit 1"] }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    let mut command =
        sandbox.command("run s --cluster native --pass-env CLOUD_KEY --pass-env OUT".split(' '));
    command
        .env("CLOUD_KEY", "SECRET-cloud")
        .env("OUT", sandbox.path("made"))
        .env("GITHUB_STEP_SUMMARY", sandbox.path("tfprobe-report/summary.md"));
    let ended = Ended::of(&mut command).exits(1).says("(sensitive)");

    let token = sandbox.read("made.token").split('"').nth(3).unwrap().to_owned();
    let files = snapshot(&sandbox.path("tfprobe-report"));
    assert_eq!(files.len(), 6);
    for (path, bytes) in
        files.into_iter().chain([("the terminal".into(), ended.text().into_bytes())])
    {
        let text = String::from_utf8(bytes).unwrap();
        for secret in ["SECRET-", &sandbox.read("made"), &token, "tfprobe-tmp-"] {
            assert!(
                !text.contains(secret),
                "{secret} in {path:?}: {:?}",
                text.lines().find(|line| line.contains(secret))
            );
        }
    }
    assert!(sandbox.read("tfprobe-report/summary.md").contains("## Answers"));
}

#[test]
fn engines_that_agree_share_a_column_and_one_that_differs_stands_out() {
    let configuration = r#"
        variable "keys" { default = ["a"] }
        resource "terraform_data" "site" {
          for_each = toset(var.keys)
          input    = each.key
        }
        resource "terraform_data" "rack" { triggers_replace = try(terraform_data.site[one(["a"])].input, "") }"#;
    let scenario = r#"
        step "create" {}
        step "add a key" {
          variables = { keys = ["a", "b"] }
          answer { actions = { "terraform_data.rack" = "replace" } }
        }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox
        .tfprobe("run s --engine tofu --engine terraform --engine terraform@1.5.7")
        .exits(0)
        .says("≠ terraform_data.rack");
    let markdown = sandbox.read("tfprobe-report/report.md");
    assert!(
        markdown.contains("It depends: yes for terraform 1.5.7; otherwise no. **Engines differ.**"),
        "{markdown}"
    );
    assert!(markdown.contains("|  | tofu 1.11.5, terraform 1.15.5 | terraform 1.5.7 |\n|---|---|---|\n| ≠ **terraform_data.rack** | no-op | **replace** |"), "{markdown}");
}

#[test]
fn results_fit_the_published_schema_and_a_newer_format_is_refused() {
    let sandbox = hostile_run();
    let schema = sandbox.tfprobe("schema").exits(0).stdout;
    let published = std::fs::read_to_string(repository().join("docs/results.schema.json")).unwrap();
    assert!(schema == published, "run `tfprobe schema > docs/results.schema.json`");
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:results", serde_json::from_str(&schema).unwrap()).unwrap();
    let index = compiler.compile("urn:results", &mut schemas).unwrap();
    let mut results = sandbox.results();
    schemas.validate(&results, index).unwrap();
    schemas
        .validate(&serde_json::from_slice(&std::fs::read(baseline()).unwrap()).unwrap(), index)
        .unwrap();

    results["cases"][0]["verdict"] = "fine".into();
    assert!(schemas.validate(&results, index).is_err());
    results["format"] = 2.into();
    sandbox.write("newer.json", results.to_string());
    sandbox.tfprobe("report newer.json").exits(2).says("has format 2").says("upgrade");
    sandbox.tfprobe("report s/main.tf").exits(2).says("is not a tfprobe results file");
}

#[test]
fn shards_are_even_and_merge_into_the_whole_run() {
    let sandbox = Sandbox::with(
        TWO_RESOURCES,
        "matrix { n = [3, 2, 1] }\nstep \"a\" {\ncommand = \"plan\"\nanswer { others = \"create\" }\n}",
    );
    sandbox.tfprobe("run s --out whole").exits(0);
    sandbox
        .tfprobe("run s --shard 1/2 --out one")
        .exits(0)
        .says("2 pass")
        .says("only 2 of 3 matrix combinations");
    sandbox.tfprobe("run s --shard 2/2 --out two").exits(0).says("1 pass");
    sandbox.tfprobe("report two/results.json one --out merged").exits(0).says("3 pass");
    assert_eq!(sandbox.read("merged/report.md"), sandbox.read("whole/report.md"));
    sandbox.tfprobe("report whole --out again").exits(0);
    for file in ["results.json", "report.md", "report.html", "junit.xml"] {
        assert!(
            sandbox.read(&format!("again/{file}")) == sandbox.read(&format!("whole/{file}")),
            "{file}"
        );
    }

    sandbox.tfprobe("report one").exits(2).says("shard 2/2 of the run in one is missing");
    sandbox.tfprobe("run s --shard 2/2 --engine terraform@1.5.7 --out other").exits(0);
    sandbox.tfprobe("report one other").exits(2).says("is missing");
    sandbox.write("s/more.tf", "locals {}");
    sandbox.tfprobe("run s --shard 2/2 --out two").exits(0);
    sandbox.tfprobe("report one two").exits(2).says("another version of the scenario");
    sandbox.tfprobe("run s --shard 0/2").exits(2).says("from 1 to N");
}

#[test]
fn an_answer_that_depends_on_two_keys_is_a_table_without_the_key_that_does_not_matter() {
    let scenario = "matrix {\n a = [1, 2]\n b = [\"x\", \"y\"]\n c = [1, 2]\n}\n\
                    step \"s\" {\n command = \"plan\"\n answer {\n\
                    condition = length(planned) > 0 && (matrix.a == 1) == (matrix.b == \"x\")\n}\n}";
    let ended = Sandbox::with(crate::support::TWO_RESOURCES, scenario).tfprobe("run s").exits(0);
    ended.says("  It depends:\n         b=x  b=y\n    a=1  yes  no\n    a=2  no   yes\n");
}
