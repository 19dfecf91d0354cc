//! `check` against really applying the roots in order, with the bare engine and Terragrunt.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::generator::Design;
use crate::repository::{Repository, terragrunt};
use crate::support::{Ended, Sandbox, program, seeds};

type Destroyed = BTreeSet<(String, String)>;

/// Applies each root in turn, and returns each object that an apply deleted, with its root.
fn apply(sandbox: &Sandbox, design: &Design) -> Destroyed {
    design
        .files()
        .iter()
        .for_each(|(name, text)| drop(sandbox.write(&format!("real/{name}"), text)));
    let (engine, mut destroyed) = (program("tofu", "1.11.5"), Destroyed::new());
    for (folder, is_a_unit) in design.folders() {
        let run = |words: &str| {
            let mut command = sandbox.start(if is_a_unit { terragrunt() } else { engine.clone() });
            command
                .env("TG_TF_PATH", &engine)
                .env("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true")
                .env("CHECKPOINT_DISABLE", "1");
            Ended::of(
                command.current_dir(sandbox.path(&format!("real/{folder}"))).args(words.split(' ')),
            )
            .exits(0)
            .stdout
        };
        if !is_a_unit {
            run("get");
        }
        for message in
            run("apply -auto-approve -json").lines().filter_map(|line| line.parse::<Json>().ok())
        {
            let hook = &message["hook"];
            if message["type"] == "apply_complete" && hook["action"] == "delete" {
                destroyed.insert((
                    folder.clone(),
                    hook["resource"]["addr"].as_str().unwrap().to_owned(),
                ));
            }
        }
    }
    destroyed
}

#[test]
fn it_names_exactly_what_the_applies_destroy() {
    let mut counts = BTreeMap::<&str, usize>::new();
    for seed in seeds("TFPROBE_REPOSITORY_SEEDS", 0..8) {
        let mut random = fastrand::Rng::with_seed(seed);
        let old = Design::random(&mut random);
        let new = old.edited(&mut random);
        let files = old.files();
        let repository = Repository::of(&Vec::from_iter(
            files.iter().map(|(name, text)| (name.as_str(), text.as_str())),
        ));
        new.files().iter().for_each(|(name, text)| repository.write(name, text));
        let (destroyed, ended) = std::thread::scope(|scope| {
            let checked = scope.spawn(|| repository.tfprobe("check"));
            apply(&repository.sandbox, &old);
            (apply(&repository.sandbox, &new), checked.join().unwrap())
        });
        let (mut claimed, mut downstream) = (Destroyed::new(), 0);
        for root in repository.stored()["roots"].as_array().unwrap() {
            let addresses = root["destroys"].as_array().unwrap();
            claimed.extend(addresses.iter().map(|address| {
                (root["path"].as_str().unwrap().to_owned(), address.as_str().unwrap().to_owned())
            }));
            downstream +=
                if root["edits"].as_array().unwrap().is_empty() { addresses.len() } else { 0 };
        }
        let status = Some(i32::from(!destroyed.is_empty()));
        assert_eq!(
            (&claimed, ended.code),
            (&destroyed, status),
            "seed {seed}:\n{}\n{:#?}",
            ended.text(),
            new.files()
        );
        for (what, count) in [
            ("changes", 1),
            ("objects destroyed", destroyed.len()),
            ("of them in unedited roots", downstream),
        ] {
            *counts.entry(what).or_default() += count;
        }
    }
    println!("{counts:?}");
    assert!(counts.values().all(|count| *count > 0));
}
