//! The answers that real engines gave, which `harness/tests/expressions` keeps up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tfprobe_model::Value;

use super::{environment, run, shown};
use crate::eval::{EmptyScope, Environment, TypeConstraint, evaluate};
use crate::syntax::{Body, Source, parse_body};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/awkward")
}

fn read(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

fn body(name: &str) -> Body {
    parse_body(&Source::new(name, read(name))).unwrap()
}

fn variables(environment: &Environment) -> Value {
    let (given, arguments) = (body("terraform.tfvars"), read("arguments.txt"));
    let arguments = BTreeMap::from_iter(arguments.lines().filter_map(|line| line.split_once('=')));
    let files = [body("vars.tf"), body("optional.tf")];
    Value::object(files.iter().flat_map(Body::blocks).map(|block| {
        let name = block.label(0);
        let declared = block.body.attribute("type");
        let declared =
            declared.map(|attribute| TypeConstraint::parse(&attribute.value, environment).unwrap());
        let value = match given.attribute(name).or(block.body.attribute("default")) {
            Some(attribute) => evaluate(&attribute.value, &EmptyScope, environment),
            None => TypeConstraint::read_argument(declared.as_ref(), arguments[name], environment),
        };
        (name, declared.unwrap_or_default().convert(&value.unwrap()).unwrap())
    }))
}

#[test]
fn every_awkward_expression_has_the_recorded_answer() {
    let mut wrong = Vec::new();
    for engine in ["tofu@1.11.5", "terraform@1.15.5", "terraform@1.5.7"] {
        let environment = environment(engine).with_base_folder(folder());
        let scope = BTreeMap::from([("var".to_owned(), variables(&environment))]);
        let (expressions, answers) = (read("awkward.txt"), read(&format!("{engine}.txt")));
        assert_eq!(expressions.lines().count(), answers.lines().count());
        for (text, answer) in expressions.lines().zip(answers.lines()) {
            // How these two characters are escaped depends on the Go that built an old engine.
            let depends_on_build =
                (engine, text) == ("terraform@1.5.7", r#"jsonencode("\u0008\u000c")"#);
            let answer = if depends_on_build { "not computable" } else { answer };
            let found = shown(&evaluate(&super::parsed(text), &scope, &environment));
            wrong.extend(
                (found != answer).then(|| format!("{engine}: {text}: {found} != {answer}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_type_is_read_from_json_text_and_a_wrong_one_is_refused() {
    let parse = |text| TypeConstraint::parse(&super::parsed(text), &environment(super::NEWEST));
    assert_eq!(parse(r#""list(string)""#).unwrap().ty().to_string(), "list(string)");
    for text in ["strin", "list(list)", "optional(string)", "object({a = optional(number, [])})"] {
        assert!(parse(text).unwrap_err().span.is_some(), "{text}");
    }
}

#[test]
fn an_unknown_gains_the_optional_attributes_that_it_lacks() {
    let (engine, ty) = (super::NEWEST, "object({a = string, b = optional(number, 1)})");
    let constraint = TypeConstraint::parse(&super::parsed(ty), &environment(engine)).unwrap();
    let unknown = run(engine, "flag ? {a = 1} : {a = 2}", &super::scope()).unwrap();
    let converted = constraint.convert(&unknown).unwrap();
    assert!(converted.is_unknown() && converted.ty() == constraint.ty());
    assert!(constraint.convert(&Value::object([("b", Value::NULL)])).is_err());
}
