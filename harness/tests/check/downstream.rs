//! A change that gets from one root to another through a state.

use crate::repository::{DATABASE, Repository, reader_of};
use crate::support::{Ended, program, requires};

const LOST: &str = "not-safe terraform_data.db";

#[test]
fn the_chain_runs_from_the_edit_in_one_root_to_the_victim_in_another() {
    let network = "resource \"terraform_data\" \"net\" { input = \"a\" }\noutput \"net\" { value = terraform_data.net.output }\noutput \"fixed\" { value = 1 }";
    let repository = Repository::of(&[
        ("network/main.tf", network),
        ("database/main.tf", &reader_of("network", "net", "db")),
        ("app/main.tf", &reader_of("database", "id", "app")),
        ("other/main.tf", &reader_of("network", "fixed", "kept")),
    ]);
    repository.edit("network/main.tf", "\"a\"", "\"b\"");
    let ended = repository.finds(
        1,
        &[("network", "safe"), ("database", LOST), ("app", "not-safe terraform_data.app")],
    );
    let mut rest = ended.stdout.as_str();
    for step in [
        "NOT SAFE  app",
        "network/main.tf:1 was edited",
        "network: output.net",
        "database: terraform_data.db",
        "→ terraform_data.app",
    ] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("{step}: {}", ended.stdout)).1;
    }
    repository.edit("network/main.tf", "output \"fixed\" { value = 1 }", "");
    repository
        .finds(1, &[("network", "safe"), ("other", "not-safe")])
        .says("because the output fixed is gone");
    repository.edit("network/main.tf", "input = \"a\"", "nonsense = 1");
    let unknown = [
        ("network", "could-not-run"),
        ("database", "unsure"),
        ("other", "unsure"),
        ("app", "unsure"),
    ];
    repository.finds(2, &unknown);
}

fn backend(kind: &str, settings: &str) -> String {
    format!("terraform {{\n {kind} {{\n {settings}\n }}\n}}\n{DATABASE}")
}

fn reader(type_name: &str, arguments: &str) -> String {
    let result = if type_name == "tfe_outputs" { "nonsensitive_values" } else { "outputs" };
    format!(
        "variable \"env\" {{ default = \"prod\" }}\nvariable \"open\" {{}}\ndata \"{type_name}\" \"up\" {{\n{arguments}\n}}\nresource \"terraform_data\" \"db\" {{ triggers_replace = data.{type_name}.up.{result}.id }}"
    )
}

