//! Generated files: we accept those that an engine accepts, and read the same values from them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use tfprobe_config::eval::{EmptyScope, Environment, evaluate, references};
use tfprobe_config::load::Module;
use tfprobe_model::Value;

use crate::engine::Engine;
use crate::generator::Generator;

const FILES_PER_SEED: usize = 600;

/// Corners that the generator seldom reaches, as the values of locals.
const NATIVE_CORNERS: [&str; 14] = [
    "<<E\n$ \n${~ 1}\nE",
    "<<E\n%\t\r\n${~ 1}\nE",
    "<<E\n$  \n${~ 1}\nE",
    "<<E\na\rb\nE",
    "<<-E\n  a${1 ~}\n    b\n  c\nE",
    "<<-E\n \u{301}a\n  b\nE",
    "<<E\n\u{a0}E\u{c}",
    "<<E\n${<<E\nE\n}E\nE",
    "\"$$${1}\"",
    "\"a\\n ${~ 1 ~} \\tb\"",
    "[[1]].0.0",
    "[[1]].0 .0",
    "[1][\n*]",
    "{ for = 1 }",
];
const JSON_CORNERS: [&str; 6] = [
    r#""a\rb${1}$${c}$$${d}""#,
    r#""\ud800 \\ud800 \udc00\ud83d\ude00""#,
    r#""\ufeffa""#,
    r#""${1}$""#,
    "\"a\tb\"",
    "01",
];

fn corners() -> impl Iterator<Item = (String, String)> {
    let native = NATIVE_CORNERS.iter().enumerate();
    let json = JSON_CORNERS.iter().enumerate();
    (native.map(|(at, corner)| (format!("n{at}.tf"), format!("locals {{\nn{at} = {corner}\n}}"))))
        .chain(json.map(|(at, corner)| {
            (format!("j{at}.tf.json"), format!(r#"{{"locals": {{"j{at}": {corner}}}}}"#))
        }))
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Refused,
    /// The text parses, but has no value.
    Fails,
    Value(Value),
}

fn local_of(file: &str) -> &str {
    file.split('.').next().unwrap()
}

fn ours(engine: &Engine, file: &str, text: &str) -> Outcome {
    let texts = [(file.to_owned(), text.to_owned())].into();
    let module = match Module::from_texts(Path::new(""), &texts, &engine.release) {
        Ok(module) if module.blocks.iter().all(|block| block.kind == "locals") => module,
        _ => return Outcome::Refused,
    };
    let mut wanted = Outcome::Fails;
    for local in module.locals() {
        // Nothing is declared, and an engine checks a reference even in a branch that is not taken.
        let value = evaluate(&local.value, &EmptyScope, &Environment::new(engine.release.clone()));
        let constant = if references(&local.value).is_empty() { value.ok() } else { None };
        match constant {
            Some(value) if local.name == local_of(file) => {
                wanted = Outcome::Value(Value::parse_json(&value.to_string()).unwrap());
            }
            Some(_) => {}
            None => return Outcome::Fails,
        }
    }
    wanted
}

/// Asks the engine about the files, in three launches: one finds the files that do not load, one
/// those that fail, and one reads the rest.
fn theirs(engine: &Engine, files: &BTreeMap<String, String>) -> BTreeMap<String, Outcome> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (name, text) in files {
        fs::write(folder.join(name), text).unwrap();
    }
    let mut outcomes = BTreeMap::new();
    for is_loading in [true, false] {
        let errors = engine.validate(folder).into_iter();
        for file in errors.map(|error| error.file).collect::<BTreeSet<_>>() {
            fs::remove_file(folder.join(&file)).unwrap();
            outcomes.insert(file, if is_loading { Outcome::Refused } else { Outcome::Fails });
        }
    }
    let rest: Vec<_> = files.keys().filter(|file| !outcomes.contains_key(*file)).collect();
    let locals: Vec<_> = rest.iter().map(|file| format!("local.{}", local_of(file))).collect();
    let question = format!("base64encode(jsonencode([{}]))\n", locals.join(","));
    let answer = engine.run(folder, "console", &question).exits(0).stdout;
    let encoded = answer.trim().trim_matches('"');
    let json = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded).unwrap();
    let values = Value::parse_json(&String::from_utf8(json).unwrap()).unwrap();
    let values = values.items().unwrap().iter().cloned().map(Outcome::Value);
    outcomes.extend(rest.into_iter().cloned().zip(values));
    outcomes
}

#[test]
fn generated_files_are_accepted_and_read_as_the_engines_do() {
    let mut differences = Vec::new();
    for (seed, engine) in crate::seeds().flat_map(|seed| Engine::all().map(|engine| (seed, engine)))
    {
        let mut generator = Generator::new(seed);
        let files = (0..FILES_PER_SEED).map(|at| generator.file(&format!("c{at}")));
        let files: BTreeMap<_, _> = files.chain(corners()).collect();
        let outcomes = theirs(&engine, &files);
        let count =
            |wanted: Outcome| outcomes.values().filter(|outcome| **outcome == wanted).count();
        let (refused, failed) = (count(Outcome::Refused), count(Outcome::Fails));
        let read = files.len() - refused - failed;
        println!(
            "seed {seed}, {}: {read} read, {failed} failed, {refused} refused",
            engine.label()
        );
        assert!(refused > FILES_PER_SEED / 10 && read > FILES_PER_SEED / 2);

        for (file, text) in &files {
            let (ours, theirs) = (ours(&engine, file, text), &outcomes[file]);
            // An engine parses the template in a JSON string only when it evaluates it.
            let is_late =
                file.ends_with(".json") && (&ours, theirs) == (&Outcome::Refused, &Outcome::Fails);
            if ours != *theirs && !is_late {
                let [ours, theirs] = [&ours, theirs].map(|outcome| match outcome {
                    Outcome::Value(value) => value.to_string(),
                    other => format!("{other:?}"),
                });
                let engine = engine.label();
                differences
                    .push(format!("seed {seed}: {text:?}\n  ours: {ours}\n  {engine}: {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
