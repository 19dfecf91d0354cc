//! A pass is earned: nothing passes on what was not tried.

use std::collections::BTreeMap;

use crate::support::{Sandbox, commit, requires};

/// Each is a module's name, its source, an edit, and the outcome that is right for it.
const AWS_EDITS: [(&str, &str, [&str; 2], &str); 15] = [
    (
        "tag_in_a_loop",
        r#"data "aws_availability_zones" "all" {}
        locals {
          subnets = { for index, zone in data.aws_availability_zones.all.names : zone => { index = index, tags = { a = 1 } } }
        }
        resource "aws_subnet" "it" {
          for_each   = local.subnets
          vpc_id     = "vpc-1"
          cidr_block = cidrsubnet("10.0.0.0/16", 8, each.value.index)
          tags       = each.value.tags
        }"#,
        ["a = 1", "a = 1, b = 2"],
        "held",
    ),
    (
        "fewer_zones",
        r#"data "aws_availability_zones" "all" {}
        resource "terraform_data" "it" { count = length(slice(data.aws_availability_zones.all.names, 0, 3)) }"#,
        ["0, 3", "0, 2"],
        "broken",
    ),
    (
        "optional_key",
        r#"resource "aws_sqs_queue" "it" {}
        resource "terraform_data" "it" { triggers_replace = aws_sqs_queue.it.arn }"#,
        ["aws_sqs_queue.it.arn", "coalesce(null, aws_sqs_queue.it.arn)"],
        "held",
    ),
    (
        "other_zone",
        r#"data "aws_subnet" "old" { id = "subnet-0123456789abcdef0" }
        data "aws_subnet" "new" { id = "subnet-0fedcba9876543210" }
        resource "aws_ebs_volume" "it" {
          size              = 100
          availability_zone = data.aws_subnet.old.availability_zone
        }"#,
        ["subnet.old.", "subnet.new."],
        "unsure",
    ),
    (
        "new_tag",
        r#"data "aws_subnet" "it" { id = "subnet-0123456789abcdef0" }
        resource "aws_ebs_volume" "it" {
          size              = 100
          availability_zone = data.aws_subnet.it.availability_zone
          tags              = { a = 1 }
        }"#,
        ["a = 1", "a = 1, zone = data.aws_subnet.it.availability_zone"],
        "held",
    ),
    (
        "capped_count",
        r#"data "aws_availability_zones" "all" {}
        locals { zones = data.aws_availability_zones.all.names }
        resource "terraform_data" "it" { count = length(local.zones) }"#,
        ["length(local.zones)", "min(3, length(local.zones))"],
        "unsure",
    ),
    (
        "encoded_lookup",
        r#"resource "aws_vpc" "it" { cidr_block = "10.0.0.0/16" }
        data "aws_vpc" "it" { id = aws_vpc.it.id }
        resource "terraform_data" "it" { triggers_replace = base64encode("NET=${data.aws_vpc.it.cidr_block}") }"#,
        ["{data.aws_vpc", "{aws_vpc"],
        "held",
    ),
    (
        "mocked_keys",
        r#"resource "aws_kms_key" "old" {}
        resource "aws_kms_key" "new" {}
        resource "aws_efs_file_system" "it" {
          encrypted  = true
          kms_key_id = aws_kms_key.old.arn
        }"#,
        ["key.old.", "key.new."],
        "unsure",
    ),
    (
        "computed_version",
        r#"resource "aws_elasticache_replication_group" "it" {
          replication_group_id       = "cache"
          description                = "cache"
          node_type                  = "cache.t3.micro"
          engine_version             = "6.2"
          transit_encryption_enabled = false
        }"#,
        ["= false", "= true"],
        "unsure",
    ),
    (
        "written_flag",
        r#"resource "aws_rds_cluster" "it" {
          engine            = "aurora-postgresql"
          storage_encrypted = true
        }
        resource "aws_rds_cluster_instance" "it" {
          cluster_identifier = aws_rds_cluster.it.id
          engine             = "aurora-postgresql"
          instance_class     = "db.r6g.large"
        }"#,
        ["= true", "= false"],
        "broken",
    ),
    (
        "table_key",
        r#"resource "aws_dynamodb_table" "it" {
          name         = "orders"
          billing_mode = "PAY_PER_REQUEST"
          hash_key     = "one"
          attribute {
            name = "one"
            type = "S"
          }
        }"#,
        ["one", "two"],
        "broken",
    ),
    (
        "written_account",
        r#"data "aws_caller_identity" "me" {}
        resource "aws_s3_bucket" "it" { bucket = "logs-123456789012" }"#,
        ["123456789012", "${data.aws_caller_identity.me.account_id}"],
        "unsure",
    ),
    (
        "same_account",
        r#"data "aws_caller_identity" "me" {}
        resource "aws_s3_bucket" "it" { bucket = "data-${data.aws_caller_identity.me.account_id}" }
        resource "aws_s3_bucket_versioning" "it" {
          bucket = aws_s3_bucket.it.id
          versioning_configuration { status = "Enabled" }
        }"#,
        ["bucket.it.id", "bucket.it.bucket"],
        "held",
    ),
    (
        "hidden_update",
        r#"data "aws_subnet" "old" { id = "subnet-0123456789abcdef0" }
        data "aws_subnet" "new" { id = "subnet-0fedcba9876543210" }
        resource "aws_launch_template" "it" { key_name = data.aws_subnet.old.availability_zone }
        resource "terraform_data" "it" { triggers_replace = aws_launch_template.it.latest_version }"#,
        ["subnet.old.", "subnet.new."],
        "unsure",
    ),
    (
        "absent",
        r#"data "aws_subnet" "it" { id = "subnet-0123456789abcdef0" }
        resource "terraform_data" "db" { count = data.aws_subnet.it.map_public_ip_on_launch ? 1 : 0 }"#,
        ["\"db\"", "\"store\""],
        "unsure",
    ),
];

