//! `forces`, on real providers. Its examples are planned again by a real engine.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::support::{Sandbox, cache, requires};

fn forces(arguments: &str) -> Json {
    let ended =
        Sandbox::new().tfprobe(&format!("forces {arguments} --json --configurations")).exits(0);
    serde_json::from_str(&ended.stdout).unwrap()
}

/// Each argument as `TYPE.PATH`, with what was found.
fn arguments(found: &Json) -> Vec<(String, &Json)> {
    let types = found["types"].as_object().unwrap().iter();
    let all =
        types.flat_map(|(name, all)| all.as_object().unwrap().iter().map(move |it| (name, it)));
    all.map(|(name, (path, it))| (format!("{name}.{path}"), it)).collect()
}

/// Has an engine create an object for each example and plan its change. Returns how many examples it
/// planned, and those that it refused as invalid.
fn check_with_an_engine(found: &Json) -> (usize, Vec<String>) {
    let mut examples = BTreeMap::new();
    for (number, (name, it)) in arguments(found).into_iter().enumerate() {
        for effect in ["replace", "update"].into_iter().filter(|effect| it.get(effect).is_some()) {
            let address = format!("{}.{effect}{number}", name.split('.').next().unwrap());
            examples.insert(address, (name.clone(), effect, &it[effect]["configurations"]));
        }
    }
    let (sandbox, mut refused) = (Sandbox::new(), Vec::new());
    let provider = found["provider"].as_str().unwrap().trim_start_matches("hashicorp/");
    let features =
        if provider == "azurerm" { "provider \"azurerm\" {\n features {}\n}" } else { "" };
    sandbox.write(
        "it.probe.hcl",
        "question = \"?\"\nsimulate = true\nstep \"create\" {\n config = \"0\"\n claim \"settles\" { converges = true }\n}\n\
         step \"change\" {\n config = \"1\"\n command = \"plan\"\n}",
    );
    loop {
        for side in 0..2 {
            let mut resources = json!({});
            for (address, (.., configurations)) in &examples {
                let (type_name, name) = address.split_once('.').unwrap();
                resources[type_name][name] = configurations[side].clone();
            }
            sandbox.write(
                &format!("{side}/main.tf.json"),
                format!("{:#}", json!({ "resource": resources })),
            );
            sandbox.write(
                &format!("{side}/versions.tf"),
                requires(provider, found["version"].as_str().unwrap()) + features,
            );
        }
        let ended = sandbox.tfprobe("run it.probe.hcl --timeout 30m");
        let steps = sandbox.results()["cases"][0]["steps"].take();
        let Some(changes) = steps[1]["observation"]["changes"].as_array() else {
            let said = (0..2)
                .filter_map(|it| steps[it]["observation"]["diagnostics"].as_array())
                .flatten();
            let errors = said.filter(|it| it["severity"] == "error");
            let before = refused.len();
            refused.extend(errors.filter_map(|it| {
                Some(format!("{}: {}", examples.remove(it["address"].as_str()?)?.0, it["summary"]))
            }));
            assert!(refused.len() > before, "{}", ended.text());
            continue;
        };
        let wrong = changes.iter().filter_map(|it| {
            let (name, effect, _) = &examples[it["address"].as_str().unwrap()];
            let action = it["action"].as_str().unwrap().replace("delete-create", "replace");
            (action != *effect).then(|| format!("{name}: {effect}, but the engine plans {action}"))
        });
        assert_eq!(Vec::from_iter(wrong), [] as [String; 0]);
        return (changes.len(), refused);
    }
}

