use std::collections::BTreeMap;
use std::path::Path;

use tfprobe_config::eval::Environment;
use tfprobe_config::load::Module;
use tfprobe_model::{EngineName, EngineVersion, Value};

use super::inputs::{Input, inputs_of};
use super::variation::Variation;
use super::walk::variations;

fn environment() -> Environment {
    Environment::new(EngineVersion::newest(EngineName::Tofu))
}

fn input(body: &str) -> Input {
    let texts = BTreeMap::from([("main.tf".to_owned(), format!("variable \"it\" {{\n{body}\n}}"))]);
    let module = Module::from_texts(Path::new(""), &texts, &environment().engine).unwrap();
    inputs_of(&module, &environment()).remove(0)
}

fn varied(body: &str, present: &str) -> Vec<Variation> {
    let input = input(body);
    let present = input.converted(&Value::parse_json(present).unwrap()).unwrap();
    variations("it", &input.constraint.unwrap_or_default(), &present, &input.hints, None)
}

fn described(body: &str, present: &str) -> Vec<String> {
    let line = |it: &Variation| {
        format!("{} {} {}", it.part, it.how, it.current().unwrap()).trim().to_owned()
    };
    varied(body, present).iter().map(line).collect()
}

#[test]
fn each_type_is_changed_in_its_own_ways() {
    assert_eq!(described("type = number", "20"), ["raised 21", "lowered 19"]);
    assert_eq!(described("type = bool", "null"), ["set true", "set false"]);
    assert_eq!(
        described("type = list(string)", r#"["10.0.1.0/24", "10.0.2.0/24"]"#),
        [
            r#"grown ["10.0.1.0/24","10.0.2.0/24","10.0.3.0/24"]"#,
            r#"shrunk ["10.0.2.0/24"]"#,
            r#"reordered ["10.0.2.0/24","10.0.1.0/24"]"#,
            r#"[0] changed "10.0.2.0/24""#,
            r#"changed in its other items ["10.0.1.0/24","10.0.3.0/24"]"#,
        ]
    );
    assert_eq!(
        described(
            "type = map(object({ on = bool, role_arn = optional(string) }))",
            r#"{"a": {"on": true}}"#
        )[2..],
        [
            r#"a key renamed {"ax":{"on":true,"role_arn":null}}"#,
            "a.on flipped false",
            r#"a.role_arn set "arn:aws:iam::123456789012:role/one""#,
        ]
    );
    assert_eq!(
        described("type = list(object({ port = number }))", "[]"),
        [r#"grown [{"port":8080}]"#]
    );
}

#[test]
fn every_part_of_the_other_items_changes_at_once() {
    let present = r#"[{"n": 1, "ports": [1, 2]}, {"n": 5, "ports": [7, 8]}]"#;
    assert_eq!(
        described("type = list(object({ n = number, ports = list(number) }))", present)
            .last()
            .unwrap(),
        r#"changed in its other items [{"n":1,"ports":[1,2]},{"n":6,"ports":[8,9]}]"#
    );
}

#[test]
fn a_validation_names_the_values_to_try_and_refuses_others() {
    let body = "validation {\n condition = contains([\"a\", \"b\", \"c\"], var.it)\n error_message = \"No.\"\n}";
    assert_eq!(described(body, r#""b""#), [r#"changed "a""#, r#"changed "c""#]);
    let refusal =
        |value: &str| input(body).refusal(&value.into(), &BTreeMap::new(), &environment());
    assert_eq!([refusal("c"), refusal("d")], [None, Some("No.".to_owned())]);
}

#[test]
fn a_rejected_number_gives_way_to_one_on_the_same_side() {
    let mut lowered = varied("type = number", "30").remove(1);
    lowered.reject(r#"expected days to be one of [7 30 90], got 29"#);
    assert_eq!(lowered.current(), Some(7_i64.into()));
}

#[test]
fn the_part_of_a_sample_that_an_error_names_is_the_one_to_change() {
    let mut grown =
        varied("type = list(object({ id = string, methods = list(string) }))", "[]").remove(0);
    grown.reject(r#"expected rule.0.methods.0 to be one of ["GET" "PUT"], got exampleone"#);
    assert_eq!(grown.current().unwrap().to_string(), r#"[{"id":"exampleone","methods":["GET"]}]"#);
}