#[cfg(target_os = "linux")]
#[test]
fn an_edit_is_unsure_exactly_where_a_made_up_value_could_decide_it() {
    let sandbox = Sandbox::new();
    let calls = AWS_EDITS
        .map(|(name, ..)| format!("module \"{name}\" {{ source = \"./{name}\" }}\n"))
        .concat();
    sandbox.write(
        "r/main.tf",
        requires("aws", "6.46.0") + "provider \"aws\" { region = \"us-east-1\" }\n" + &calls,
    );
    AWS_EDITS
        .iter()
        .for_each(|(name, source, ..)| drop(sandbox.write(&format!("r/{name}/main.tf"), source)));
    commit(&sandbox, "r", ".");
    for (name, source, [old, new], _) in AWS_EDITS {
        sandbox.write(&format!("r/{name}/main.tf"), source.replace(old, new));
    }
    let arn = "arn:aws:kms:us-east-1:111111111111:key/11111111-2222-3333-4444-555555555555";
    sandbox.write(
        "m.tfmock.hcl",
        format!("mock_resource \"aws_kms_key\" {{\n defaults = {{ arn = {arn:?} }}\n}}"),
    );
    let ended = sandbox
        .tfprobe("upgrade --from HEAD r --mock m.tfmock.hcl")
        .exits(1)
        .says("which is mocked here");
    let ended = ended.says("leaves availability_zone as it is (other_zone/main.tf:5)");

    let mut outcomes = BTreeMap::from(AWS_EDITS.map(|(name, ..)| (name, "held")));
    let results = sandbox.results();
    for check in results["cases"][0]["steps"][1]["judgements"][0]["checks"].as_array().unwrap() {
        let module = check["subject"].as_str().unwrap().split('.').nth(1).unwrap();
        outcomes.insert(module, check["outcome"].as_str().unwrap());
    }
    assert_eq!(
        outcomes,
        BTreeMap::from(AWS_EDITS.map(|(name, .., outcome)| (name, outcome))),
        "{}",
        ended.stdout
    );
}

/// A repository `r` with these files at HEAD.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("r/{name}"), text)));
    commit(&sandbox, "r", ".");
    sandbox
}