#[test]
fn aws_tells_replace_from_update_from_depends_and_an_engine_agrees() {
    let found = forces(
        "aws@6.46.0 aws_ebs_volume aws_instance.user_data aws_instance.root_block_device.encrypted \
         aws_instance.instance_type aws_elasticache_cluster.engine_version aws_db_instance.password_wo \
         aws_codepipeline.role_arn aws_elasticache_cluster.node_type aws_kinesis_stream.name \
         aws_route53_resolver_endpoint.direction aws_lb.security_groups",
    );
    let all = BTreeMap::from_iter(arguments(&found));
    for (name, effect) in [
        ("aws_ebs_volume.availability_zone", "replace"),
        ("aws_ebs_volume.size", "update"),
        // Its type needs two `stage` blocks.
        ("aws_codepipeline.role_arn", "update"),
        // Its type needs two different `ip_address` blocks.
        ("aws_route53_resolver_endpoint.direction", "replace"),
        // Its type needs `shard_count`, which only an error about its range tells.
        ("aws_kinesis_stream.name", "replace"),
        // `engine` decides, and conflicts with another of its siblings.
        ("aws_elasticache_cluster.node_type", "depends"),
        // Only a network load balancer is replaced, and only by its first group.
        ("aws_lb.security_groups", "depends"),
        ("aws_instance.root_block_device.encrypted", "replace"),
        ("aws_instance.user_data", "depends"),
        ("aws_elasticache_cluster.engine_version", "depends"),
        // The provider asks its API whether the two types have one architecture.
        ("aws_instance.instance_type", "unmeasured"),
        ("aws_db_instance.password_wo", "unmeasured"),
    ] {
        assert_eq!(all[name]["effect"], effect, "{name}");
    }
    let condition = &all["aws_instance.user_data"]["replace"]["with"];
    assert_eq!(*condition, json!({ "user_data_replace_on_change": true }));
    let (planned, refused) = check_with_an_engine(&found);
    assert!(planned >= 15 && refused.is_empty(), "{planned} {refused:?}");
}

#[test]
fn every_repeat_in_an_enormous_type_is_measured_as_it_is_alone() {
    let path = "aws_lexv2models_intent.initial_response_setting.conditional.default_branch.response.allow_interrupt";
    let whole = forces("aws@6.46.0 aws_lexv2models_intent");
    let all = BTreeMap::from_iter(arguments(&whole));
    let with = |effect: &str| {
        Vec::from_iter(all.iter().filter(|it| it.1["effect"] == effect).map(|it| it.0))
    };
    assert_eq!(
        with("replace"),
        ["bot_id", "locale_id", "region"]
            .map(|it| format!("aws_lexv2models_intent.{it}"))
            .each_ref()
    );
    assert!(all.len() > 2_000 && with("unmeasured").is_empty(), "{:?}", with("unmeasured"));
    let alone = forces(&format!("aws@6.46.0 {path}"));
    assert_eq!(
        (&all[path]["batched"], &arguments(&alone)[0].1["effect"]),
        (&json!(true), &all[path]["effect"])
    );
}

#[test]
fn a_block_that_crashes_the_provider_does_not_cost_the_other_arguments() {
    let found =
        forces("aws@6.46.0 aws_dynamodb_table.global_secondary_index aws_dynamodb_table.name");
    let all = BTreeMap::from_iter(arguments(&found));
    assert!(all.values().any(|it| it["reason"].as_str().is_some_and(|it| it.contains("crashed"))));
    assert_eq!(all["aws_dynamodb_table.name"]["effect"], "replace");
}

#[test]
fn a_block_that_updates_only_while_it_is_empty_depends() {
    let found = forces("azurerm@4.74.0 azurerm_hdinsight_spark_cluster.metastores");
    let all = BTreeMap::from_iter(arguments(&found));
    assert_eq!(all["azurerm_hdinsight_spark_cluster.metastores"]["effect"], "depends");
}

