//! `--simulate` and `simulate`: what is unsure, and what each report then says. Most of the tests
//! simulate small providers.

use crate::support::{Sandbox, commit, requires};

/// `null_resource.user` names the key by its id, which is invented, or else by a literal.
fn key_and_user(reference: &str, more: &str) -> String {
    format!(
        "{}resource \"null_resource\" \"key\" {{}}\n\
         resource \"null_resource\" \"user\" {{\n  triggers = {{ key = {reference} }}\n}}\n\
         resource \"terraform_data\" \"behind\" {{ triggers_replace = null_resource.user.id }}\n{more}",
        requires("null", "3.3.0")
    )
}

fn literal_in_place_of_an_id(checks: &str) -> Sandbox {
    let more = "variable \"literal\" { default = false }\n\
                resource \"null_resource\" \"sure\" {\n  triggers = { on = var.literal }\n}\n";
    let scenario = format!(
        "simulate = [\"null\"]\nstep \"create\" {{}}\n\
         step \"edit\" {{\ncommand = \"plan\"\nvariables = {{ literal = true }}\n{checks}\n}}"
    );
    Sandbox::with(&key_and_user("var.literal ? \"5d2f\" : null_resource.key.id", more), &scenario)
}

#[test]
fn an_unsure_outcome_satisfies_nothing_and_every_report_says_so() {
    let sandbox = literal_in_place_of_an_id(
        r#"expect { actions = { "null_resource.user" = "replace", "null_resource.sure" = "replace" } }
           claim "behind" { actions = { "terraform_data.behind" = "replace" } }
           claim "key" { actions = { "null_resource.key" = "no-op" } }
           answer { actions = { "null_resource.user" = "no-op" } }"#,
    );
    let ended = sandbox.tfprobe("run s").exits(3).says("Unsure.").says("UNSURE     behind");
    ended.says("confirmed  key").says("replaced unless").says("The apply was simulated");
    let case = &sandbox.results()["cases"][0];
    assert_eq!(case["verdict"], "unsure");
    let unsure = case["steps"][1]["observation"]["unsure"].as_array().unwrap();
    let named =
        Vec::from_iter(unsure.iter().map(|it| (it["address"].as_str(), it["follows"].as_str())));
    let user = Some("null_resource.user");
    assert_eq!(named, [(user, None), (Some("terraform_data.behind"), user)]);
    for report in ["report.md", "report.html", "junit.xml"] {
        let text = sandbox.read(&format!("tfprobe-report/{report}"));
        assert!(
            text.contains("The apply was simulated") && text.contains("replaced unless"),
            "{report}"
        );
    }
    assert!(sandbox.read("tfprobe-report/junit.xml").contains("type=\"unsure\""));
    sandbox.tfprobe("report tfprobe-report --out again").exits(3);
    sandbox.tfprobe("diff again tfprobe-report").exits(3).says("The apply was simulated");

    let cite = |verdict| format!("So. <!-- tfprobe:cite claim=behind verdict={verdict} -->\n");
    let block = "<!-- tfprobe:evidence scenario=it -->\n<!-- tfprobe:end -->\n";
    sandbox.write("doc.md", format!("{block}\n{}", cite("unsure")));
    sandbox.tfprobe("evidence doc.md").exits(0);
    assert!(sandbox.read("doc.md").contains("The apply was simulated"));
    sandbox.write("doc.md", cite("confirmed"));
    sandbox.tfprobe("evidence --check doc.md").exits(1);
}

#[test]
fn a_sure_failure_beside_an_unsure_outcome_fails_and_an_invented_value_is_no_answer() {
    let sandbox = literal_in_place_of_an_id(
        r#"expect { destroys_only = ["terraform_data.behind"] }
           claim "rest" { destroys_only = ["null_resource.sure"] }
           claim "invented" { state = { "null_resource.key.id" = "5d2f" } }
           claim "condition" { condition = length(state["null_resource.key"].id) > 3 }
           claim "configured" { state = { "null_resource.sure.triggers.on" = "false" } }"#,
    );
    let ended = sandbox.tfprobe("run s").exits(1).says("UNSURE     rest");
    ended.says("UNSURE     invented").says("UNSURE     condition").says("confirmed  configured");
}

#[test]
fn drift_and_mocks_reach_a_simulated_object_and_no_provisioner_runs() {
    let sandbox = Sandbox::new();
    let trace = sandbox.path("provisioned");
    let main = format!(
        "resource \"null_resource\" \"a\" {{\n triggers = {{ n = \"1\" }}\n\
         provisioner \"local-exec\" {{ command = \"touch {}\" }}\n}}\n\
         resource \"null_resource\" \"b\" {{}}\nresource \"random_pet\" \"c\" {{}}",
        trace.display()
    );
    sandbox.write("s/inner/main.tf", main);
    sandbox.write("s/main.tf", "module \"m\" { source = \"./inner\" }");
    sandbox.write(
        "s/it.probe.hcl",
        r#"question = "Is it so?"
        simulate = ["null", "random"]
        step "create" {
          expect { state = { "module.m.random_pet.c.id" = "my-pet" } }
        }
        step "drift" {
          command = "plan"
          drift "module.m.null_resource.a" { set = { triggers = { n = "2" } } }
          drift "module.m.null_resource.b" { delete = true }
          expect {
            actions = { "module.m.null_resource.a" = "replace", "module.m.null_resource.b" = "create" }
          }
        }"#,
    );
    let mocks = "mock_resource \"random_pet\" {\n defaults = { id = \"my-pet\" }\n}\n\
                 mock_data \"tls_nothing\" {}";
    sandbox.write("a.tfmock.hcl", mocks);
    let ended = sandbox.tfprobe("run s --mock a.tfmock.hcl").exits(0);
    ended.says("the provisioners of null_resource.a were left out").says("not used: tls_nothing");
    assert!(!trace.exists() && sandbox.leftovers().is_empty());
    assert!(
        sandbox.results()["cases"][0]["rerun"].as_str().unwrap().contains("--mock a.tfmock.hcl")
    );
}

