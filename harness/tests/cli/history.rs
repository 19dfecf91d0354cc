//! Steps that change the commit or the engine.

use crate::support::{Sandbox, commit, snapshot};

#[test]
fn git_ref_takes_the_configuration_and_its_modules_as_they_were() {
    let scenario = r#"
        step "old" {
          git_ref = "v1"
          expect { state = { "module.m.stub_resource.a.force_value" = "old" } }
        }
        step "still old" {
          expect { others = "no-op" }
        }
        step "working tree" {
          config = "."
          expect { others = "replace" }
        }"#;
    let sandbox = Sandbox::with("module \"m\" { source = \"../m\" }", scenario);
    let module = |value| {
        sandbox.write(
            "m/main.tf",
            format!("resource \"stub_resource\" \"a\" {{ force_value = \"{value}\" }}"),
        )
    };
    sandbox.tfprobe("run s").exits(2).says("cannot find the git repository");
    module("old");
    commit(&sandbox, "", "s m");
    sandbox.tfprobe("run s").exits(2).says("no commit `v1`").says("it.probe.hcl:4:");
    duct::cmd!("git", "update-ref", "refs/tags/v1", "HEAD").dir(sandbox.path("")).run().unwrap();
    module("new");
    let before = snapshot(&sandbox.path(".git"));
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(snapshot(&sandbox.path(".git")), before);
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn git_ref_follows_an_absolute_link_into_its_own_commit_and_names_a_missing_submodule() {
    let scenario = "step \"a\" {\ngit_ref = \"HEAD\"\nexpect { outputs = { text = \"old\" } }\n}";
    let sandbox = Sandbox::with("output \"text\" { value = file(\"link\") }", scenario);
    std::os::unix::fs::symlink(sandbox.write("data", "old"), sandbox.path("s/link")).unwrap();
    let submodule = format!("git update-index --add --cacheinfo 160000,{},vendor", "1".repeat(40));
    commit(&sandbox, "", &format!("s data && {submodule}"));
    sandbox.write("data", "new");
    sandbox.tfprobe("run s").exits(0).says("warning: HEAD lacks the submodule vendor");
}

#[test]
fn a_step_can_switch_the_engine_and_keep_the_state() {
    let scenario = r#"
        step "create" { exec = ["test", "!", "-s", "terraform.tfstate"] }
        step "switch" {
          engine = "tofu@1.11.5"
          exec = ["grep", "-q", "1.5.7", "terraform.tfstate"]
          taint = ["stub_resource.db"]
          expect {
            engines = { tofu = "*" }
            actions = { "stub_resource.wait" = "no-op", "stub_resource.db" = "replace" }
          }
        }
        step "stay" { exec = ["grep", "-q", "1.11.5", "terraform.tfstate"] }"#;
    let sandbox = Sandbox::with(crate::support::TWO_RESOURCES, scenario);
    sandbox.tfprobe("run s --engine terraform@1.5.7").exits(0);
    let step = &sandbox.results()["cases"][0]["steps"][1];
    assert_eq!([&step["engine"]["name"], &step["judgements"][0]["outcome"]], ["tofu", "held"]);
}
