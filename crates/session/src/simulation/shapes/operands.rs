//! The shapes that operators and built-in functions need of their operands.

use tfprobe_config::syntax::{BinaryOperator, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::{Traversal, function_name, references};
use tfprobe_model::PathStep;
use tfprobe_simulator::Shape;

use super::{MAX_LENGTH, Shapes, any_member, least_length, literal_key, map_of};

impl Shapes<'_> {
    /// Returns the shape of each operand, given that of the result. It may leave out the last ones.
    pub(super) fn of_operands(
        &self,
        expression: &Expression,
        operator: &Operator,
        operands: &[Expression],
        shape: Shape,
    ) -> Vec<Shape> {
        use BinaryOperator::{And, Equal, NotEqual, Or};
        let all = |shape: Shape| vec![shape; operands.len()];
        match (operator, operands) {
            (Operator::Attribute | Operator::Index, [_, key]) => {
                vec![self.indexed_by(key, shape), Shape::Any]
            }
            (Operator::Conditional, _) => vec![Shape::Bool, shape.clone(), shape],
            (Operator::Not | Operator::Binary(And | Or), _) => all(Shape::Bool),
            (
                Operator::Binary(Equal | NotEqual) | Operator::TemplateFor | Operator::Unspecified,
                _,
            ) => all(Shape::Any),
            (Operator::Negate | Operator::Binary(_), _) => all(Shape::Number),
            (Operator::Template, _) => all(Shape::Text(None)),
            _ => self.of_arguments(function_name(expression).unwrap_or_default(), operands, shape),
        }
    }

    /// Returns the shape of a collection whose member at this key has that shape.
    fn indexed_by(&self, key: &Expression, member: Shape) -> Shape {
        let is_counted = || references(key).iter().any(|traversal| traversal.word(0) == "count");
        match Traversal::literal_step(key) {
            Some(PathStep::Key(key)) => Shape::with_key(&key, member),
            Some(PathStep::Index(index)) => {
                Shape::list(index.saturating_add(1).min(MAX_LENGTH), member)
            }
            None if is_counted()
                && !matches!(
                    key.kind,
                    ExpressionKind::Operation(Operator::Index | Operator::Template, _)
                ) =>
            {
                Shape::list(self.indexes.length, member)
            }
            None => Shape::Map(
                self.indexes.keys.iter().map(|key| (key.clone(), Shape::Any)).collect(),
                Box::new(member),
            ),
        }
    }

    fn of_arguments(&self, function: &str, operands: &[Expression], shape: Shape) -> Vec<Shape> {
        let all = |shape: Shape| vec![shape; operands.len()];
        let first = |shape: Shape| [vec![shape], all(Shape::Any)].concat();
        let length = least_length(&shape);
        let number = |at: usize| operands.get(at)?.as_literal()?.as_number()?.to_usize();
        match (function, operands) {
            ("jsondecode" | "yamldecode", _) => all(Shape::Json(Box::new(shape))),
            ("base64decode", _) => all(Shape::Base64(Box::new(shape))),
            ("cidrsubnet" | "cidrsubnets" | "cidrhost" | "cidrnetmask", _) => {
                [vec![Shape::Cidr], all(Shape::Number)].concat()
            }
            ("split", [separator, _])
                if let Some(separator) = literal_key(separator).filter(|_| length > 1) =>
            {
                vec![Shape::Any, Shape::Parts { separator, count: length }]
            }
            ("nonsensitive" | "sensitive" | "coalesce" | "coalescelist" | "tostring", _) => {
                all(shape)
            }
            ("tolist" | "toset" | "sort" | "distinct" | "compact" | "reverse", _) => {
                all(Shape::list(length, any_member(&shape)))
            }
            ("concat" | "setunion", _) => all(Shape::list(0, any_member(&shape))),
            ("tomap", _) => all(map_of(Shape::Any).and(shape)),
            ("merge" | "values", _) => all(map_of(shape.item())),
            ("keys", _) => all(map_of(Shape::Any)),
            ("element", _) => vec![
                Shape::list(
                    number(1).map_or(1, |index| index.saturating_add(1).min(MAX_LENGTH)),
                    shape,
                ),
                Shape::Number,
            ],
            ("slice", _) => {
                first(Shape::list(number(2).unwrap_or_default().min(MAX_LENGTH), shape.item()))
            }
            ("lookup", [_, key]) => first(self.indexed_by(key, shape)),
            ("lookup", _) => vec![map_of(Shape::Any), Shape::Any, shape],
            ("join", _) => vec![Shape::Any, Shape::list(0, Shape::Text(None))],
            ("contains" | "index", _) => first(Shape::list(0, Shape::Any)),
            ("tonumber" | "range" | "ceil" | "floor", _) => all(Shape::Number),
            ("tobool", _) => all(Shape::Bool),
            // These allow their arguments to fail. A shape could give an object a part that it never has.
            ("try" | "can", _) => Vec::new(),
            _ => all(Shape::Any),
        }
    }
}