#[test]
fn what_cannot_be_simulated_is_an_error_that_says_why() {
    let key = "resource \"tls_private_key\" \"key\" { algorithm = \"ED25519\" }\n";
    let run = |more: &str, scenario: &str, flags: &str| {
        let sandbox = Sandbox::with(&format!("{key}{more}"), scenario);
        sandbox
            .write("a.tfmock.hcl", "mock_resource \"tls_private_key\" { defaults = { di = 1 } }");
        sandbox.tfprobe(&format!("run s{flags}")).exits(2)
    };
    let (one, two) = ("step \"a\" {}", "step \"a\" {}\nstep \"b\" { command = \"plan\" }");
    run("resource \"terraform_data\" \"t\" { input = timestamp() }", two, " --simulate")
        .says("there is no verdict")
        .says("update terraform_data.t");
    run("", "simulate = [\"tsl\"]\nstep \"a\" { command = \"plan\" }", "")
        .says("no provider `tsl`");
    run("", "simulate = \"tls\"\nstep \"a\" {}", "").says("providers' names");
    let import =
        "simulate = [\"random\"]\nstep \"a\" { import = { \"random_id.a\" = \"p-9hUg\" } }";
    run("resource \"random_id\" \"a\" { byte_length = 4 }", import, "").says("cannot import");
    run("", one, " --mock a.tfmock.hcl").says("add --simulate");
    run("", one, " --simulate --mock a.tfmock.hcl").says("di");
}

#[test]
fn an_error_over_an_invented_value_prints_the_block_to_add() {
    let main = "resource \"null_resource\" \"key\" {}\n\
                output \"o\" { value = timeadd(null_resource.key.id, \"1h\") }";
    let ended =
        Sandbox::with(main, "simulate = [\"null\"]\nstep \"a\" {}").tfprobe("run s").exits(2);
    ended.says("null_resource.id is invented").says("mock_resource \"null_resource\" {");
}

/// The one test that runs a cloud's provider.
#[test]
fn aws_decides_what_an_upgrade_replaces_and_what_only_the_cloud_knows_is_unsure() {
    let main = |tenancy: &str, cidr: &str| {
        let settings = "provider \"aws\" {\n region = \"eu-west-1\"\n profile = \"production\"\n}";
        format!(
            "{}{settings}\nresource \"aws_vpc\" \"main\" {{ cidr_block = \"{cidr}\" }}\n\
             resource \"aws_instance\" \"web\" {{\n ami = \"ami-0123456789abcdef0\"\n\
             instance_type = \"t3.micro\"\n{tenancy}\n}}\n\
             resource \"aws_volume_attachment\" \"data\" {{\n device_name = \"/dev/sdh\"\n\
             volume_id = \"vol-0123456789abcdef0\"\n instance_id = aws_instance.web.id\n}}\n",
            requires("aws", "6.46.0")
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("r/main.tf", main("", "10.0.0.0/16"));
    commit(&sandbox, "r", ".");
    let upgrade = "upgrade --simulate --from HEAD r";
    sandbox.write("r/main.tf", main("tenancy = \"default\"", "10.0.0.0/16"));
    let ended = sandbox.tfprobe(upgrade).exits(3).says("UNSURE").says("tenancy");
    ended.says("0 of 3 objects would be destroyed").says("what becomes of aws_instance.web");

    sandbox.write("r/main.tf", main("tenancy = \"default\"", "10.1.0.0/16"));
    let mut command = sandbox.command(upgrade.split(' '));
    let ended = crate::support::Ended::of(command.env("TFPROBE_SANDBOX", "seccomp")).exits(1);
    ended.says("NOT SAFE").says("1 of 3 objects would be destroyed").says("2 unsure");
}

#[test]
fn a_plan_that_keeps_retrying_its_api_fails_and_says_so() {
    let plan = "/subscriptions/1/resourceGroups/r/providers/Microsoft.Web/serverFarms/p";
    let main = format!(
        "{}provider \"azurerm\" {{\n features {{}}\n}}\n\
         resource \"azurerm_linux_function_app\" \"f\" {{\n name = \"f\"\n resource_group_name = \"r\"\n\
         location = \"northeurope\"\n service_plan_id = \"{plan}\"\n storage_account_name = \"abc\"\n\
         site_config {{}}\n}}",
        requires("azurerm", "4.74.0")
    );
    let step = "step \"a\" {\n command = \"plan\"\n expect { error = \"waits for its API\" }\n}";
    Sandbox::with(&main, step).tfprobe("run s --simulate").exits(0);
}
