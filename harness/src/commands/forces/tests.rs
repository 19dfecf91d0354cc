use serde_json::json;
use tfprobe_model::Type;
use tfprobe_model::schema::{AttributeSchema, BlockSchema, NestedBlockSchema, Nesting, Presence};
use tfprobe_simulator::ProviderError;

use super::arguments::{ArgumentId, Arguments, RESOURCE};
use super::candidates::{Candidates, ValueSlot};
use super::configuration::{FIRST, Settings, Writer};
use super::demands::{Demand, demands};

fn server() -> Writer {
    let block = |attributes: &[(&str, Type, Presence)]| BlockSchema {
        attributes: attributes
            .iter()
            .map(|(name, ty, presence)| {
                (name.to_string(), AttributeSchema::new(ty.clone(), *presence))
            })
            .collect(),
        ..BlockSchema::default()
    };
    let mut schema = block(&[
        ("id", Type::String, Presence::OptionalComputed),
        ("arn", Type::String, Presence::Computed),
        ("name", Type::String, Presence::Optional),
        ("prefix", Type::String, Presence::Optional),
        ("rules", Type::set(Type::object([("port", Type::Number)])), Presence::Optional),
    ]);
    let disk = block(&[
        ("size", Type::Number, Presence::Required),
        ("kind", Type::String, Presence::Optional),
    ]);
    schema.blocks.insert("disk".into(), NestedBlockSchema::new(Nesting::Set, disk.clone()));
    schema.blocks.insert("timeouts".into(), NestedBlockSchema::new(Nesting::Single, disk));
    Writer::new(Arguments::of(&schema), false)
}

fn id(writer: &Writer, path: &str) -> ArgumentId {
    writer.arguments.find(RESOURCE, path.split('.')).unwrap()
}

fn setting(writer: &Writer, paths: &[&str]) -> Settings {
    paths
        .iter()
        .fold(Settings::new(), |all, path| writer.with(&all, id(writer, path), Some(&FIRST)))
}

#[test]
fn only_what_a_configuration_sets_is_an_argument_and_a_block_brings_what_it_requires() {
    let writer = server();
    let paths =
        Vec::from_iter(writer.arguments.all[1..].iter().map(|argument| argument.path.as_str()));
    assert_eq!(paths, ["name", "prefix", "rules", "rules.port", "disk", "disk.kind", "disk.size"]);
    let written = writer.shown(&setting(&writer, &["disk", "rules.port"]), RESOURCE);
    assert_eq!(written, json!({"disk": [{"size": 10}], "rules": [{"port": 8080}]}));
}

#[test]
fn an_error_is_read_as_a_conflict_a_lack_or_a_bad_value() {
    let writer = server();
    let [name, prefix, size] = ["name", "prefix", "disk.size"].map(|path| id(&writer, path));
    let first = |set: &[&str], path: &str, summary: &str| {
        let (path, summary) = (path.parse().unwrap(), summary.to_owned());
        let error = ProviderError { path, summary, detail: String::new() };
        demands(&error, &writer, &setting(&writer, set)).swap_remove(0)
    };
    let conflict = first(&["name", "prefix"], "name", r#""name": conflicts with prefix"#);
    assert_eq!(conflict, Demand::Fewer(vec![name, prefix]));
    let lack = first(&["disk"], "name", r#""name": one of `name,prefix` must be specified"#);
    assert_eq!(lack, Demand::More { among: vec![name, prefix], needs_all: false });
    let in_a_set =
        first(&["disk.kind"], "disk", "expected disk.0.size to be at least (50), got 10");
    assert_eq!(in_a_set, Demand::OtherValue(size));
}

#[test]
fn the_value_that_was_given_is_blamed_and_not_one_that_the_error_also_quotes() {
    let writer = server();
    let settings = setting(&writer, &["disk.kind"]);
    let kind = writer.shown(&settings, id(&writer, "disk.kind"));
    let member = format!(r#"disk[Value({{"kind":{kind},"more":[1],"size":10}})]"#);
    for (detail, blamed) in [
        (format!("Path: {member}.size\nIt is too small"), "disk.size"),
        (format!("expected size, or kind, to be one of [10 20], got {kind}"), "disk.kind"),
    ] {
        let error = ProviderError { path: "disk".parse().unwrap(), summary: "No".into(), detail };
        let demand = demands(&error, &writer, &settings).swap_remove(0);
        assert_eq!(demand, Demand::OtherValue(id(&writer, blamed)));
    }
}

#[test]
fn the_least_nested_arguments_are_kept() {
    let writer = server();
    let ids = ["name", "rules.port", "disk", "disk.size"].map(|path| id(&writer, path));
    let split = writer.arguments.shallowest(&ids, 3);
    assert_eq!(split, (vec![ids[0], ids[1], ids[2]], vec![ids[3]]));
}

#[test]
fn the_members_of_an_enumeration_are_learned_from_one_rejection() {
    let mut tier = Candidates::new("tier", &Type::list(Type::String), 1);
    tier.reject(ValueSlot::First, r#"expected tier to be one of ["A" "B" "C"], got onebx"#);
    tier.begin_second();
    let values =
        [ValueSlot::First, ValueSlot::Second].map(|slot| tier.current(slot).unwrap().clone());
    assert_eq!([&values[..], &tier.further()].concat(), ["A".into(), "B".into(), "C".into()]);
}
