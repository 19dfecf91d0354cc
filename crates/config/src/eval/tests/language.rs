//! Operators, templates, `for`, splats, `try` and errors.

use tfprobe_model::Value;

use super::{NEWEST, check, environment, parsed, run, scope, shown};
use crate::eval::{Environment, EvalErrorKind, EvalResult, Scope, apply, references};
use crate::syntax::Operator;

#[test]
fn a_conditional_takes_its_type_from_both_results() {
    check(
        NEWEST,
        r#"
        true ? 1 : "a" ==> "1" of string
        true ? [] : ["a"] ==> [] of list(string)
        true ? null : 1 ==> null of number
        true ? 1 : [] ==> fails
        true ? 1 : {}.a ==> 1 of number
        true ? 1 : "a${{}.a}" ==> "1" of string
        true ? [] : [{}.a] ==> [] of list(any)
        flag ? 1 : {}.a ==> unknown of any
        null ? 1 : 2 ==> fails
        true ? "a" : secret ==> "a" of string, sensitive
    "#,
    );
}

#[test]
fn logic_short_circuits_only_on_newer_engines() {
    let table = |a, b| format!("true || [][0] ==> {a}\nflag && false ==> {b}");
    check(NEWEST, &table("true of bool", "false of bool"));
    check("tofu@1.9.1", &table("fails", "unknown of bool"));
}

#[test]
fn refinements_decide_only_on_engines_that_have_them() {
    let texts = [
        r#""a-${text}" != """#,
        "upper(text) != null",
        "(flag ? 1 : 2) > 0",
        "length(texts) >= -1",
    ];
    for text in texts {
        check(NEWEST, &format!("{text} ==> true of bool"));
        check("terraform@1.5.7", &format!("{text} ==> unknown of bool"));
    }
    check(NEWEST, r#""a${text}" != "b" ==> unknown of bool"#);
}

#[test]
fn for_and_splats_handle_nulls_unknowns_and_marks() {
    check(
        NEWEST,
        r#"
        {for k, v in ["a", "a"] : v => k...} ==> {"a":[0,1]} of object({a = tuple([number, number])})
        {for v in ["a", "a"] : v => 1} ==> fails
        [for v in [1, 2] : v if flag] ==> unknown of any
        [for v in [] : v if "x"] ==> fails
        [for v in null : v] ==> fails
        [for v in sensitive([1]) : 2] ==> [2] of tuple([number]), sensitive
        null[*] ==> [] of tuple([])
        toset([{a = 1}])[*].a ==> [1] of list(number)
        slice(tolist([{a = 1}]), 0, 0)[*].a ==> [] of list(number)
        texts[*] ==> unknown of list(string)
        text[*] ==> unknown of any
        {(text) = 1} ==> unknown of any
        "%{for v in [1, secret]}${v},%{endfor}" ==> "1,hunter2," of string, sensitive
        max([1, 3, 2]...) ==> 3 of number
    "#,
    );
}

#[test]
fn nothing_picks_a_branch_on_what_is_not_computable() {
    check(
        NEWEST,
        r#"
        try({}.a, 2) ==> 2 of number
        try([text], 2) ==> unknown of any
        can({}.a) ==> false of bool
        try(provider::a::b(), 2) ==> not computable
        can(provider::a::b()) ==> not computable
        coalesce(provider::a::b(), 2) ==> not computable
        provider::a::b() ? 1 : 1 ==> not computable
        true ? 1 : provider::a::b() ==> not computable
        true ? "a" : provider::a::b() ==> "a" of string
        true ? 1 : length(provider::a::b()) ==> 1 of number
        false && provider::a::b() ==> false of bool
        flag && provider::a::b() ==> not computable
        [for v in [1] : v if provider::a::b()] ==> not computable
        try([provider::a::b(), {}.a], 2) ==> 2 of number
    "#,
    );
    let unspecified = apply(&Operator::Unspecified, &[], &environment(NEWEST));
    assert_eq!(shown(&unspecified), "not computable");
}

#[test]
fn an_old_try_is_unknown_if_its_argument_mentions_an_unknown() {
    check(NEWEST, "try([1, text][0], 2) ==> 1 of number");
    check("terraform@1.5.7", "try([1, text][0], 2) ==> unknown of any");
    let expression = parsed("[for v in a.b[0] : v.c + d[e].f]");
    let found =
        Vec::from_iter(references(&expression).into_iter().map(|reference| reference.span.text()));
    assert_eq!(found, ["a.b[0]", "d", "e"]);
}

#[test]
fn an_error_has_its_place_and_kind_and_shows_no_secret() {
    let error = |text| run(NEWEST, text, &scope()).unwrap_err();
    assert_eq!(error("[1,\n  nope]").to_string(), "test.tf:2:3: there is no variable `nope`");
    assert_eq!(error("nope").kind, EvalErrorKind::UndefinedVariable("nope".into()));
    assert_eq!(error("nope()").kind, EvalErrorKind::UnknownFunction("nope".into()));
    assert!(matches!(error("{a = 1}.b").kind, EvalErrorKind::MissingKey { key, .. } if key == "b"));
    assert_eq!(error("upper()").message, "upper: it takes 1 argument, not 0");
    for text in
        ["{}[secret]", "lookup({}, secret)", "secret + 1", "{for v in [1, 2] : secret => v}"]
    {
        assert!(!error(text).to_string().contains("hunter2"), "{text}");
    }
}

#[test]
fn a_scope_can_replace_a_function() {
    struct Shouting;
    impl Scope for Shouting {
        fn variable(&self, _: &str) -> Option<Value> {
            None
        }

        fn call(&self, name: &str, arguments: &[Value], _: &Environment) -> Option<EvalResult> {
            (name == "lower").then(|| Ok(format!("{}!", arguments[0]).into()))
        }
    }
    let result = run(NEWEST, r#"[for v in [1] : upper("a${lower(v)}")][0]"#, &Shouting);
    assert_eq!(result.unwrap().as_str(), Some("A1!"));
}
