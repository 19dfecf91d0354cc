//! The shapes that a provider's schema and a variable's `type` ask for.

use tfprobe_config::eval::TypeConstraint;
use tfprobe_config::syntax::{Expression, ExpressionKind};
use tfprobe_config::tree::function_name;
use tfprobe_model::{PathStep, Type};
use tfprobe_simulator::{Argument, Shape};

use super::{any_member, entries, least_length, literal_key};

/// Returns the shape of an argument of this type, as far down as the expression spells it out.
pub(super) fn argument_shape(expression: &Expression, ty: &Type, argument: &Argument) -> Shape {
    let part = |part: &Expression, ty: &Type| argument_shape(part, ty, argument);
    match (&expression.kind, ty) {
        (ExpressionKind::Object(written), Type::Object(attributes)) => {
            let entry = |(key, value): &(Expression, Expression)| {
                let name = literal_key(key)?;
                let own = Argument { name: name.clone(), ..argument.clone() };
                Some((name.clone(), argument_shape(value, attributes.get(&name)?, &own)))
            };
            Shape::Map(written.iter().filter_map(entry).collect(), Box::default())
        }
        (ExpressionKind::Tuple(items), _) => {
            let each = items.iter().map(|item| part(item, ty.element().unwrap_or(ty)));
            Shape::list(0, each.fold(Shape::Any, Shape::and))
        }
        (ExpressionKind::For(each), _) if each.key.is_none() => {
            Shape::list(0, part(&each.value, ty.element().unwrap_or(ty)))
        }
        (ExpressionKind::Operation(_, lists), _) if function_name(expression) == Some("concat") => {
            lists.iter().map(|list| part(list, ty)).fold(Shape::Any, Shape::and)
        }
        _ => Shape::of_argument(ty, Some(argument.clone())),
    }
}

/// Returns the shape of a value that has this type, and suits these uses as far as the type lets it.
pub(super) fn conformed(constraint: &TypeConstraint, used: Shape) -> Shape {
    let item = |constraint: &TypeConstraint| Box::new(conformed(constraint, any_member(&used)));
    match constraint {
        TypeConstraint::Any => used,
        TypeConstraint::Bool => Shape::Bool,
        TypeConstraint::Number => Shape::Number,
        TypeConstraint::String if used.is_collection() => Shape::Text(None),
        TypeConstraint::String => Shape::Text(None).and(used),
        TypeConstraint::List(element) | TypeConstraint::Set(element) => {
            Shape::List(least_length(&used), item(element))
        }
        TypeConstraint::Tuple(items) => {
            Shape::List(items.len(), item(items.first().unwrap_or(&TypeConstraint::Any)))
        }
        TypeConstraint::Map(element) => Shape::Map(
            entries(used.clone()).into_keys().map(|key| (key, Shape::Any)).collect(),
            item(element),
        ),
        TypeConstraint::Object(attributes) => {
            let required = attributes.iter().filter(|(_, attribute)| !attribute.is_optional);
            let own = |name: &String| used.child(&PathStep::Key(name.clone()));
            let required = required.map(|(name, attribute)| {
                (name.clone(), conformed(&attribute.constraint, own(name)))
            });
            Shape::Map(required.collect(), Box::default())
        }
    }
}
