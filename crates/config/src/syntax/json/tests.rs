use super::*;
use crate::syntax::SyntaxErrorKind;
use crate::syntax::parse_body;
use crate::syntax::tests::outline;

fn parse(json: &str) -> Parsed<Body> {
    parse_json_body(&Source::new("f.tf.json", json))
}

#[track_caller]
fn assert_same(json: &str, native: &str) {
    let native = parse_body(&Source::new("f.tf", native)).unwrap();
    assert_eq!(outline(&parse(json).unwrap()), outline(&native));
}

#[test]
fn lists_and_repeated_keys_give_several_blocks_at_every_level() {
    assert_same(
        r#"[{"//": 1, "resource": {"t": {"a": {}, "b": null}, "t": [{"c": {"//": "${"}}]},
             "resource": {"u": {"d": [[{"x": 1}, {"y": 2}]]}}},
            {"provider": {"p": [{}, {"alias": "${b}"}]}}]"#,
        "resource t a {}\nresource t c {}\nresource u d {\nx = 1\ny = 2\n}\n\
         provider p {}\nprovider p { alias = \"$${b}\" }",
    );
}

#[test]
fn a_string_is_a_template_an_expression_or_itself_by_its_place() {
    assert_same(
        r#"{"variable": {"v": {"type": "list(any)", "default": {"${k}": "${a}"},
                               "validation": {"condition": "${b}"}}},
            "locals": {"depends_on": "a.b", "lifecycle": {"${k}": "x${y}"}},
            "module": {"m": {"providers": {"p": "p.a", "p.b": "p"}}},
            "resource": {"t": {"a": {"provider": "p.a", "depends_on": ["t.b"],
                "lifecycle": {"ignore_changes": "all", "replace_triggered_by": ["t.b[0]"]},
                "provisioner": [{"local-exec": {"when": "destroy"}}]}}},
            "moved": {"from": "t.x", "to": "t.a"}}"#,
        r#"variable v {
             type = list(any)
             default = { "$${k}" = "$${a}" }
             validation { condition = b }
           }
           locals {
             depends_on = "a.b"
             lifecycle = { (k) = "x${y}" }
           }
           module m { providers = { p = p.a, p.b = p } }
           resource t a {
             provider = p.a
             depends_on = [t.b]
             lifecycle {
               ignore_changes = all
               replace_triggered_by = [t.b[0]]
             }
             provisioner local-exec { when = destroy }
           }
           moved {
             from = t.x
             to = t.a
           }"#,
    );
}

#[test]
fn what_no_argument_could_hold_is_a_block() {
    assert_same(
        r#"{"resource": {"t": {"a": {"tags": {"dynamic": "yes"}, "rule": {"n": 1}, "rule": {},
            "spec": [{"port": {"n": 2},
                      "dynamic": {"port": {"for_each": "${c}", "iterator": "i", "content": {}}}}]
        }}}}"#,
        "resource t a {\ntags = { dynamic = \"yes\" }\nrule { n = 1 }\nrule {}\n\
         spec {\nport { n = 2 }\ndynamic port {\nfor_each = c\niterator = i\ncontent {}\n}\n}\n}",
    );
}

#[test]
fn expressions_in_a_string_are_placed_at_that_string() {
    let body = parse("{\"locals\": {\n\"a\": \"\\n\\n${b + c}\"}}").unwrap();
    let template = &body.blocks().next().unwrap().body.attribute("a").unwrap().value;
    assert_eq!(template.children()[1].children()[1].span.to_string(), "f.tf.json:2:6");
}

#[test]
fn what_the_engines_refuse_is_refused_with_its_place() {
    for (json, place) in [
        ("", "1:1"),
        ("null", "1:1"),
        ("{\n\"é\": 1,}", "2:8"),
        ("{} // c", "1:4"),
        ("[1]", "1:2"),
        (r#"{"resource": {"t": {}}}"#, "1:20"),
        (r#"{"output": {"o": "x"}}"#, "1:18"),
        (r#"{"locals": {"a": 1, "a": 2}}"#, "1:21"),
        (r#"{"locals": {"a": "${"}}"#, "1:18"),
    ] {
        let error = parse(json).expect_err(json);
        assert_eq!(error.kind, SyntaxErrorKind::Invalid, "{json}");
        assert_eq!(error.span.to_string(), format!("f.tf.json:{place}"), "{json}: {error}");
    }
}

#[test]
fn deep_nesting_is_a_limit_even_on_a_small_stack() {
    let nested = |depth| {
        parse(&format!(r#"{{"locals": {{"a": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth)))
    };
    let check = move || {
        nested(MAX_JSON_NESTING - 2).unwrap();
        for depth in [MAX_JSON_NESTING - 1, 500, 20_000] {
            assert_eq!(nested(depth).unwrap_err().kind, SyntaxErrorKind::Limit);
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}
