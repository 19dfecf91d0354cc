//! Imports run one way, and some modules may know nothing of certain others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each module may use only those before it.
const LAYERS: &str = "error sync progress log files guess process sandbox engine_spec results gate report hcl \
                      providers configuration secrets toolchain serving engine scenario evidence cluster judge why simulation run \
                      guard atlas upgrade impact forces starter checkup test_main cli";

/// What a module may not use although it comes earlier.
const FORBIDDEN: [(&str, &str); 9] = [
    // Results, and what is rendered from them, need nothing that runs.
    ("results", "process"),
    ("report", "process"),
    ("evidence", "process toolchain engine"),
    ("judge", "process toolchain engine cluster report"),
    ("engine", "report"),
    ("run", "report evidence"),
    // The commands that are built on `run` stand side by side.
    ("upgrade", "atlas"),
    ("impact", "atlas upgrade"),
    ("forces", "atlas upgrade impact"),
];

struct SourceFile {
    module: String,
    path: PathBuf,
    text: String,
}

fn source_files() -> Vec<SourceFile> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let top = path.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs").to_owned();
        SourceFile { module, text: std::fs::read_to_string(&path).unwrap(), path }
    };
    let files = paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(read);
    files.filter(|file| !matches!(file.module.as_str(), "lib" | "main")).collect()
}

/// The names that follow `parent::`, alone or in braces.
fn names_from<'a>(parent: &str, text: &'a str) -> BTreeSet<&'a str> {
    let import = Regex::new(&format!(r"\b{parent}::(\w+|\{{[^;]*\}})")).unwrap();
    let lists = import.captures_iter(text).map(|found| found.get(1).unwrap().as_str());
    let words = lists.flat_map(|list| list.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn no_module_uses_a_later_or_a_forbidden_one() {
    let layers: Vec<_> = LAYERS.split_whitespace().collect();
    let rank = |name: &str| {
        layers.iter().position(|it| *it == name).unwrap_or_else(|| panic!("`{name}` has no layer"))
    };
    let mut seen = 0;
    for SourceFile { module, path, text } in source_files() {
        let forbidden = FORBIDDEN.iter().find(|it| it.0 == module).map_or("", |it| it.1);
        for used in names_from("crate", &text) {
            let is_allowed =
                rank(used) <= rank(&module) && !forbidden.split(' ').any(|it| it == used);
            assert!(is_allowed, "{} uses {used}", path.display());
            seen += 1;
        }
    }
    assert!(seen > layers.len());
}

#[test]
fn the_engine_takes_from_results_only_what_an_engine_reports() {
    let files = source_files();
    let engine = files.iter().filter(|file| file.module == "engine");
    let used: BTreeSet<_> = engine.flat_map(|file| names_from("results", &file.text)).collect();
    assert_eq!(used, BTreeSet::from(["Diagnostic", "EngineId", "Operation", "Severity"]));
}

/// A flag or a variant for a later command needs no import, so this looks for the command's name.
#[test]
fn the_runner_and_what_it_stands_on_know_nothing_of_upgrades() {
    let below = ["engine", "scenario", "judge", "run"];
    for file in source_files().iter().filter(|file| below.contains(&file.module.as_str())) {
        // A provider's state upgrader has nothing to do with the command.
        let text = file.text.to_lowercase().replace("upgrader", "");
        assert!(!text.contains("upgrade"), "{}", file.path.display());
    }
}