const ZONE: &str = "variable \"zone\" { default = \"a\" }\nresource \"terraform_data\" \"db\" { triggers_replace = var.zone }\n";

#[test]
fn a_safe_verdict_shows_what_changes_and_counts_the_edits() {
    let main = |version, unused, more| {
        format!(
            "locals {{ unused = {unused} }}\nresource \"stub_resource\" \"db\" {{ value = {version} }}\n{more}"
        )
    };
    let sandbox = repository(&[("main.tf", &main(15, 1, ""))]);
    sandbox.write("r/main.tf", main(16, 2, "resource \"stub_resource\" \"replica\" {}"));
    let ended = sandbox
        .tfprobe("upgrade --from HEAD r")
        .exits(0)
        .says("updated: stub_resource.db  (value)");
    ended.says("created: stub_resource.replica").says("3 edits: 2 tried, 1 inert");
}

#[test]
fn an_edit_that_no_plan_shows_is_unsure() {
    let backend = |key: &str, more: &str| {
        format!("terraform {{\n backend \"s3\" {{\n key = {key}\n{more}\n}}\n}}")
    };
    let old = backend("\"shop\"", "");
    let files = [
        ("main.tf", ZONE),
        ("backend.tf", &old),
        ("live/terragrunt.hcl", ""),
        ("env/prod.tfvars", "zone = 1"),
        ("prod.s3.tfbackend", ""),
    ];
    let sandbox = repository(&files);
    for (name, text, code, said) in [
        ("backend.tf", &*backend("\"billing\"", ""), 3, "since its `key` has changed"),
        ("backend.tf", &backend("  \"shop\"", "use_lockfile = true"), 0, "SAFE"),
        ("live/terragrunt.hcl", "inputs = { zone = 2 }", 3, "Terragrunt may give"),
        ("env/prod.tfvars", "zone = 2", 3, "Give it with --var-file"),
        ("prod.s3.tfbackend", "key = \"billing\"", 3, "name another state"),
    ] {
        let before = sandbox.read(&format!("r/{name}"));
        sandbox.write(&format!("r/{name}"), text);
        sandbox.tfprobe("upgrade --from HEAD r").exits(code).says(said);
        sandbox.write(&format!("r/{name}"), before);
    }
    sandbox.write("r/live.tfvars", "zone = 2");
    sandbox
        .tfprobe("upgrade --from HEAD r --var-file r/live.tfvars")
        .exits(3)
        .says("HEAD does not have it");
    sandbox.write("r/.gitignore", "live.tfvars");
    sandbox
        .tfprobe("upgrade --from HEAD r --var-file r/live.tfvars")
        .exits(0)
        .does_not_say("warning");
}

#[test]
fn a_fetched_module_is_compared_with_the_version_that_was_applied() {
    let module = |workspace| {
        format!(
            "resource \"terraform_data\" \"db\" {{ triggers_replace = terraform.workspace == \"{workspace}\" }}"
        )
    };
    let sandbox = Sandbox::new();
    let main = |version| {
        format!("module \"m\" {{ source = \"git::file://{}\" }}", sandbox.path(version).display())
    };
    for (version, workspace) in [("one", "prod"), ("two", "live")] {
        sandbox.write(&format!("{version}/main.tf"), module(workspace));
        commit(&sandbox, version, ".");
    }
    sandbox.write("r/main.tf", main("one"));
    commit(&sandbox, "r", ".");
    sandbox.write("r/main.tf", main("two"));
    sandbox.tfprobe("upgrade --from HEAD r").exits(3).says("module.m.terraform_data.db  [kept]");
    sandbox.tfprobe("upgrade --from HEAD r --workspace prod").exits(1).says("main.tf:1 was edited");
}

#[test]
fn a_changed_file_that_is_read_by_its_absolute_path_is_unsure() {
    let sandbox = Sandbox::new();
    let zone = sandbox.write("r/zone.txt", "a");
    sandbox.write(
        "r/main.tf",
        format!("resource \"terraform_data\" \"db\" {{ triggers_replace = file({zone:?}) }}"),
    );
    commit(&sandbox, "r", ".");
    sandbox.tfprobe("upgrade --from HEAD r").exits(0);
    sandbox.write("r/zone.txt", "b");
    sandbox.tfprobe("upgrade --from HEAD r").exits(3).says("by its absolute path");
}

