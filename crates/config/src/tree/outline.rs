//! Decodes a module from a plan's outline, for when the module's source is not at hand.

use tfprobe_model::plan::{
    OutlineArguments, OutlineBody, OutlineExpression, OutlineModule, OutlineReference, OutlineValue,
};

use super::definitions::{Definition, Definitions};
use super::name::BlockName;
use super::nested::{at, object};
use crate::syntax::{Expression, ExpressionKind, Operator, Source, Span, parse_expression};

fn nowhere() -> Span {
    Source::new("", "").span(0..0)
}

fn unplaced(kind: ExpressionKind) -> Expression {
    at(&nowhere(), kind)
}

fn parsed(reference: &OutlineReference) -> Option<Expression> {
    parse_expression(&Source::new("", &reference.0)).ok()
}

/// Returns the module's resources, data sources and module calls.
pub(super) fn bodies(module: &OutlineModule) -> impl Iterator<Item = (BlockName, &OutlineBody)> {
    let resources = (module.resources.iter())
        .filter_map(|resource| Some((BlockName::of(resource.address.as_ref()?), &resource.body)));
    let calls = module.calls.iter();
    resources.chain(calls.map(|(name, call)| (BlockName::Module(name.clone()), &call.body)))
}

pub(super) fn definitions(module: &OutlineModule) -> Definitions {
    let mut definitions = Definitions::default();
    for (name, body) in bodies(module) {
        let mut all = arguments(&body.arguments);
        all.extend(body.count.iter().map(|count| named("count", count)));
        all.extend(body.for_each.iter().map(|for_each| named("for_each", for_each)));
        all.push(depends_on(&body.depends_on));
        definitions.blocks.insert(name, Definition::new(None, all));
    }
    for (name, variable) in &module.variables {
        definitions.blocks.insert(BlockName::Variable(name.clone()), value("default", variable));
    }
    for (name, output) in &module.outputs {
        definitions.blocks.insert(BlockName::Output(name.clone()), value("value", output));
    }
    definitions
}

/// Decodes a variable or an output, whose expression becomes the argument `argument`.
fn value(argument: &str, block: &OutlineValue) -> Definition {
    let mut all = vec![depends_on(&block.depends_on)];
    all.extend(block.expression.iter().map(|value| named(argument, value)));
    if block.is_sensitive {
        all.push(named("sensitive", &OutlineExpression::Constant(true.into())));
    }
    Definition::new(None, all)
}

fn depends_on(references: &[OutlineReference]) -> (String, Expression) {
    let items = references.iter().filter_map(parsed).collect();
    ("depends_on".to_owned(), unplaced(ExpressionKind::Tuple(items)))
}

fn arguments(arguments: &OutlineArguments) -> Vec<(String, Expression)> {
    arguments.iter().map(|(name, value)| named(name, value)).collect()
}

fn named(name: &str, value: &OutlineExpression) -> (String, Expression) {
    let nested = |block: &OutlineArguments| object(&nowhere(), arguments(block));
    let expression = match value {
        OutlineExpression::Constant(value) => unplaced(ExpressionKind::Literal(value.clone())),
        OutlineExpression::Block(block) => nested(block),
        OutlineExpression::Blocks(blocks) => {
            unplaced(ExpressionKind::Tuple(blocks.iter().map(nested).collect()))
        }
        OutlineExpression::References(references) => {
            unplaced(ExpressionKind::Operation(Operator::Unspecified, without_prefixes(references)))
        }
    };
    (name.to_owned(), expression)
}

/// Parses the references, less the prefixes that an outline lists after each one.
fn without_prefixes(references: &[OutlineReference]) -> Vec<Expression> {
    let mut whole = Vec::new();
    let mut last = "";
    for reference in references {
        if !last.strip_prefix(&reference.0).is_some_and(|rest| rest.starts_with(['.', '['])) {
            whole.extend(parsed(reference));
        }
        last = &reference.0;
    }
    whole
}
