//! Writes nested blocks as expressions, so that each kind of block is one argument: a list of
//! objects, which is also how a plan holds it.

use std::collections::BTreeMap;

use crate::syntax::{
    Block, Body, Expression, ExpressionKind, For, Item, Operator, SPLAT_ITEM, Span, Splat,
};

pub fn at(span: &Span, kind: ExpressionKind) -> Expression {
    Expression { kind, span: span.clone() }
}

pub(super) fn object(
    span: &Span,
    entries: impl IntoIterator<Item = (String, Expression)>,
) -> Expression {
    let entry = |(key, value): (String, _)| (at(span, ExpressionKind::Literal(key.into())), value);
    at(span, ExpressionKind::Object(entries.into_iter().map(entry).collect()))
}

/// Returns a body's attributes and kinds of nested block, by name.
pub(super) fn arguments(body: &Body) -> BTreeMap<String, Expression> {
    let mut arguments = BTreeMap::new();
    // For each kind of nested block, the lists that together make it up.
    let mut nested = BTreeMap::<&str, Vec<Expression>>::new();
    for item in &body.items {
        match item {
            Item::Attribute(attribute) => {
                arguments.insert(
                    attribute.name.clone(),
                    at(&attribute.span, attribute.value.kind.clone()),
                );
            }
            Item::Block(block) if block.kind == "dynamic" && !block.labels.is_empty() => {
                nested.entry(block.label(0)).or_default().extend(dynamic(block));
            }
            Item::Block(block) => {
                let lists = nested.entry(&block.kind).or_default();
                let content = content(block);
                match lists.last_mut().map(|list| &mut list.kind) {
                    Some(ExpressionKind::Tuple(blocks)) => blocks.push(content),
                    _ => lists.push(at(&block.span, ExpressionKind::Tuple(vec![content]))),
                }
            }
        }
    }
    for (name, mut lists) in nested {
        // The JSON syntax gives the static blocks of a kind as an attribute, and one without a list.
        if let Some(source) = arguments.remove(name) {
            let span = source.span.clone();
            let each = at(&span, ExpressionKind::Variable(SPLAT_ITEM.to_owned()));
            lists.insert(0, at(&span, ExpressionKind::Splat(Box::new(Splat { source, each }))));
        }
        let Some(span) = lists.first().map(|list| list.span.clone()) else { continue };
        let concat = Operator::Call { name: "concat".to_owned(), expands: false };
        let joined = match <[Expression; 1]>::try_from(lists) {
            Ok([only]) => only,
            Err(lists) => at(&span, ExpressionKind::Operation(concat, lists)),
        };
        arguments.insert(name.to_owned(), joined);
    }
    arguments
}

fn content(block: &Block) -> Expression {
    object(&block.span, arguments(&block.body))
}

/// Writes a `dynamic` block as `[for ITERATOR in PAIRS : CONTENT]`, where `PAIRS` is `[for key,
/// value in COLLECTION : { key = key, value = value }]`.
fn dynamic(block: &Block) -> Option<Expression> {
    let span = &block.span;
    let over = |collection, key_name: Option<&str>, value_name: &str, value| {
        let key_name = key_name.map(str::to_owned);
        let value_name = value_name.to_owned();
        let each = For {
            key_name,
            value_name,
            collection,
            key: None,
            value,
            condition: None,
            groups: false,
        };
        at(span, ExpressionKind::For(Box::new(each)))
    };
    let iterator =
        block.body.attribute("iterator").and_then(|iterator| match &iterator.value.kind {
            ExpressionKind::Variable(name) => Some(name.as_str()),
            _ => iterator.value.as_literal()?.as_str(),
        });
    let named = |name: &str| (name.to_owned(), at(span, ExpressionKind::Variable(name.to_owned())));
    let collection = block.body.attribute("for_each")?.value.clone();
    let pairs = over(collection, Some("key"), "value", object(span, ["key", "value"].map(named)));
    let content = content(block.body.blocks_of("content").next()?);
    Some(over(pairs, None, iterator.unwrap_or(block.label(0)), content))
}
