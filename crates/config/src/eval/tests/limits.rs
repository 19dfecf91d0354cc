//! Large and deep input.

use std::collections::BTreeMap;

use tfprobe_model::{Type, Value};

use super::{NEWEST, environment, parsed, run, scope, shown};
use crate::eval::evaluate;
use crate::syntax::MAX_HEIGHT;

/// Binds `v` to `first`, and then `times` over to `next`, which refers to the `v` before it.
fn repeated(first: &str, next: &str, times: usize) -> String {
    (0..times).fold(first.to_owned(), |inner, _| format!("[for v in [{inner}] : {next}][0]"))
}

#[test]
fn growth_and_work_past_a_limit_are_refused_and_not_caught() {
    let mut environment = environment(NEWEST);
    (environment.limits.work, environment.limits.size) = (20_000, 100_000);
    let nested_loops =
        "[for a in range(99) : [for b in range(99) : [for c in range(99) : 1 if false]]]";
    let product = "setproduct(range(999), range(999), range(999))";
    let doubled = ["[v, v]", r#""${v}${v}""#].map(|next| repeated(r#""ab""#, next, 20));
    for text in [nested_loops, product, &doubled[0], &doubled[1], "1e9999 * 1e9999"] {
        let result = evaluate(&parsed(&format!("try({text}, 1)")), &scope(), &environment);
        assert_eq!(shown(&result), "past a limit", "{text}");
    }
}

#[test]
fn the_deepest_expressions_and_values_fit_a_small_stack() {
    let deepest = environment(NEWEST).limits.depth;
    let on_small_stack = move || {
        let sum = vec!["1"; MAX_HEIGHT - 1].join(" + ");
        assert_eq!(run(NEWEST, &sum, &scope()).unwrap(), Value::from(MAX_HEIGHT - 1));
        let nest = |leaf: Value| (1..deepest).fold(leaf, |inner, _| Value::tuple([inner]));
        let values = [("a", nest(1_i64.into())), ("b", nest("1".into()))];
        let scope = BTreeMap::from(values.map(|(name, value)| (name.to_owned(), value)));
        let result = run(NEWEST, "toset([true ? a : b]) == toset([b])", &scope);
        assert_eq!(result.unwrap(), Value::from(true));
        assert_eq!(shown(&run(NEWEST, "[[a]]", &scope)), "past a limit");
    };
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(on_small_stack)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_large_value_is_shared_and_converted_only_once() {
    let items = || (0..1000_usize).map(Value::from);
    let values = [("list", Value::list(Type::Number, items())), ("tuple", Value::tuple(items()))];
    let scope = BTreeMap::from(values.map(|(name, value)| (name.to_owned(), value)));
    let environment = environment(NEWEST);
    let value = |text: &str| evaluate(&parsed(text), &scope, &environment).unwrap();
    let is_shared = |a: Value, b: Value| std::ptr::eq(a.items().unwrap(), b.items().unwrap());
    for text in ["try(list)", "true ? list : []", "tolist(list)", r#"lookup({a = list}, "a")"#] {
        assert!(is_shared(value(text), value("list")), "{text}");
    }
    assert!(is_shared(value("true ? tuple : []"), value("true ? tuple : []")));
    assert_eq!(value("false ? tuple : []"), Value::list(Type::Number, []));
}
