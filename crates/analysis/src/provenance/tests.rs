//! Tracing must not change any value. For seeded expressions over inputs that change, the traced
//! value and what it would have been are compared with two plain evaluations.
//!
//! `TFPROBE_TRACED_EXPRESSIONS=N` tries more of them.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tfprobe_config::eval::evaluate;
use tfprobe_config::load::ModuleFiles;
use tfprobe_config::syntax::{Source, parse_expression};
use tfprobe_model::{Type, Value};

use super::trace::Origin;
use super::{Scope, Traced, ValueTracer};
use crate::objects::Objects;
use crate::source::Sources;
use crate::tests::Sketch;

/// `S`, `L` and `M` stand for an expression that is usually a scalar, a list or a map.
const SCALARS: &[&str] = &[
    "upper(S)",
    r#""${S}-${S}""#,
    "(S == S)",
    "(L == L)",
    "(M != M)",
    "(S == S ? S : S)",
    "try(S, S)",
    "can(S)",
    "coalesce(S, S)",
    "L[0]",
    "L[S]",
    "M.a",
    "M[S]",
    r#"lookup(M, "b", S)"#,
    "lookup(M, S)",
    "element(L, 3)",
    "one(L)",
    "length(L)",
    "length(S)",
    "contains(L, S)",
    r#"join(",", L)"#,
    "jsonencode(L)",
    "jsonencode(M)",
    "(S + S)",
    "(S == S || S != S)",
    "(flag && S == S)",
    "!S",
    "tostring(S)",
    r#"format("%s/%s", S, S)"#,
    "max(L...)",
    r#""%{for it in L}(${it})%{endfor}""#,
    "index(L, S)",
];
const LISTS: &[&str] = &[
    "[S, S]",
    "[S]",
    "[]",
    "tolist(L)",
    "toset(L)",
    "concat(L, L)",
    "flatten([L, [L]])",
    "reverse(L)",
    "slice(L, 0, 1)",
    "distinct(L)",
    "sort(L)",
    "compact(L)",
    "keys(M)",
    "values(M)",
    "setunion(L, L)",
    "setsubtract(L, L)",
    "setintersection(L, L)",
    "coalescelist(L, L)",
    "(S == S ? L : L)",
    "try(L, L)",
    "[for it in L : it if it != S]",
    "[for key, it in L : key]",
    "[for key, it in M : S]",
    "S[*]",
    "L[*]",
    "[M, M][*].a",
    r#"formatlist("%s%s", L, S)"#,
    "chunklist(L, 1)[0]",
    "setproduct(L, L)[0]",
];
const MAPS: &[&str] = &[
    "{ a = S, b = S }",
    "{ a = S }",
    "{ (S) = S }",
    "tomap(M)",
    "merge(M, M)",
    "merge([M, M]...)",
    "zipmap(L, L)",
    "{ for it in L : it => S }",
    "{ for it in L : it => S... }",
    "(S == S ? M : M)",
];
const LEAVES: [&[&str]; 3] = [
    &["text", "number", "flag", "maybe", r#""a""#, r#""1""#, "1", "true", r#""""#],
    &["list", r#"["a", "b"]"#, "[text, number]"],
    &["map", r#"{ a = "a" }"#],
];

fn generate(random: &mut StdRng, kind: usize, depth: usize) -> String {
    let kind = if random.random_bool(0.03) { random.random_range(0..3) } else { kind };
    let is_leaf = depth == 0 || random.random_bool(0.2);
    let form =
        if is_leaf { LEAVES[kind] } else { [SCALARS, LISTS, MAPS][kind] }.choose(random).unwrap();
    let expand =
        |c: char| "SLM".find(c).map_or(c.to_string(), |kind| generate(random, kind, depth - 1));
    form.chars().map(expand).collect()
}

/// Each input's name, what it was and what it is.
fn inputs() -> [(&'static str, Value, Value); 6] {
    let list = |items: &[&str]| Value::list(Type::String, items.iter().map(|it| Value::from(*it)));
    let map =
        |key: &str, value: &str| Value::map(Type::String, [("a", "x".into()), (key, value.into())]);
    [
        ("text", "a".into(), "z".into()),
        ("number", 0_i64.into(), 1_i64.into()),
        ("flag", true.into(), false.into()),
        ("maybe", Value::null(Type::String), "b".into()),
        ("list", list(&["b"]), list(&["c", "a"])),
        ("map", map("b", "1"), map("c", "2")),
    ]
}

#[test]
fn a_traced_value_is_the_evaluators_both_now_and_without_the_changes() {
    let (folder, plan) = Sketch::new("").write();
    let modules = &ModuleFiles::in_folder(folder.path()).unwrap();
    let (sources, objects) = (Sources { folder: folder.path(), modules }, Objects::of(&plan));
    let (mut scope_then, mut scope_now) = (BTreeMap::new(), BTreeMap::new());
    for (name, was, is) in inputs() {
        scope_then.insert(name.to_owned(), was);
        scope_now.insert(name.to_owned(), is);
    }
    let (mut random, mut wrong, mut changed) = (StdRng::seed_from_u64(11), Vec::new(), 0);
    let rounds =
        std::env::var("TFPROBE_TRACED_EXPRESSIONS").map_or(3_000, |it| it.parse().unwrap());
    for round in 0..rounds {
        let tracer = ValueTracer::new(&objects, sources.load(&plan), &sources);
        let bind = |scope: Scope, (id, (name, was, is)): (usize, (&str, Value, Value))| {
            scope.with(name, Traced::from(&is).blame(Origin::Instance(id).into(), (&was).into()))
        };
        let scope = inputs().into_iter().enumerate().fold(Scope::of(&tracer.root), bind);
        let text = generate(&mut random, round % 3, 3);
        let expression = parse_expression(&Source::new("", &text)).unwrap();
        let [was, is] =
            [&scope_then, &scope_now].map(|it| evaluate(&expression, it, &tracer.environment).ok());
        let traced = tracer.evaluate(&expression, &scope);
        if traced.value() != is || traced.has_opaque() {
            let shown = |value: Option<Value>| {
                value.map(|value| format!("{value} of the type {}", value.ty()))
            };
            wrong.push(format!("{text} is {:?}, not {:?}", shown(is), shown(traced.value())));
        } else if let Some((was, is)) = was.zip(is) {
            let (earlier, differs) = (traced.earlier().value(), !was.has_same_content(&is));
            changed += usize::from(differs);
            if !earlier.as_ref().is_some_and(|it| it.has_same_content(&was)) {
                wrong.push(format!("{text} was {was}, not {:?}", earlier.map(|it| it.to_string())));
            } else if differs && traced.all_changes().is_empty() {
                wrong.push(format!("{text} goes from {was} to {is} with no cause"));
            }
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} are wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n")
    );
    assert!(changed > 500, "only {changed} values changed");
}
