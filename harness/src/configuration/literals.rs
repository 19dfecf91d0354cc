//! What can be read from source without evaluating it.

use std::collections::BTreeSet;

use tfprobe_config::syntax::{Block, Body, Expression, ExpressionKind, Item, Operator};

pub(super) fn text(expression: &Expression) -> Option<&str> {
    expression.as_literal()?.as_str()
}

pub(super) fn string<'a>(body: &'a Body, name: &str) -> Option<&'a str> {
    text(&body.attribute(name)?.value)
}

pub(super) fn is_sensitive(block: &Block) -> bool {
    let flag = block.body.attribute("sensitive").map(|it| it.value.as_literal());
    flag.is_some_and(|value| value.and_then(|it| it.as_bool()) != Some(false))
}

/// Every expression in a body, at any depth.
pub(super) fn expressions(body: &Body) -> Vec<&Expression> {
    let (mut found, mut bodies) = (Vec::new(), vec![body]);
    while let Some(body) = bodies.pop() {
        for item in &body.items {
            match item {
                Item::Attribute(attribute) => found.push(&attribute.value),
                Item::Block(block) => bodies.push(&block.body),
            }
        }
    }
    let mut next = 0;
    while let Some(expression) = found.get(next) {
        found.extend(expression.children());
        next += 1;
    }
    found
}

/// Paths that climb out of a module's folder, as in `"../chart"` and `"${path.module}/../a.json"`.
pub(super) fn paths_outside(body: &Body) -> BTreeSet<&str> {
    let mut paths = BTreeSet::new();
    for expression in expressions(body) {
        paths.extend(text(expression).map(|it| it.trim_start_matches("./")));
        if let ExpressionKind::Operation(Operator::Template, parts) = &expression.kind {
            paths.extend(parts.iter().filter_map(|part| text(part)?.strip_prefix('/')));
        }
    }
    paths.retain(|path| path.starts_with("../"));
    paths
}

/// The strings and numbers inside `sensitive(...)`, and in the default of a sensitive variable.
pub(super) fn secrets(block: &Block) -> BTreeSet<String> {
    let calls = expressions(&block.body).into_iter().filter(|it| {
        matches!(&it.kind, ExpressionKind::Operation(Operator::Call { name, .. }, _)
            if name.strip_prefix("core::").unwrap_or(name) == "sensitive")
    });
    let default = block.body.attribute("default").filter(|_| is_sensitive(block));
    let mut pending: Vec<_> = calls.chain(default.map(|it| &it.value)).collect();
    let mut found = BTreeSet::new();
    while let Some(expression) = pending.pop() {
        match &expression.kind {
            ExpressionKind::Literal(value) => {
                found.extend(value.as_str().map(|it| it.trim().to_owned()));
                found.extend(value.as_number().map(ToString::to_string));
            }
            // Keys and the names of attributes are no secret.
            ExpressionKind::Object(entries) => pending.extend(entries.iter().map(|(_, it)| it)),
            ExpressionKind::Operation(Operator::Attribute, both) => pending.extend(both.first()),
            _ => pending.extend(expression.children()),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use tfprobe_config::syntax::{Source, parse_body};

    use super::*;

    fn body(text: &str) -> Body {
        parse_body(&Source::new("", text)).unwrap()
    }

    #[test]
    fn only_paths_that_climb_are_found() {
        let body = body(r#"a { b = f("./../c", "${path.module}/../d", "/../e", "f/../g") }"#);
        assert_eq!(paths_outside(&body), ["../c", "../d"].into());
    }

    #[test]
    fn secrets_are_values_and_not_names() {
        let body = body(r#"a { b = ["open", sensitive({ key = "x-${var.name}", n = 12 })] }"#);
        let found = secrets(body.blocks().next().unwrap());
        assert_eq!(found, ["12", "x-"].map(str::to_owned).into());
    }
}
