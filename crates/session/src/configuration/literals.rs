//! What can be read from source without evaluating it.

use std::collections::BTreeSet;

use tfprobe_config::syntax::{Body, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::expressions;

pub(super) fn text(expression: &Expression) -> Option<&str> {
    expression.as_literal()?.as_str()
}

/// Returns the paths that climb out of a module's folder, as in `"../chart"` and `"${path.module}/../a.json"`.
pub(super) fn paths_outside(body: &Body) -> BTreeSet<&str> {
    let mut paths = BTreeSet::new();
    for expression in expressions(body) {
        paths.extend(text(expression).map(|literal| literal.trim_start_matches("./")));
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
