//! The functions that scenarios and templates can call.

use std::cell::Cell;

use hcl::Value;
use hcl::eval::{Context, Func, FuncArgs, FuncDef, ParamType};
use serde_json::Value as Json;

use super::value::{from_json, to_json};

/// How many numbers `range` gives in one expression or template. All its calls count together,
/// because loops within loops could otherwise run for ever.
const MAX_RANGE: u64 = 100_000;

thread_local!(static RANGE_LEFT: Cell<u64> = const { Cell::new(MAX_RANGE) });

pub(super) fn renew_allowance() {
    RANGE_LEFT.set(MAX_RANGE);
}

type Function = (&'static str, usize, fn(&[Json]) -> Option<Json>);

const FUNCTIONS: [Function; 10] = [
    ("concat", 2, |a| {
        Some(
            a.iter()
                .map(Json::as_array)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
        )
    }),
    ("contains", 2, |a| Some(a[0].as_array()?.contains(&a[1]).into())),
    ("endswith", 2, |a| Some(a[0].as_str()?.ends_with(a[1].as_str()?).into())),
    ("join", 2, |a| {
        Some(
            a[1].as_array()?
                .iter()
                .map(Json::as_str)
                .collect::<Option<Vec<_>>>()?
                .join(a[0].as_str()?)
                .into(),
        )
    }),
    ("jsonencode", 1, |a| Some(a[0].to_string().into())),
    ("length", 1, |a| {
        Some(a[0].as_array().map(Vec::len).or(a[0].as_object().map(|map| map.len()))?.into())
    }),
    ("lookup", 3, |a| Some(a[0].as_object()?.get(a[1].as_str()?).unwrap_or(&a[2]).clone())),
    ("merge", 2, |a| {
        Some(Json::Object(
            a.iter()
                .map(Json::as_object)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flat_map(Clone::clone)
                .collect(),
        ))
    }),
    ("range", 1, |a| Some((0..a[0].as_u64()?).collect())),
    ("startswith", 2, |a| Some(a[0].as_str()?.starts_with(a[1].as_str()?).into())),
];

/// The evaluator takes plain function pointers, so each function is picked by a constant.
fn call<const INDEX: usize>(args: FuncArgs) -> Result<Value, String> {
    let (name, arity, function) = FUNCTIONS[INDEX];
    let args: Vec<_> = args.into_values().iter().map(to_json).collect();
    if let ("range", Some(count)) = (name, args.first().and_then(Json::as_u64)) {
        let too_many = || format!("this goes past the limit of {MAX_RANGE} numbers in all");
        RANGE_LEFT.set(RANGE_LEFT.get().checked_sub(count).ok_or_else(too_many)?);
    }
    let fits = args.len() == arity || matches!(name, "concat" | "merge");
    let result = fits.then(|| function(&args)).flatten();
    result
        .map(|json| from_json(&json))
        .ok_or_else(|| format!("it cannot take {}", Json::from(args)))
}

pub(super) fn names() -> [&'static str; FUNCTIONS.len()] {
    FUNCTIONS.map(|(name, ..)| name)
}

pub(super) fn declare(context: &mut Context) {
    let calls: [Func; FUNCTIONS.len()] = [
        call::<0>, call::<1>, call::<2>, call::<3>, call::<4>, call::<5>, call::<6>, call::<7>,
        call::<8>, call::<9>,
    ];
    for (name, call) in names().into_iter().zip(calls) {
        context.declare_func(name, FuncDef::builder().variadic_param(ParamType::Any).build(call));
    }
}
