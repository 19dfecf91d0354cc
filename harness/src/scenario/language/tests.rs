//! Each value and text that the `as_released` tests expect is what tfprobe 0.1.0 gives.

use std::path::Path;

use tfprobe_config::functions;
use tfprobe_config::syntax::Source;
use tfprobe_model::{EngineName, EngineVersion, Value};
use tfprobe_session::configuration::Templates;
use tfprobe_system::error::Result;

use super::{Keyword, Names, parse_file};

fn names() -> Names {
    let matrix = Value::parse_json(r#"{"link": "a\"b", "map": {"z": 1, "a": 2}}"#).unwrap();
    Names::new(Path::new("."), "").for_case(&matrix, "space")
}

fn evaluate_in(names: &Names, expression: &str) -> Result<Value> {
    let body = parse_file(&Source::new("file", format!("a = {expression}\n")))?;
    names.evaluate(&body.attribute("a").unwrap().value)
}

fn evaluate(expression: &str) -> Result<Value> {
    evaluate_in(&names(), expression)
}

fn render(template: &str) -> Result<String> {
    names().render(&Source::new("main.tf.tftpl", template))
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, json) in cases {
        let value = evaluate(expression).unwrap_or_else(|error| panic!("{expression}: {error}"));
        assert_eq!(value.to_string(), *json, "{expression}");
    }
}

#[test]
fn as_released_keys_keep_their_written_order_until_a_function_sorts_them() {
    for (expression, keys) in [
        ("{ z = 1, a = 2, (\"z\") = 3 }", "z a"),
        ("{ for k in [\"z\", \"a\"] : k => 1 }", "z a"),
        ("{ for k, v in { z = 1, a = 2 } : \"${k}${v}\" => k... }", "z1 a2"),
        ("true ? [{ m = { z = 1, a = 2 } }][0].m : {}", "z a"),
        ("[for m in [{ z = 1, a = 2 }] : m][0]", "z a"),
        ("merge({ z = 1 }, { a = 2 })", "a z"),
        ("lookup({ m = { z = 1, a = 2 } }, \"m\", {})", "a z"),
        ("concat([{ z = 1, a = 2 }])[0]", "a z"),
        ("matrix.map", "a z"),
    ] {
        let names = names();
        let value = evaluate_in(&names, expression).unwrap();
        let entries = names.written_entries(&value);
        let found = Vec::from_iter(entries.iter().map(|(key, _)| key.as_str()));
        assert_eq!(found.join(" "), keys, "{expression}");
    }
}

#[test]
fn a_written_order_outlives_other_maps_and_never_passes_to_them() {
    let names = names();
    let kept = evaluate_in(&names, "{ z = 1, a = 2 }").unwrap();
    let mixed = "[for n in range(3000) : [for k, v in n % 2 == 0 ? { z = 1, a = 2 } : { a = 1, z = 2 } : v]]";
    let orders = evaluate_in(&names, &format!("distinct({mixed})")).unwrap();
    assert_eq!(orders.to_string(), "[[1,2]]");
    assert_eq!(names.written_entries(&kept)[0].0, "z");
}