#[test]
fn a_reader_is_matched_in_each_kind_of_backend_and_in_its_workspace() {
    let state = |arguments: &str| reader("terraform_remote_state", arguments);
    let files = [
        ("s3/main.tf", backend("backend \"s3\"", "bucket = \"b\"\nkey = \"net\"")),
        (
            "s3-reader/main.tf",
            state(
                "backend = \"s3\"\nworkspace = var.env\nconfig = { bucket = \"b\", key = \"net\" }",
            ),
        ),
        (
            "elsewhere/main.tf",
            state("backend = \"s3\"\nconfig = { bucket = \"theirs\", key = \"net\" }"),
        ),
        ("gcs/main.tf", backend("backend \"gcs\"", "bucket = \"b\"\nprefix = \"prod/net\"")),
        (
            "gcs-reader/main.tf",
            "module \"m\" {\n source = \"../modules/m\"\n open = \"prod\"\n}".to_owned(),
        ),
        (
            "modules/m/main.tf",
            state("backend = \"gcs\"\nconfig = { bucket = \"b\", prefix = \"${var.open}/net\" }"),
        ),
        ("azure/main.tf", backend("backend \"azurerm\"", "key = \"net\"")),
        (
            "azure-reader/main.tf",
            state(
                "backend = \"azurerm\"\nconfig = { storage_account_name = var.open, container_name = \"c\", key = \"net\" }",
            ),
        ),
        (
            "hcp/main.tf",
            backend("cloud", "organization = \"o\"\nworkspaces { name = \"net-prod\" }"),
        ),
        (
            "hcp-reader/main.tf",
            reader("tfe_outputs", "organization = \"o\"\nworkspace = \"net-${var.env}\""),
        ),
    ];
    let repository = Repository::of(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    ["s3", "gcs", "azure", "hcp"]
        .iter()
        .for_each(|root| repository.edit(&format!("{root}/main.tf"), "north", "south"));
    let mut expected = [
        "s3",
        "s3 (workspace prod)",
        "s3-reader",
        "gcs",
        "azure",
        "azure-reader",
        "hcp",
        "hcp-reader",
    ]
    .map(|root| (root, LOST))
    .to_vec();
    expected.push(("gcs-reader", "not-safe module.m.terraform_data.db"));
    repository
        .finds(1, &expected)
        .says("Not matched to a root here: data.terraform_remote_state.up in elsewhere");
}

#[test]
fn an_unmatched_reader_is_unsure_only_of_an_output_that_it_might_read() {
    let upstream = backend("backend \"s3\"", "bucket = \"b\"\nkey = \"prod/net\"")
        .replace("terraform_data.db.id }", "1 }\noutput \"other\" { value = 2 }");
    let open = reader(
        "terraform_remote_state",
        "backend = \"s3\"\nconfig = { bucket = \"b\", key = \"${var.open}/net\" }",
    );
    let repository = Repository::of(&[("up/main.tf", &upstream), ("down/main.tf", &open)]);
    repository.edit("up/main.tf", "value = 2", "value = 3");
    repository.finds(0, &[("up", "safe")]).says("Not matched");
    repository.edit("up/main.tf", "value = 1", "value = 3");
    repository.finds(3, &[("up", "safe"), ("down", "unsure")]).says("whose output id changes");
    repository.edit("up/main.tf", "value = 1", "value = 3");
    repository.write("tfprobe.hcl", "root \"down\" { variables = { open = \"prod\" } }");
    repository.finds(1, &[("up", "safe"), ("down", LOST)]);
}

#[test]
fn roots_that_read_each_other_are_tried_in_the_direction_of_the_change() {
    let first = format!("{}output \"name\" {{ value = \"a\" }}", reader_of("second", "id", "kept"));
    let repository = Repository::of(&[
        ("first/main.tf", &first),
        ("second/main.tf", &reader_of("first", "name", "db")),
    ]);
    repository.edit("first/main.tf", "\"a\"", "\"b\"");
    repository.finds(1, &[("first", "unsure"), ("second", LOST)]);
}

#[test]
fn a_root_that_only_the_old_side_reads_gives_its_outputs_too() {
    let repository = Repository::of(&[
        ("a/main.tf", DATABASE),
        ("b/main.tf", DATABASE),
        ("down/main.tf", &reader_of("a", "id", "db")),
    ]);
    repository.edit("down/main.tf", "../a/", "../b/");
    repository.finds(1, &[("down", LOST)]);
}

#[test]
fn a_secret_of_one_root_stays_one_in_the_next() {
    let upstream = "resource \"terraform_data\" \"a\" {}\noutput \"key\" {\n value = \"canary-one-7f3a\"\n sensitive = true\n}";
    let repository = Repository::of(&[
        ("up/main.tf", upstream),
        ("down/main.tf", &reader_of("up", "key", "db")),
    ]);
    repository.edit("up/main.tf", "one", "two");
    repository.finds(1, &[("up", "safe"), ("down", LOST)]).does_not_say("canary");
    for report in ["json", "md", "sarif", "html"] {
        assert!(
            !repository
                .sandbox
                .read(&format!("r/tfprobe-report/check.{report}"))
                .contains("canary")
        );
    }
}

#[test]
fn an_invented_output_decides_only_what_it_surely_would() {
    let start = requires("aws", "6.46.0") + "provider \"aws\" { region = \"eu-west-1\" }\n";
    let network = r#"resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
resource "aws_vpc" "b" { cidr_block = "10.9.0.0/16" }
output "a" { value = aws_vpc.a.id }
output "b" { value = aws_vpc.b.id }"#;
    let subnet = reader_of("network", "a", "x").split("resource").next().unwrap().to_owned()
        + "resource \"aws_subnet\" \"db\" {\n vpc_id = data.terraform_remote_state.up.outputs.a\n cidr_block = \"10.0.1.0/24\"\n}";
    let repository = Repository::of(&[
        ("network/main.tf", &(start.clone() + network)),
        ("db/main.tf", &(start + &subnet)),
    ]);
    repository.edit("network/main.tf", "10.0.0.0/16", "10.0.0.0/17");
    repository.finds(1, &[("network", "not-safe aws_vpc.a"), ("db", "not-safe aws_subnet.db")]);
    repository.edit("db/main.tf", "outputs.a", "outputs.b");
    repository.finds(1, &[("db", "not-safe aws_subnet.db")]);
    repository.edit(
        "db/main.tf",
        "data.terraform_remote_state.up.outputs.a",
        "\"vpc-0123456789abcdef0\"",
    );
    repository.finds(3, &[("db", "unsure")]);
}

#[test]
fn why_does_not_pass_a_plan_that_has_read_what_another_changes() {
    let upstream = "output \"net\" { value = \"a\" }\noutput \"fixed\" { value = 1 }";
    let repository = Repository::of(&[
        ("up/main.tf", upstream),
        ("down/main.tf", &reader_of("up", "net", "db")),
        ("other/main.tf", &reader_of("up", "fixed", "db")),
    ]);
    let in_each = |words: &str| {
        for root in ["up", "down", "other"] {
            let mut engine = repository.sandbox.start(program("tofu", "1.11.5"));
            Ended::of(engine.arg(format!("-chdir=r/{root}")).args(words.split(' '))).exits(0);
        }
    };
    in_each("apply -auto-approve");
    repository.edit("up/main.tf", "\"a\"", "\"b\"");
    in_each("plan -out=tfplan");
    let said = "data.terraform_remote_state.up has the old value of the output net, which up/tfplan changes";
    repository.tfprobe("why up/tfplan down/tfplan --fail-on replace").exits(3).says(said);
    repository.tfprobe("why up/tfplan down/tfplan").exits(0).says(said);
    repository
        .tfprobe("why up/tfplan other/tfplan --fail-on replace")
        .exits(0)
        .does_not_say("old value");
}
