//! Parses a file into its syntax tree, with errors that point into the file.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfprobe_config::syntax::{
    Body, Expression, ExpressionKind, Source, SyntaxError, parse_body_with, parse_template_with,
};
use tfprobe_system::error::{Error, Result};

use super::whitespace;

pub fn parse_file(source: &Arc<Source>) -> Result<Body> {
    let body = parse_body_with(source, whitespace::trim).map_err(placed)?;
    let mut bodies = vec![&body];
    while let Some(inner) = bodies.pop() {
        bodies.extend(inner.blocks().map(|block| &block.body));
        inner.attributes().try_for_each(|attribute| refuse_repeated_keys(&attribute.value))?;
    }
    Ok(body)
}

pub(super) fn parse_template(source: &Arc<Source>) -> Result<Expression> {
    parse_template_with(source, whitespace::trim).map_err(placed)
}

fn placed(error: SyntaxError) -> Error {
    Error::new(error.message).at_span(&error.span)
}

/// Refuses a map with a key that is written twice. An engine lets the last entry win. In a scenario
/// that would drop a check without a word.
fn refuse_repeated_keys(expression: &Expression) -> Result<()> {
    let mut pending = vec![expression];
    while let Some(expression) = pending.pop() {
        pending.extend(expression.children());
        let ExpressionKind::Object(entries) = &expression.kind else { continue };
        let mut seen = BTreeSet::new();
        for (key, _) in entries {
            if key.as_literal().is_some() && !seen.insert(key.span.text()) {
                let message = format!("this map already has the key {}", key.span.text());
                return Err(Error::new(message).at_span(&key.span));
            }
        }
    }
    Ok(())
}
