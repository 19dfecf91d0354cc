//! What can be read from source without evaluating it.

use std::collections::BTreeSet;

use tfprobe_config::syntax::{Body, Expression, ExpressionKind, Item, Operator};

pub(super) fn text(expression: &Expression) -> Option<&str> {
    expression.as_literal()?.as_str()
}

pub(super) fn string<'a>(body: &'a Body, name: &str) -> Option<&'a str> {
    text(&body.attribute(name)?.value)
}

/// Every expression in a body, at any depth.
pub fn expressions(body: &Body) -> Vec<&Expression> {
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
}
