//! Reads the `configuration` in a plan's JSON, for a module whose source is not at hand. It lists
//! what each argument refers to, and has no locals, `lifecycle`, dynamic blocks or lines.

use serde_json::Value as Json;

use super::json::reference;
use super::module::{Body, Module};
use super::syntax::{Expr, Kind};

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

/// The names of its resources, data sources and module calls.
pub(super) fn block_names(outline: &Json) -> impl Iterator<Item = String> {
    let resources = items(&outline["resources"]).filter_map(|it| it["address"].as_str());
    let calls = entries(&outline["module_calls"]).map(|(name, _)| format!("module.{name}"));
    resources.map(str::to_owned).chain(calls)
}

pub(super) fn module(outline: &Json) -> Module {
    let mut module = Module::default();
    for resource in items(&outline["resources"]) {
        let kind = resource["mode"].as_str().filter(|mode| *mode != "managed");
        let labels = ["type", "name"].map(|key| resource[key].as_str().unwrap_or_default());
        module.add(kind.unwrap_or("resource"), &labels, None, body(resource));
    }
    for (kind, key) in
        [("module", "module_calls"), ("output", "outputs"), ("variable", "variables")]
    {
        for (name, block) in entries(&outline[key]) {
            module.add(kind, &[name], None, body(block));
        }
    }
    module
}

fn body(block: &Json) -> Body {
    let mut body = nested(&block["expressions"]);
    let settings = [
        ("count", "count_expression"),
        ("for_each", "for_each_expression"),
        ("value", "expression"),
    ];
    for (name, key) in settings {
        body.arguments.extend(block.get(key).map(|it| (name.to_owned(), expression(it))));
    }
    let default = block.get("default").map(|it| ("default".to_owned(), Expr::literal(it.clone())));
    let depends_on = items(&block["depends_on"]).filter_map(Json::as_str).map(reference);
    body.arguments.extend(default);
    body.arguments.extend(
        (block["sensitive"] == true).then(|| ("sensitive".to_owned(), Expr::literal(true))),
    );
    body.arguments.insert("depends_on".to_owned(), Kind::List(depends_on.collect()).at(None));
    body
}

fn nested(expressions: &Json) -> Body {
    let mut body = Body::default();
    body.arguments.extend(entries(expressions).map(|(name, it)| (name.clone(), expression(it))));
    body
}

fn expression(json: &Json) -> Expr {
    if let Some(constant) = json.get("constant_value") {
        return Expr::literal(constant.clone());
    }
    if json.is_array() {
        return Kind::List(items(json).map(|it| nested(it).into_object(None)).collect()).at(None);
    }
    if !json["references"].is_array() && entries(json).next().is_some() {
        return nested(json).into_object(None);
    }
    // Each reference is followed by its own prefixes.
    let (mut mentioned, mut last) = (Vec::new(), "");
    for text in items(&json["references"]).filter_map(Json::as_str) {
        if !last.strip_prefix(text).is_some_and(|rest| rest.starts_with(['.', '['])) {
            mentioned.push(reference(text));
        }
        last = text;
    }
    Kind::Mentions(mentioned).at(None)
}
