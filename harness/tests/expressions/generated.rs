//! Generated expressions, on tfprobe and on one engine.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tfprobe_config::eval::{Environment, EvalResult, evaluate};
use tfprobe_config::syntax::{Source, parse_body, parse_expression};
use tfprobe_model::Value;

use super::compare::{Outcome, compare, describe};
use super::engine::Engine;
use super::generate::generate;

/// No call of these has a known value that tfprobe could compute.
const WITHOUT_VALUES: [(&str, Outcome); 8] = [
    ("base64gzip", Outcome::NotComputable),
    ("plantimestamp", Outcome::NotComputable),
    ("bcrypt", Outcome::SameWithUnknowns),
    ("timestamp", Outcome::SameWithUnknowns),
    ("uuid", Outcome::SameWithUnknowns),
    ("list", Outcome::BothFail),
    ("map", Outcome::BothFail),
    ("nosuchfunction(@any)", Outcome::BothFail),
];

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

fn scope(folder: &Path, environment: &Environment) -> BTreeMap<String, Value> {
    let with = |locals| BTreeMap::from([("local".to_owned(), Value::object(locals))]);
    let mut locals = vec![("unknown".to_owned(), Value::UNKNOWN)];
    let first = with(locals.clone());
    let text = fs::read_to_string(folder.join("values.tf")).unwrap();
    let body = parse_body(&Source::new("values.tf", text)).unwrap();
    for local in body.blocks_of("locals").flat_map(|block| block.body.attributes()) {
        locals.push((local.name.clone(), evaluate(&local.value, &first, environment).unwrap()));
    }
    with(locals)
}

fn has_infinity(value: &Value) -> bool {
    value.as_number().is_some_and(|number| number.is_infinite())
        || value.children().any(|(_, part)| has_infinity(part))
}

/// Compares the expressions of these seeds. `module` is the folder with what the expressions refer
/// to.
pub fn check(engine: &Engine, module: &Path, seeds: std::ops::Range<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    copy_folder(module, folder);
    fs::write(folder.join("unknown.tf"), "locals { unknown = jsondecode(timestamp()) }").unwrap();
    let environment = Environment::new(engine.version.clone()).with_base_folder(folder);
    let scope = scope(folder, &environment);
    let ours = |text: &str| -> EvalResult {
        let parsed = parse_expression(&Source::new("", text));
        evaluate(&parsed.unwrap_or_else(|error| panic!("{text}: {error}")), &scope, &environment)
    };
    let mut counts = BTreeMap::<Outcome, usize>::new();
    let mut by_subject = BTreeMap::<&str, Vec<Outcome>>::new();
    for seed in seeds.clone() {
        let mut all = generate(&engine.version, seed);
        // JSON has no infinity, so it is compared as a string or not at all.
        all.retain_mut(|generated| match ours(&generated.text) {
            Ok(value) if has_infinity(&value) => {
                generated.text = format!("tostring({})", generated.text);
                value.depth() == 0
            }
            _ => true,
        });
        let texts = Vec::from_iter(all.iter().map(|generated| generated.text.as_str()));
        for (generated, theirs) in all.iter().zip(engine.ask(folder, &[], &texts)) {
            let ours = ours(&generated.text);
            let outcome = compare(&ours, &theirs);
            if outcome >= Outcome::KnowsLess
                && !WITHOUT_VALUES.contains(&(generated.subject, outcome))
            {
                println!("{outcome:?}, seed {seed}: {}", describe(&generated.text, &ours, &theirs));
            }
            *counts.entry(outcome).or_default() += 1;
            by_subject.entry(generated.subject).or_default().push(outcome);
        }
    }
    let total: usize = counts.values().sum();
    let name = engine.name();
    println!("{name}, seeds {seeds:?}: {total} expressions, {counts:?}");
    assert_eq!(counts.get(&Outcome::Differs), None, "{name} differs");
    let undecided: usize = counts.range(Outcome::KnowsLess..).map(|(_, count)| count).sum();
    assert!(undecided * 25 < total, "{name}: {undecided} of {total} were not compared in full");
    by_subject.retain(|subject, outcomes| {
        let special = WITHOUT_VALUES.iter().find(|(name, _)| name == subject);
        let is_function = subject.chars().all(|c| c.is_ascii_alphanumeric() || ":_".contains(c));
        match special {
            Some((_, expected)) => !outcomes.contains(expected),
            None if is_function => !outcomes.contains(&Outcome::SameValue),
            None => outcomes.iter().all(|outcome| *outcome >= Outcome::KnowsLess),
        }
    });
    assert!(by_subject.is_empty(), "{name}: these were not exercised: {by_subject:?}");
}
