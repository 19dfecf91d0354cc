//! Calls a function by its name.

use tfprobe_model::PathStep;

use super::collections::{self, is_present};
use super::operation::{Depth, Operation};
use super::scalars::{self, beyond_us};
use super::trace::Node;
use super::value::{Shape, Value};
use crate::why::source::Place;

/// Engines leave these unknown in every plan.
const IMPURE: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

/// A change in an argument of these is sure to change the result, computed or not.
const ONE_TO_ONE: [&str; 19] = [
    "<<-",
    "${}",
    "base64encode",
    "base64gzip",
    "base64sha256",
    "base64sha512",
    "indent",
    "join",
    "jsonencode",
    "md5",
    "sha1",
    "sha256",
    "sha512",
    "strrev",
    "textencodebase64",
    "tostring",
    "urlencode",
    "uuidv5",
    "yamlencode",
];

pub(super) fn call(name: &str, mut arguments: &[Value], place: &Option<Place>) -> Value {
    if IMPURE.contains(&name) {
        let because = Node::Impure(name.to_owned(), place.clone());
        return Value::unknown(because.into(), Value::opaque(name));
    }
    if arguments.is_empty() {
        return match name {
            "${}" => Value::text(""),
            "merge" => Value::map([]),
            _ => Value::opaque(name),
        };
    }
    let is_always =
        |it: &Value, flag| [it, &it.earlier()].iter().all(|it| it.as_bool() == Some(flag));
    if matches!(name, "&&" | "||") && arguments.iter().any(|it| is_always(it, name == "||")) {
        return Value::from(Shape::Bool(name == "||"))
            .using(Value::list(arguments.to_vec()).all_inputs());
    }
    if name == "coalesce" {
        // What follows an argument that is and was there is never looked at.
        let decides = |it: &Value| is_present(&it.if_unchanged()) && is_present(&it.earlier());
        arguments =
            &arguments[..arguments.iter().position(decides).map_or(arguments.len(), |at| at + 1)];
    }
    if name == "formatlist" {
        return format_each(arguments, place);
    }
    let unknown_function = |arguments: &[Value]| beyond_us(name, arguments);
    let known = collections::find(name).or_else(|| Some((&[Depth::Whole], scalars::find(name)?)));
    let mut operation = Operation {
        name,
        place,
        depths: known.map_or(&[Depth::Whole], |(depths, _)| depths),
        run: known.as_ref().map_or(&unknown_function as _, |(_, run)| run as _),
        catches: matches!(name, "try" | "can"),
        is_one_to_one: ONE_TO_ONE.contains(&name),
    };
    let failed = arguments.iter().take_while(|it| it.is_failed()).count();
    let depths = [vec![Depth::Surface; failed], vec![Depth::Guarded, Depth::Passed]].concat();
    let first_that_works = |all: &[Value]| all.iter().find(|it| !it.is_failed()).cloned();
    let works = |all: &[Value]| Some(Shape::Bool(!all[0].is_failed()).into());
    match name {
        "try" => (operation.depths, operation.run) = (&depths, &first_that_works),
        "can" => operation.run = &works,
        _ => {}
    }
    operation.apply(arguments)
}

/// `formatlist`, in which each item is unknown or changed by itself.
fn format_each(arguments: &[Value], place: &Option<Place>) -> Value {
    let run = |arguments: &[Value]| {
        let length = arguments.iter().find_map(|it| Some(it.collection()?.len())).unwrap_or(1);
        let item = |at: usize| {
            let pick =
                |it: &Value| it.collection().map_or(it.clone(), |_| it.child(&PathStep::Index(at)));
            call("format", &arguments.iter().map(pick).collect::<Vec<_>>(), place)
        };
        Some(Value::list((0..length).map(item)))
    };
    Operation::new("formatlist", place, &[Depth::Surface], &run).apply(arguments)
}
