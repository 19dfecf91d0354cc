//! The evaluator and the built-in functions, held to what the engines compute.
//!
//! `TFPROBE_EXPRESSION_ENGINES=tofu@1.9.1` names other engines, and
//! `TFPROBE_EXPRESSION_SEEDS=10..30` other seeds.

mod awkward;
mod compare;
mod engine;
mod generate;
mod generated;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use engine::Engine;
use support::{program, repository};
use tfprobe_config::functions;
use tfprobe_model::{EngineName, EngineVersion, Word};

/// The engines whose answers to the awkward expressions are recorded.
const USUAL_ENGINES: &str = "tofu@1.11.5,terraform@1.15.5,terraform@1.5.7";

fn engines(listed: &str) -> Vec<Engine> {
    let engine = |spec: &str| {
        let (name, version) = spec.trim().split_once('@').expect("an engine is NAME@VERSION");
        let release =
            EngineVersion::new(EngineName::from_word(name).unwrap(), version.parse().unwrap());
        Engine { version: release, program: program(name, version) }
    };
    listed.split(',').map(engine).collect()
}

fn chosen_engines() -> Vec<Engine> {
    let listed =
        std::env::var("TFPROBE_EXPRESSION_ENGINES").ok().filter(|engines| !engines.is_empty());
    engines(listed.as_deref().unwrap_or(USUAL_ENGINES))
}

#[test]
fn generated_expressions_have_the_engines_values() {
    // It takes three seeds to give each function a call that returns a value.
    let seeds = support::all_seeds("TFPROBE_EXPRESSION_SEEDS", 0..3);
    let module = repository().join("harness/tests/expressions/module");
    let passes = |engine: &Engine| {
        std::panic::catch_unwind(|| generated::check(engine, &module, seeds.clone())).is_ok()
    };
    let failed = chosen_engines().into_iter().filter(|engine| !passes(engine));
    assert_eq!(Vec::from_iter(failed.map(|engine| engine.name())), [""; 0]);
}

#[test]
fn the_recorded_answers_to_the_awkward_expressions_are_the_engines() {
    for engine in engines(USUAL_ENGINES) {
        awkward::check(&engine, &repository().join("crates/config/fixtures/awkward"));
    }
}

#[test]
fn tfprobe_has_exactly_the_functions_of_each_engine() {
    for engine in chosen_engines() {
        let folder = tempfile::tempdir().unwrap();
        let listed = engine.run(folder.path(), &["metadata", "functions", "-json"]);
        if !engine.is_from_1_4() {
            assert!(!listed.status.success(), "{} can list its functions", engine.name());
            continue;
        }
        let listed: serde_json::Value = serde_json::from_slice(&listed.stdout).unwrap();
        let theirs = listed["function_signatures"].as_object().unwrap();
        let is_lacking = |name: &&String| functions::find(name, &engine.version).is_none();
        let lacking = BTreeSet::from_iter(theirs.keys().filter(is_lacking));
        assert!(lacking.is_empty(), "{} has {lacking:?}", engine.name());
        // Engines list neither their providers' functions nor the two that only fail.
        let ours = functions::all(&engine.version).map(|function| function.name);
        let unlisted =
            ours.filter(|name| !theirs.contains_key(*name) && !name.starts_with("provider::"));
        assert_eq!(Vec::from_iter(unlisted), ["list", "map"], "{}", engine.name());
    }
}