#[test]
fn a_local_build_is_compared_with_a_release() {
    let sandbox = Sandbox::new();
    sandbox.tfprobe("forces null@3.3.0").exits(0).says("replace     triggers");
    sandbox.tfprobe("forces tls@4.3.0 tls_private_key").exits(0).says("algorithm");
    let release = cache().join("providers/registry.terraform.io/hashicorp/tls/4.3.0");
    let mut files = walkdir::WalkDir::new(release).into_iter().map(|it| it.unwrap().into_path());
    let program = files
        .find(|it| it.is_file() && it.to_string_lossy().contains("terraform-provider-"))
        .unwrap();
    sandbox.script("bin/terraform-provider-tls", &format!("exec '{}'", program.display()));
    for own in ["tls@./bin", "tls@4.3.0 --plugin-dir bin"] {
        let ended =
            sandbox.tfprobe(&format!("forces {own} tls_private_key --against 4.3.0")).exits(0);
        ended
            .says("From hashicorp/tls 4.3.0 to")
            .says("the effect changed for 0 of the 3 arguments");
    }
    sandbox
        .tfprobe("forces tls@./bin tls_private_key --base 4.3.0 --fail-on replace")
        .exits(0)
        .says("PASSED");
    sandbox
        .tfprobe("forces tls@./bin tls_private_key --markdown")
        .exits(0)
        .says("| algorithm | Yes |");
}

#[test]
fn a_mistake_in_the_arguments_is_named() {
    let says = |arguments: &str, text| {
        drop(Sandbox::new().tfprobe(&format!("forces {arguments}")).exits(2).says(text))
    };
    says("null@3.3.0 null_resorce", "null_resource");
    says("null@3.3.0 null_resource.trigers", "triggers");
    says("null@three", "neither a release nor a path");
    says("null@3.3.0 --against 3.3.0", "the same build");
}

/// `TFPROBE_FORCES` may name a folder that has each provider's JSON already, as `NAME.json`.
#[test]
#[ignore = "it measures three whole providers; .ci/long runs it"]
fn most_arguments_of_each_cloud_are_measured_and_an_engine_agrees_with_a_sample() {
    const SAMPLE: usize = 110;
    for provider in ["aws@6.46.0", "google@7.33.0", "azurerm@4.74.0"] {
        let stored = std::env::var("TFPROBE_FORCES").ok().map(|folder| {
            std::fs::read_to_string(format!(
                "{folder}/{}.json",
                provider.split('@').next().unwrap()
            ))
            .unwrap()
        });
        let text = stored.unwrap_or_else(|| {
            Sandbox::new().tfprobe(&format!("forces {provider} --json")).exits(0).stdout
        });
        let whole: Json = serde_json::from_str(&text).unwrap();
        let all = arguments(&whole);
        let measured = Vec::from_iter(all.iter().filter(|it| it.1["effect"] != "unmeasured"));
        println!("{provider}: {} of {} arguments are measured", measured.len(), all.len());
        assert!(5 * measured.len() >= 4 * all.len());

        // Most of aws's arguments are batched, and would crowd out the others.
        let (batched, single): (Vec<_>, Vec<_>) =
            measured.into_iter().partition(|it| it.1["batched"] == true);
        let mut random =
            fastrand::Rng::with_seed(crate::support::seeds("TFPROBE_FORCES_SEEDS", 0..1).start);
        let sample =
            [random.choose_multiple(single, SAMPLE), random.choose_multiple(batched, SAMPLE / 10)]
                .concat();
        let mut alone = forces(&format!(
            "{provider} {}",
            Vec::from_iter(sample.iter().map(|it| it.0.as_str())).join(" ")
        ));
        for (type_name, paths) in alone["types"].as_object_mut().unwrap() {
            paths
                .as_object_mut()
                .unwrap()
                .retain(|path, _| sample.iter().any(|it| it.0 == format!("{type_name}.{path}")));
        }
        let again = BTreeMap::from_iter(arguments(&alone));
        for (name, it) in &sample {
            let (in_whole, alone) = (&it["effect"], &again[name]["effect"]);
            println!("sampled {name} {in_whole} {alone}");
            // A whole example has to be one that can be created, and a batch tries only two values.
            let is_excused = alone == "unmeasured" || it["batched"] == true && alone == "depends";
            assert!(in_whole == alone || is_excused, "{name}");
        }
        let (planned, refused) = check_with_an_engine(&alone);
        println!("{provider}: the engine agrees with {planned} examples, and refuses {refused:#?}");
        assert!(planned >= 100);
    }
}