#[test]
fn a_folder_whose_path_comes_out_of_a_data_file_does_not_pass_for_empty() {
    let main = r#"resource "terraform_data" "team" { for_each = fileset(jsondecode(file("settings.json")).folder, "*") }"#;
    let sandbox = Sandbox::with(&format!("{ZONE}{main}"), "step \"a\" {}");
    sandbox.write("s/settings.json", r#"{"folder": "../teams"}"#);
    sandbox.write("teams/a.yaml", "");
    for command in ["run s", "impact s"] {
        sandbox.tfprobe(command).exits(2).says("reads ../teams, which the working copy lacks");
    }
}

#[test]
fn evidence_is_stale_once_a_file_at_a_computed_path_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("top/data/zone.txt", "a");
    sandbox.write("top/s/main.tf", r#"resource "terraform_data" "db" { input = file("${dirname(abspath(path.root))}/data/zone.txt") }"#);
    sandbox.write("top/s/it.probe.hcl", "question = \"q\"\nstep \"a\" {\nanswer { state = { \"terraform_data.db.input\" = \"a\" } }\n}");
    sandbox.write("note.md", "It is so. <!-- tfprobe:cite scenario=it answer=yes -->\n");
    sandbox.tfprobe("run top/s").exits(0);
    sandbox.write("top/data/unread.txt", "");
    sandbox.tfprobe("evidence note.md --check").exits(0);
    sandbox.write("top/data/zone.txt", "b");
    sandbox.tfprobe("evidence note.md --check").exits(1).says("top/data/zone.txt changed");
}

#[test]
fn impact_tries_every_part_of_an_input_and_says_what_it_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m/main.tf",
        r#"variable "sizes" {
          type    = map(number)
          default = { api = 1, auth = 1, cache = 1, cron = 1, mail = 1, store = 1 }
        }
        variable "db" {
          type      = object({ size = optional(number, 55), password = optional(string) })
          sensitive = true
          default   = { password = "long-enough" }
        }
        variable "queue" { default = "jobs" }
        variable "unread" { default = "x" }
        resource "terraform_data" "store" { triggers_replace = var.sizes["store"] }
        resource "terraform_data" "db" { triggers_replace = var.db.size }
        resource "terraform_data" "queue" {
          count            = 0
          triggers_replace = var.queue
        }"#,
    );
    let only = "--only var.sizes --only var.db --only var.queue --only var.unread";
    let ended = sandbox.tfprobe(&format!("impact m {only}")).exits(0).says("than --only var.sizes");
    ended.says("2 can destroy, 1 reach only what is switched off, 1 change nothing here");
    assert!(!sandbox.read("tfprobe-report/impact.json").contains("long-enough"));
}

#[test]
fn an_impact_check_compares_like_values_and_passes_no_new_input_unmeasured() {
    let main = |trigger: &str, more: &str| {
        let validation = |condition| {
            format!("validation {{\n condition = {condition}\n error_message = \"No.\"\n}}")
        };
        let tier = validation(r#"contains(["small", "medium", "large"], var.tier)"#);
        let more = more.replace("ONLY", &validation(r#"md5(var.key) == md5("k")"#));
        format!(
            "variable \"tier\" {{\n default = \"small\"\n{tier}\n}}\nresource \"terraform_data\" \"db\" {{ triggers_replace = {trigger} }}\n{more}"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("m/main.tf", main("var.tier == \"large\"", ""));
    sandbox.tfprobe("impact m --out before").exits(0);
    sandbox.write("m/main.tf", main("var.tier", ""));
    sandbox.tfprobe("impact m --check before").exits(1).says("\"medium\" now also destroys");
    sandbox.write(
        "m/main.tf",
        main("var.tier == \"large\"", "variable \"key\" {\n default = \"k\"\nONLY\n}"),
    );
    sandbox.tfprobe("impact m --check before").exits(3).says("var.key is not measured");
}
