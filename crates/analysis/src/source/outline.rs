//! Reads the `configuration` in a plan's JSON, for a module whose source is not at hand. It lists
//! what each argument refers to, and has no locals, `lifecycle`, dynamic blocks or lines.

use serde_json::Value as Json;
use tfprobe_config::syntax::{Expression, ExpressionKind, Operator, Source, parse_expression};

use super::definitions::{Definition, Definitions};
use super::nested::{at, object};

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn unplaced(kind: ExpressionKind) -> Expression {
    at(&Source::new("", "").span(0..0), kind)
}

fn reference(text: &str) -> Option<Expression> {
    parse_expression(&Source::new("", text)).ok()
}

/// The names of its resources, data sources and module calls.
pub(super) fn block_names(outline: &Json) -> impl Iterator<Item = String> {
    let resources = items(&outline["resources"]).filter_map(|it| it["address"].as_str());
    let calls = entries(&outline["module_calls"]).map(|(name, _)| format!("module.{name}"));
    resources.map(str::to_owned).chain(calls)
}

pub(super) fn definitions(outline: &Json) -> Definitions {
    let resources = items(&outline["resources"]);
    let resources = resources.filter_map(|it| Some((it["address"].as_str()?.to_owned(), it)));
    let kinds = [("module", "module_calls"), ("output", "outputs"), ("var", "variables")];
    let others = kinds.into_iter().flat_map(|(kind, key)| {
        entries(&outline[key]).map(move |(name, block)| (format!("{kind}.{name}"), block))
    });
    let blocks = resources.chain(others).map(|(name, block)| (name, definition(block))).collect();
    Definitions { blocks, ..Definitions::default() }
}

fn definition(block: &Json) -> Definition {
    let settings = [
        ("count", "count_expression"),
        ("for_each", "for_each_expression"),
        ("value", "expression"),
    ];
    let settings = settings.map(|(name, key)| Some((name, expression(block.get(key)?))));
    let literal = |name| Some((name, unplaced(ExpressionKind::Literal(block.get(name)?.into()))));
    let depends_on = items(&block["depends_on"]).filter_map(Json::as_str).filter_map(reference);
    let depends_on = ("depends_on", unplaced(ExpressionKind::Tuple(depends_on.collect())));
    let meta = settings
        .into_iter()
        .chain(["default", "sensitive"].map(literal))
        .flatten()
        .chain([depends_on]);
    let meta = meta.map(|(name, value)| (name.to_owned(), value));
    Definition::new(None, arguments(&block["expressions"]).chain(meta))
}

fn arguments(expressions: &Json) -> impl Iterator<Item = (String, Expression)> {
    entries(expressions).map(|(name, it)| (name.clone(), expression(it)))
}

fn expression(json: &Json) -> Expression {
    let nested = |block: &Json| {
        object(&Source::new("", "").span(0..0), arguments(block).collect::<Vec<_>>())
    };
    if let Some(constant) = json.get("constant_value") {
        return unplaced(ExpressionKind::Literal(constant.into()));
    }
    if json.is_array() {
        return unplaced(ExpressionKind::Tuple(items(json).map(nested).collect()));
    }
    if !json["references"].is_array() && entries(json).next().is_some() {
        return nested(json);
    }
    // Each reference is followed by its own prefixes.
    let (mut mentioned, mut last) = (Vec::new(), "");
    for text in items(&json["references"]).filter_map(Json::as_str) {
        if !last.strip_prefix(text).is_some_and(|rest| rest.starts_with(['.', '['])) {
            mentioned.extend(reference(text));
        }
        last = text;
    }
    unplaced(ExpressionKind::Operation(Operator::Unspecified, mentioned))
}