#[test]
fn as_released_nothing_is_converted() {
    assert_values(&[
        ("true ? 1 : \"a\"", "1"),
        ("false ? [1] : { a = true }", r#"{"a":true}"#),
        ("true ? [1, \"a\"] : []", r#"[1,"a"]"#),
        ("true ? 1 : matrix.nothing", "1"),
        ("[for a in [] : a if a.b.c && nothing]", "[]"),
        ("range(2) == [0, 1]", "true"),
        ("concat(range(1), [\"a\"]) != [0, \"a\"]", "false"),
        ("1 == \"1\"", "false"),
        ("contains([range(1), null], [0])", "true"),
        ("[contains([null], null), contains([1], \"1\")]", "[true,false]"),
        ("lookup({ a = \"x\" }, \"b\", 1)", "1"),
        ("lookup({ a = null }, \"a\", 1)", "null"),
        ("[concat(), merge()]", "[[],{}]"),
        ("[0 * -1, -0, \"${-0}s\"]", r#"[0,0,"0s"]"#),
        ("length(range(100000))", "100000"),
        ("jsonencode({ z = \"<$${\", a = 1.50 })", r#""{\"a\":1.5,\"z\":\"<${\"}""#),
        ("{ matrix.link = namespace }", r#"{"a\"b":"space"}"#),
    ]);
}

#[test]
fn as_released_keywords_pass_through_lists_and_conditionals() {
    let keyword = |expression| Keyword::of(&evaluate(expression).unwrap());
    assert_eq!(keyword("true ? unknown : \"a\""), Some(Keyword::Unknown));
    assert_eq!(keyword("[null, 1, known][2]"), Some(Keyword::Known));
    assert_eq!(keyword("lookup({ a = \"x\" }, \"b\", unknown)"), Some(Keyword::Unknown));
    assert_eq!(keyword("\"unknown\""), None);
    assert!(Keyword::occurs_in(&evaluate("{ a = [known] }").unwrap()));
}

#[test]
fn what_the_engines_do_not_parse_is_refused() {
    for (expression, cause) in [
        ("\"a\nb\"", "no closing quote on its line"),
        ("true &&\n  true", "expected an expression"),
        ("true\n  ? 1\n  : 2", "but found `?`"),
        ("[[1, 2]].0.1", "write them as `[0][1]`"),
        ("[<<E\nEND\n  E, 1]", "this heredoc never ends"),
    ] {
        let error = evaluate(expression).expect_err(expression).to_string();
        assert!(error.contains(cause), "{expression}: {error}");
    }
}

#[test]
fn an_index_after_a_dotted_splat_applies_to_each_item_as_in_the_engines() {
    assert_values(&[
        ("[{ a = [1] }, { a = [2] }].*.a.0", "[1,2]"),
        ("[{ a = [1] }, { a = [2] }].*.a[0]", "[1]"),
    ]);
}

#[test]
fn as_released_heredocs_and_broken_lines_are_read() {
    assert_values(&[
        ("([1]\n  != [] &&\n  true\n  ? 1\n  : 2)", "1"),
        ("{ a = matrix.link.*\n -1 = 2 }", r#"{"-1":2,"a":["a\"b"]}"#),
        ("<<-E\n    a\n  \n\n    b\n  E", r#""  a\n\n\n  b\n""#),
        ("<<-E\n  %{ if true ~}\n  a\n  %{ endif ~}\n  b\n  E", r#""  a\n  b\n""#),
    ]);
}

#[test]
fn as_released_templates_are_rendered() {
    for (template, text) in [
        ("a\n  %{~ if true ~}  \n\nb \n%{~ endif }", "a\nb "),
        ("${1}", "1"),
        ("${null} ${true} ${[]} ${{}}", "null true [] {}"),
        (
            "${[1, { z = [\"a\\n\"], a = null }]}",
            "[\n  1,\n  {\n    \"z\" = [\n      \"a\\n\"\n    ]\n    \"a\" = null\n  }\n]",
        ),
        ("${[\"$${a.b}\", \"$${\"]}", "[\n  \"${a.b}\",\n  \"$${\"\n]"),
        ("%{ for k, v in { z = 1, a = 2 } }${k}%{ endfor }", "za"),
        ("${jsonencode(\"<$${a}\\u0008\")}", r#""<\u0024{a}\u0008""#),
        ("${\"\\\"\"}${matrix.link}", "\"a\"b"),
    ] {
        assert_eq!(render(template).unwrap(), text, "{template}");
    }
}

#[test]
fn a_value_between_quotes_must_not_hold_syntax() {
    for template in [
        "\"${matrix.link}\"",
        "\"${\"\\\"\"}\"",
        "%{ for a in [1] }\"${true ? matrix.link : a}\"%{ endfor }",
        "\"%{ if false }%{ else }${matrix.link}%{ endif }\"",
    ] {
        let error = render(template).unwrap_err().to_string();
        assert!(error.contains("between quotes"), "{template}: {error}");
    }
}

#[test]
fn every_function_of_both_engines_is_there_and_numbers_are_exact() {
    for function in functions::all(&EngineVersion::newest(EngineName::Terraform)) {
        let error = evaluate(&format!("{}()", function.name)).err().map(|error| error.to_string());
        assert!(!error.unwrap_or_default().contains("no function"), "{}", function.name);
    }
    assert_values(&[
        ("upper(format(\"%s-%02d\", namespace, 7))", r#""SPACE-07""#),
        ("try(matrix.nothing, range(1, 3))", "[1,2]"),
        ("tolist([\"a\"]) == [\"a\"]", "true"),
        ("100000000000000000001 + 1", "100000000000000000002"),
    ]);
}

#[test]
fn what_has_no_fixed_value_or_would_mislead_is_refused() {
    for (expression, cause) in [
        ("timestamp() == \"\"", "`timestamp` has no fixed"),
        ("try(uuid(), 1)", "`uuid` has no fixed"),
        ("plantimestamp()", "the time at which"),
        ("tonumber(\"Inf\")", "finite"),
        ("1 / 0", "divides by zero"),
        ("jsonencode(sensitive(1))", "would hide nothing"),
        ("{ \"a.b\" = 1, \"a.b\" = 2 }", "already has the key \"a.b\""),
        ("[range(60000), range(60000)]", "limit of 100000 numbers"),
    ] {
        let error = evaluate(expression).expect_err(expression).to_string();
        assert!(error.contains(cause), "{expression}: {error}");
    }
}

#[test]
fn what_the_file_functions_find_is_noted() {
    let folder = tempfile::tempdir().unwrap();
    let checksums = |inner: Option<&str>| {
        std::fs::write(folder.path().join("outer"), "${try(file(\"inner\"), 0) != \"\"}").unwrap();
        inner.inspect(|text| std::fs::write(folder.path().join("inner"), text).unwrap());
        let names = Names::new(folder.path(), "");
        assert_eq!(evaluate_in(&names, "templatefile(\"outer\", {})").unwrap(), true.into());
        names.file_checksums()
    };
    let [absent, one, same, other] = [None, Some("1"), Some("1"), Some("2")].map(checksums);
    assert!(absent != one && one == same && one != other);
}

/// Each shape is the text before a value, the value, and the text after it, which nest it once.
const SHAPES: [(&str, &str, &str); 14] = [
    ("[", "1", "]"),
    ("(", "1", ")"),
    ("{ a = ", "1", " }"),
    ("concat(", "[]", ")"),
    ("[0][", "0", "]"),
    ("[for a in ", "[1]", " : a]"),
    ("\"${", "1", "}\""),
    ("<<E\n${", "1", "}\nE\n"),
    ("!", "true", ""),
    ("- ", "1", ""),
    ("", "1", " + 1"),
    ("", "true", " && true"),
    ("false ? 0 : ", "1", ""),
    ("", "1", "[*]"),
];

fn nest((before, value, after): (&str, &str, &str), depth: usize) -> String {
    format!("{}{value}{}", before.repeat(depth), after.repeat(depth))
}

#[track_caller]
fn assert_too_deep<T>(outcome: Result<T>, what: &str) {
    let message = outcome.err().unwrap_or_else(|| panic!("{what} is accepted")).to_string();
    assert!(message.contains("the limit of"), "{what}: {message}");
}

#[test]
fn nesting_of_every_kind_works_up_to_the_limit_and_is_refused_beyond() {
    let work = || {
        for shape in SHAPES {
            let (deep, too_deep) = (nest(shape, 60), nest(shape, 20_000));
            evaluate(&deep).unwrap_or_else(|error| panic!("{shape:?}: {error}"));
            render(&format!("\"${{length([{deep}])}}\"")).unwrap();
            assert_too_deep(evaluate(&too_deep), &nest(shape, 1));
            assert_too_deep(render(&format!("${{{too_deep}}}")), &nest(shape, 1));
        }
        for shape in [("%{if true}", "x", "%{endif}"), ("%{for a in [1]}", "x", "%{endfor}")] {
            assert_eq!(render(&nest(shape, 60)).unwrap(), "x");
            assert_too_deep(render(&nest(shape, 20_000)), shape.0);
        }
        evaluate(&nest(("(", &nest(("", "1", " + 1"), 128), ")"), 63)).unwrap();
        let list = nest(("[", "a", "]"), 40);
        let built = format!("[for a in {} : {list}]", list.replace('a', "1"));
        assert_too_deep(evaluate(&built), "a built value");
    };
    // The stack is a quarter the size of a thread's usual one.
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}
