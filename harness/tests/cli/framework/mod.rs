//! The stub plans as terraform-plugin-framework does: real resources, and declarations of their
//! schemas, get the same generated changes in one plan.

mod changes;

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfprobe_model::plan::{Change, Plan};
use tfprobe_model::{Action, Value};

use self::changes::{Choices, TYPES};
use crate::support::{Sandbox, program, requires, seeds};

const DECLARATIONS: &str = include_str!("types.hcl");
const ENGINES: [(&str, &str); 3] =
    [("tofu", "1.11.5"), ("terraform", "1.15.5"), ("terraform", "1.5.7")];
const PROVIDERS: [(&str, &str); 3] = [("random", "3.9.0"), ("time", "0.14.0"), ("tls", "4.3.0")];
const CHANGED_PLANS: usize = 5;

/// Every JSON document that the engine printed, in a run of this seed.
fn printed(seed: u64, declarations: &str, changed_plans: usize) -> Vec<String> {
    let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
    let first = Choices::first(&mut rng);
    let mut scenario = format!("question = \"Are the plans the same?\"\n{declarations}\n");
    for number in 0..=changed_plans {
        let step = format!("step{number}");
        let (command, choices) = match number {
            0 => ("apply", first.clone()),
            _ => ("plan", first.changed(&mut rng)),
        };
        let required = String::from_iter(PROVIDERS.map(|(name, version)| {
            requires(name, version).lines().nth(2).unwrap().to_owned() + "\n"
        }));
        let header = format!("terraform {{\n required_providers {{\n{required} }}\n}}\n");
        sandbox.write(&format!("s/{step}/main.tf"), header + &choices.configuration(&step));
        scenario +=
            &format!("step \"{step}\" {{\n command = \"{command}\"\n config = \"{step}\"\n}}\n");
    }
    sandbox.write("s/it.probe.hcl", scenario);
    let (name, version) = ENGINES[seed as usize % ENGINES.len()];
    let (real, log) = (program(name, version), sandbox.path("printed"));
    let (real, log) = (real.display(), log.display());
    sandbox.script(
        "engine",
        &format!("case $1 in show|providers) '{real}' \"$@\" | tee -a '{log}' ;; *) exec '{real}' \"$@\" ;; esac"),
    );
    sandbox.tfprobe("run s --engine ./engine").exits(0);
    sandbox.read("printed").lines().map(str::to_owned).collect()
}

/// The two sides of each pair, by the real one's address.
fn pairs(plan: &Plan) -> Vec<(String, &Change, &Change)> {
    let changes = plan.resource_changes.iter().map(|it| (it.address.to_string(), &it.change));
    let changes = BTreeMap::from_iter(changes);
    let pairs = changes.iter().filter_map(|(address, real)| {
        Some((address.clone(), *real, *changes.get(&format!("stub_{address}"))?))
    });
    pairs.collect()
}

/// Values compare with their unknown and sensitive parts. Where a provider made a value up, the
/// two differ, so it is enough that each keeps its own.
fn difference(real: &Change, stub: &Change) -> Option<String> {
    let summary = |change: &Change| {
        let mut paths = Vec::from_iter(change.replace_paths.iter().map(ToString::to_string));
        paths.sort();
        format!("{} {paths:?}", change.action)
    };
    if summary(real) != summary(stub) {
        return Some(format!("{}, but the stub has {}", summary(real), summary(stub)));
    }
    real.after.entries()?.iter().find_map(|(name, planned)| {
        let ours = stub.after.get(name).unwrap_or(Value::MISSING);
        let keeps = |change: &Change| change.before.get(name) == change.after.get(name);
        let is_same =
            planned == ours || keeps(real) && keeps(stub) && planned.marks() == ours.marks();
        (!is_same).then(|| format!("{name} is {planned}, but the stub has {ours}"))
    })
}

fn plans(printed: &[String]) -> Vec<Plan> {
    let plans = printed.iter().filter(|it| it.contains("\"resource_changes\""));
    plans.map(|it| Plan::parse(it).unwrap()).collect()
}

fn differences(plans: &[Plan]) -> Vec<String> {
    let describe = |(address, real, stub)| Some(format!("{address}: {}", difference(real, stub)?));
    plans.iter().flat_map(pairs).filter_map(describe).collect()
}

fn assert_same_schemas(printed: &[String]) {
    let text = printed.iter().find(|it| it.contains("\"provider_schemas\"")).unwrap();
    let providers = tfprobe_model::schema::parse_provider_schemas(text).unwrap();
    let schemas = BTreeMap::from_iter(providers.values().flat_map(|it| &it.resources));
    for (name, _) in TYPES {
        assert_eq!(schemas[&name.to_owned()], schemas[&format!("stub_{name}")], "{name}");
    }
}

#[test]
fn declared_types_plan_as_the_real_resources_do() {
    let mut counts = BTreeMap::<String, usize>::new();
    for seed in seeds("TFPROBE_FRAMEWORK_SEEDS", 0..1) {
        let printed = printed(seed, DECLARATIONS, CHANGED_PLANS);
        assert_same_schemas(&printed);
        let plans = plans(&printed);
        assert_eq!(plans.len(), 1 + CHANGED_PLANS);
        assert_eq!(differences(&plans), [""; 0], "seed {seed}");
        for (_, real, _) in plans.iter().flat_map(pairs) {
            *counts.entry(real.action.to_string()).or_default() += 1;
        }
    }
    println!("the same plans: {}", Json::from_iter(counts.clone()));
    for action in [Action::Create, Action::NoOp, Action::Update, Action::DeleteCreate] {
        assert!(counts.contains_key(&action.to_string()), "no {action} was generated");
    }
}

#[test]
#[ignore = "it tests only the comparison"]
fn a_wrong_declaration_is_noticed() {
    for (right, wrong) in [
        ("\"requires_replace\"", "\"requires_replace_if_configured\""),
        ("[\"use_state_for_unknown\"]", "[]"),
        ("= 2048", "= 1024"),
    ] {
        let printed = printed(0, &DECLARATIONS.replace(right, wrong), 2);
        assert!(!differences(&plans(&printed)).is_empty(), "{wrong}");
    }
}
