use std::sync::Arc;

use tfprobe_model::schema::{Nesting, Presence};
use tfprobe_model::{Type, Value};

use super::plan::plan;
use super::response::saved;
use super::*;

fn string(name: &str, presence: Presence, change: impl FnOnce(&mut Field)) -> Field {
    let mut field = Field::new(name, Shape::Plain(Type::String), presence);
    change(&mut field);
    field
}

fn nested(nesting: Nesting, inner: Vec<Field>) -> Field {
    Field::new("n", Shape::Nested(nesting, inner), Presence::OptionalComputed)
}

fn with_default(name: &str) -> Field {
    string(name, Presence::OptionalComputed, |field| field.default = Some("d".into()))
}

fn value(fields: &[Field], json: &str) -> Value {
    fit(&Value::parse_json(&json.replace('\'', "\"")).unwrap(), &object_type(fields)).unwrap()
}

/// Returns the planned state and the paths that force a replacement, or the summary of the error.
fn planned(fields: &[Field], [prior, proposed, config]: [&str; 3]) -> String {
    match plan(
        fields,
        &value(fields, prior),
        &value(fields, proposed),
        &value(fields, config),
        Value::MISSING,
    ) {
        Ok(plan) => {
            let paths =
                String::from_iter(plan.requires_replace.iter().map(|path| format!(" {path}")));
            format!("{}{paths}", plan.state).replace('"', "'")
        }
        Err(Problem::Reported(failure)) => failure.summary.to_owned(),
        Err(Problem::Mistake(message)) => panic!("{message}"),
    }
}

#[test]
fn a_default_that_differs_from_the_state_makes_computed_attributes_unknown() {
    let fields = [with_default("a"), string("c", Presence::Computed, |_| {})];
    let (same, other) = ("{'a':'d','c':'1'}", "{'a':'x','c':'1'}");
    assert_eq!(planned(&fields, [same, same, "{}"]), same);
    assert_eq!(planned(&fields, [other, other, "{}"]), "{'a':'d','c':unknown}");
}

#[test]
fn the_default_of_a_nested_attribute_wins_over_those_inside_it() {
    let inner = vec![with_default("a"), string("c", Presence::Computed, |_| {})];
    let mut fields = [nested(Nesting::Single, inner)];
    assert_eq!(planned(&fields, ["null", "{}", "{}"]), "{'n':unknown}");
    assert_eq!(planned(&fields, ["null", "{'n':{}}", "{'n':{}}"]), "{'n':{'a':'d','c':unknown}}");
    fields[0].default = value(&fields, "{'n':{'a':'outer','c':'1'}}").get("n").cloned();
    assert_eq!(planned(&fields, ["null", "{}", "{}"]), "{'n':{'a':'outer','c':unknown}}");
}

#[test]
fn defaults_can_make_the_members_of_a_set_equal() {
    let fields = [nested(Nesting::Set, vec![with_default("a"), with_default("b")])];
    let (state, config) =
        ("{'n':[{'a':'1','b':'d'},{'a':'2','b':'d'}]}", "{'n':[{'a':'1'},{'a':'2'}]}");
    assert_eq!(planned(&fields, ["null", config, config]), state);
    assert_eq!(planned(&fields, [state, state, config]), "Duplicate Set Element");
}

#[test]
fn a_path_that_forces_a_replacement_enters_lists_and_maps_but_not_sets() {
    for (nesting, prior, next, path) in [
        (Nesting::List, "{'n':[{'a':'1'}]}", "{'n':[{'a':'1'},{'a':'2'}]}", " n[1].a"),
        (Nesting::Map, "{'n':{'k':{'a':'1'}}}", "{'n':{'k':{'a':'2'}}}", " n.k.a"),
        (Nesting::Set, "{'n':[{'a':'1'}]}", "{'n':[{'a':'2'}]}", " n"),
        // No modifier runs in an object that is gone.
        (Nesting::List, "{'n':[{'a':'1'},{'a':'2'}]}", "{'n':[{'a':'1'}]}", ""),
    ] {
        let forces = |field: &mut Field| field.modifiers.push(PlanModifier::RequiresReplace);
        let fields = [nested(nesting, vec![string("a", Presence::Required, forces)])];
        assert_eq!(planned(&fields, [prior, next, next]), format!("{next}{path}"));
    }
}

#[test]
fn no_blocks_count_as_not_configured() {
    let inner = vec![string("a", Presence::Optional, |_| {})];
    let mut fields = [Field::new("b", Shape::Block(Nesting::List, inner), Presence::Optional)];
    fields[0].modifiers.push(PlanModifier::RequiresReplaceIfConfigured);
    let (none, one) = ("{'b':[]}", "{'b':[{'a':'1'}]}");
    assert_eq!(planned(&fields, [one, none, none]), none);
    assert_eq!(planned(&fields, [none, one, one]), format!("{one} b"));
}

#[test]
fn semantic_equality_finds_each_member_of_a_set() {
    let ignoring_case = Formula(Arc::new(|names| {
        Ok(names[0].1.to_string().eq_ignore_ascii_case(&names[1].1.to_string()).into())
    }));
    let name = string("a", Presence::Required, |field| field.semantic_equals = Some(ignoring_case));
    let fields = [nested(Nesting::Set, vec![name])];
    let response = value(&fields, "{'n':[{'a':'a'},{'a':'b'},{'a':'c'}]}");
    let before = value(&fields, "{'n':[{'a':'B'},{'a':'a'}]}");
    assert_eq!(
        saved(&fields, &response, &before, false).ok(),
        Some(value(&fields, "{'n':[{'a':'a'},{'a':'B'},{'a':'c'}]}"))
    );
}
