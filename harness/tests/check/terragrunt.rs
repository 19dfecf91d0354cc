//! Terragrunt's units, in `check` and in the commands that take one.

use crate::repository::{DATABASE, Repository, reader_of, terragrunt};
use crate::support::{Ended, program};

const LOST: &str = "not-safe terraform_data.db";
const ROOT: &str = r#"locals { common = yamldecode(file(find_in_parent_folders("common.yaml"))) }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
generate "extra" {
  path      = "extra.tf"
  if_exists = "overwrite"
  contents  = "resource \"terraform_data\" \"generated\" { triggers_replace = \"${local.common.tier}\" }"
}
"#;

fn unit(rest: &str) -> String {
    format!(
        "include \"root\" {{ path = find_in_parent_folders(\"root.hcl\") }}\nterraform {{ source = \"../../modules//db\" }}\n{rest}\n"
    )
}

fn dependent(path: &str) -> String {
    unit(&format!(
        "dependency \"net\" {{\n config_path = \"{path}\"\n mock_outputs = {{ id = \"mock\" }}\n}}\ninputs = {{ zone = dependency.net.outputs.id }}"
    ))
}

fn live(further: &[(&str, &str)]) -> Repository {
    let (net, app) = (unit("inputs = { zone = \"east\" }"), dependent("../net"));
    let files = [
        (".gitignore", ".terragrunt-cache\n*.tfstate*\n"),
        ("modules/db/main.tf", DATABASE),
        ("live/root.hcl", ROOT),
        ("live/common.yaml", "tier: gold"),
        ("live/net/terragrunt.hcl", &net),
        ("live/app/terragrunt.hcl", &app),
    ];
    Repository::of(&[&files, further].concat())
}

#[test]
fn a_unit_is_reached_through_its_source_its_includes_and_its_dependencies() {
    let repository = live(&[
        ("live/far/terragrunt.hcl", &dependent("${get_terragrunt_dir()}/../app")),
        ("live/plain/main.tf", &reader_of("net", "id", "db")),
    ]);
    repository.edit("live/net/terragrunt.hcl", "east", "west");
    let all = ["live/net", "live/app", "live/far", "live/plain"].map(|root| (root, LOST));
    repository
        .finds(1, &all)
        .says("live/net/terragrunt.hcl:3 was edited")
        .says("live/app: output.id");
    repository.write("live/common.yaml", "tier: silver");
    repository.finds(
        1,
        &["live/net", "live/app", "live/far"]
            .map(|root| (root, "not-safe terraform_data.generated")),
    );
    repository.edit("modules/db/main.tf", "north", "south");
    repository.finds(0, &["live/net", "live/app", "live/far"].map(|root| (root, "safe")));
    repository.write("live/common.yaml", "tier: gold # and a comment");
    repository.finds(0, &[]);
    repository.edit("modules/db/main.tf", "output \"id\"", "output \"name\"");
    repository.tfprobe("check --only live/app").exits(1).says("because the output id is gone");
}

#[test]
fn a_comment_in_latin_1_does_not_hide_what_a_unit_reads() {
    let latin_1 = [b"# R\xe9seau\n", unit("inputs = { zone = \"east\" }").as_bytes()].concat();
    let repository = live(&[]);
    repository.sandbox.write("r/live/net/terragrunt.hcl", latin_1);
    repository.git("commit -qam comment");
    repository.write("live/common.yaml", "tier: silver");
    repository.finds(
        1,
        &["live/net", "live/app"].map(|root| (root, "not-safe terraform_data.generated")),
    );
}

#[test]
fn a_source_may_move_or_be_fetched() {
    let repository =
        live(&[("modules/deep/db/main.tf", &DATABASE.replace("= var.zone", "= [var.zone]"))]);
    repository.git("tag v1");
    repository.edit("live/app/terragrunt.hcl", "modules//db", "modules/deep/db");
    repository.finds(1, &[("live/app", LOST)]);
    repository.edit(
        "live/app/terragrunt.hcl",
        "../../modules//db",
        "git::../..//modules/db?ref=v1",
    );
    repository.finds(0, &[("live/app", "safe")]);
    repository.edit("live/net/terragrunt.hcl", "\"east\"", "local.misspelt");
    repository.finds(2, &[("live/net", "could-not-run"), ("live/app", "unsure")]);
    repository.edit("live/app/terragrunt.hcl", "\"../net\"", "\"../missing\"");
    repository.finds(2, &[("live/app", "could-not-run")]);
}

#[test]
fn terragrunt_reaches_neither_the_users_files_nor_their_environment() {
    let repository = live(&[]);
    let outside = repository.sandbox.path("written");
    let account = "jsondecode(run_cmd(\"aws\", \"sts\", \"get-caller-identity\", \"--profile\", \"prod\")).Account";
    let program =
        format!("run_cmd(\"sh\", \"-c\", \"touch {} 2>/dev/null; echo east\")", outside.display());
    repository.edit(
        "live/net/terragrunt.hcl",
        "\"east\"",
        &format!(
            "\"${{{program}}}${{get_env(\"CANARY\", \"\")}}\", account = [get_aws_account_id(), {account}]"
        ),
    );
    Ended::of(repository.command("check").env("CANARY", "x")).exits(0);
    assert!(!outside.exists() && !repository.sandbox.path("r/live/net/.terragrunt-cache").exists());
    Ended::of(repository.command("check --pass-env CANARY").env("CANARY", "x")).exits(1);
}

#[test]
fn upgrade_impact_and_why_take_a_unit() {
    let repository = live(&[]);
    let run = |words: &str| {
        let mut command = repository.sandbox.start(terragrunt());
        command
            .env("TG_TF_PATH", program("tofu", "1.11.5"))
            .env("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true");
        Ended::of(
            command.current_dir(repository.sandbox.path("r/live/net")).args(words.split(' ')),
        )
        .exits(0);
    };
    run("apply -auto-approve");
    repository
        .tfprobe("impact live/app")
        .exits(0)
        .says("var.zone")
        .says("replaces terraform_data.db");
    repository.edit("live/net/terragrunt.hcl", "east", "west");
    repository
        .tfprobe("upgrade --from HEAD live/app")
        .exits(1)
        .says("live/net/terragrunt.hcl:3 was edited");
    repository.tfprobe("upgrade live/net --var zone=fixed").exits(0);
    repository
        .tfprobe("upgrade live/net --state live/net/terraform.tfstate")
        .exits(1)
        .says("terraform_data.db");
    run("plan -out=tfplan");
    repository
        .tfprobe("why live/net/tfplan --base HEAD")
        .exits(0)
        .says("var.zone (main.tf:1) changed")
        .does_not_say("Either");
    repository.edit("modules/db/main.tf", "= var.zone", "= upper(var.zone)");
    run("plan -out=tfplan");
    repository.tfprobe("why live/net/tfplan --base HEAD").exits(0).says("main.tf:2 was edited");
}
