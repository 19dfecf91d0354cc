//! Runs the tables of examples in the functions' tests.

use std::fs;

use tfprobe_model::{EngineName, EngineVersion};

use crate::eval::{EmptyScope, Environment, EvalErrorKind, evaluate};
use crate::syntax::{Source, parse_expression};

const FILES: [(&str, &[u8]); 8] = [
    ("a.txt", b"one\r\n"),
    ("bytes.bin", b"\xff\x00"),
    ("d/.hidden", b""),
    ("d/e/y.txt", b""),
    ("hello.tpl", b"%{ for name in names ~}\nHello, ${upper(name)}\n%{ endfor ~}\n"),
    ("loop.tpl", b"${templatefile(\"loop.tpl\", {})}"),
    ("outer.tpl", b"${templatefile(\"sum.tpl\", { a = 2 })}"),
    ("sum.tpl", b"${true ? 1 + 1 : a}"),
];

pub fn tofu(examples: &str) {
    on(EngineName::Tofu, "1.11.5", examples);
}

pub fn terraform(version: &str, examples: &str) {
    on(EngineName::Terraform, version, examples);
}

/// Checks examples for one engine. Each line is `EXPRESSION => OUTCOME`. The outcome is what that
/// engine gave, as JSON or as `error`, or else it is `unknown`, `not computable` or `limit`.
fn on(engine: EngineName, version: &str, examples: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("d/e")).unwrap();
    for (name, bytes) in FILES {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let engine = EngineVersion::new(engine, version.parse().unwrap());
    let environment = Environment::new(engine).with_base_folder(folder.path());
    for line in examples.trim().split('\n') {
        let (text, expected) = line.trim().rsplit_once(" => ").unwrap();
        let expression = parse_expression(&Source::new("", text)).unwrap();
        let outcome = match evaluate(&expression, &EmptyScope, &environment) {
            Ok(value) => value.to_string(),
            Err(error) if error.is_invalid() => "error".to_owned(),
            Err(error) if error.kind == EvalErrorKind::Limit => "limit".to_owned(),
            Err(_) => "not computable".to_owned(),
        };
        assert_eq!(outcome, expected, "{text}");
    }
}
