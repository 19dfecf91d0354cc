//! Converts a variable's value to its type, where that shows: sets, and `optional` attributes.

use tfprobe_model::PathStep;

use super::functions::call;
use super::operation::{Depth, Operation};
use super::value::{Form, Shape, Value};
use crate::why::source::{Expr, Kind};

fn as_call(wanted: &Expr) -> Option<(&str, &[Expr])> {
    match &wanted.kind {
        Kind::Call { name, arguments, .. } => Some((name, arguments)),
        _ => None,
    }
}

fn shows(wanted: &Expr) -> bool {
    as_call(wanted).is_some_and(|(name, inner)| {
        matches!(name, "set" | "object" | "optional") || inner.iter().any(shows)
    })
}

pub(super) fn convert(value: Value, wanted: &Expr, evaluate: &dyn Fn(&Expr) -> Value) -> Value {
    let Some((name, [inner, rest @ ..])) = as_call(wanted).filter(|_| shows(wanted)) else {
        return value;
    };
    if name == "optional" {
        let is_absent = matches!(value.shape, Shape::Null | Shape::Failed);
        let value =
            if is_absent { rest.first().map_or(Shape::Null.into(), evaluate) } else { value };
        return convert(value, inner, evaluate);
    }
    let run = |arguments: &[Value]| {
        let value = &arguments[0];
        let Some(all) = value.collection() else { return Some(value.clone()) };
        if let Kind::Object(attributes) = &inner.kind {
            let attribute = |(key, wanted): &(Expr, Expr)| {
                let key = key.as_literal()?.as_str()?.to_owned();
                let item = convert(value.child(&PathStep::Key(key.clone())), wanted, evaluate);
                (!item.is_failed()).then_some((key, item))
            };
            return Some(Value::map(attributes.iter().filter_map(attribute)));
        }
        let items = value.items()?.into_iter().map(|item| convert(item, inner, evaluate));
        Some(match all.form {
            Form::Map => Value::map(all.keys.iter().cloned().zip(items)),
            _ => Value::list(items),
        })
    };
    if value.is_opaque() {
        return value;
    }
    let depths = &[Depth::Surface];
    let converted = Operation::new(name, &None, depths, &run).apply(&[value]);
    if name == "set" { call("toset", &[converted], &None) } else { converted }
}
