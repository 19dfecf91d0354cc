//! Tests of evaluation that need no engine, and what they share.

mod awkward;
mod collections;
mod language;
mod limits;

use std::collections::BTreeMap;

use tfprobe_model::{EngineName, EngineVersion, Marks, Type, Value, Word};

use super::{Environment, EvalErrorKind, EvalResult, Scope, evaluate};
use crate::syntax::{Expression, Source, parse_expression};

const NEWEST: &str = "terraform@1.15.5";

fn environment(engine: &str) -> Environment {
    let (name, version) = engine.split_once('@').unwrap();
    let name = EngineName::from_word(name).unwrap();
    Environment::new(EngineVersion::new(name, version.parse().unwrap()))
}

fn parsed(text: &str) -> Expression {
    parse_expression(&Source::new("test.tf", text)).unwrap()
}

fn scope() -> BTreeMap<String, Value> {
    let names = [
        ("unknown", Value::UNKNOWN),
        ("text", Value::unknown(Type::String)),
        ("flag", Value::unknown(Type::Bool)),
        ("texts", Value::unknown(Type::list(Type::String))),
        ("secret", Value::from("hunter2").marked(Marks::SENSITIVE)),
        ("fleeting", Value::from("x").marked(Marks::EPHEMERAL)),
    ];
    names.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn run(engine: &str, text: &str, scope: &dyn Scope) -> EvalResult {
    evaluate(&parsed(text), scope, &environment(engine))
}

fn shown(result: &EvalResult) -> String {
    match result {
        Ok(value) if value.has_sensitive() => format!("{value} of {}, sensitive", value.ty()),
        Ok(value) => format!("{value} of {}", value.ty()),
        Err(error) if error.kind == EvalErrorKind::NotComputable => "not computable".into(),
        Err(error) if error.kind == EvalErrorKind::Limit => "past a limit".into(),
        Err(_) => "fails".into(),
    }
}

/// Checks a table, of which each line is `EXPRESSION ==> RESULT`.
#[track_caller]
fn check(engine: &str, table: &str) {
    let mut wrong = Vec::new();
    for line in table.trim().lines() {
        let (text, expected) = line.trim().split_once(" ==> ").unwrap();
        let found = shown(&run(engine, text, &scope()));
        wrong.extend((found != expected).then(|| format!("{text} ==> {found}")));
    }
    assert!(wrong.is_empty(), "on {engine}:\n{}", wrong.join("\n"));
}
