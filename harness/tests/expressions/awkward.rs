//! Holds the recorded answers, to which `tfprobe-config` holds itself, to the engines.

use std::fs;
use std::path::Path;

use super::engine::{Answer, Engine};
use super::generated::copy_folder;

pub fn check(engine: &Engine, fixtures: &Path) {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(fixtures, folder.path());
    let read = |name| fs::read_to_string(fixtures.join(name)).unwrap();
    let (expressions, arguments) = (read("awkward.txt"), read("arguments.txt"));
    let flags = Vec::from_iter(arguments.lines().flat_map(|line| ["-var", line]));
    let answers = engine.ask(folder.path(), &flags, &Vec::from_iter(expressions.lines()));
    let lines = Vec::from_iter(answers.iter().map(|answer| match answer {
        Answer::Value(planned) => format!("{} of {}", planned.content, planned.ty),
        Answer::Failure(_) => "fails".to_owned(),
        Answer::Unobservable => panic!("the engine crashed"),
    }));
    let file = fixtures.join(format!("{}.txt", engine.name()));
    if std::env::var_os("TFPROBE_RECORD").is_some() {
        fs::write(&file, lines.join("\n") + "\n").unwrap();
    }
    let recorded = fs::read_to_string(file).unwrap();
    assert_eq!(recorded.lines().count(), lines.len());
    for ((expression, recorded), line) in expressions.lines().zip(recorded.lines()).zip(lines) {
        assert_eq!(recorded, line, "{}: {expression}", engine.name());
    }
}
