//! Edits, written into the expressions that they were made in, so that one tree holds both the base
//! and the source that was planned. A mark is a call of a function whose name no identifier can be.

use tfprobe_config::syntax::{Expression, ExpressionKind, Operator};
use tfprobe_config::tree::at;

use crate::stack::with_stack;

pub type EditId = usize;

/// The argument of a root variable that stands for the value which it is given.
pub const GIVEN: &str = "<given>";
/// The argument of a variable that stands for a null which it is given, if `nullable` was edited.
pub const IF_NULL: &str = "<if null>";

/// An edit at one place in an expression. `E` is an expression, or a reference to one.
#[derive(Clone, Copy)]
pub enum Mark<E> {
    Changed {
        new: E,
        old: E,
    },
    /// An item, an operand or the key of an entry was added. `Removed` is the opposite.
    Added(E),
    Removed(E),
    /// The expression's value in the base is not known.
    Unseen(E),
}

impl Mark<Expression> {
    pub fn written(self, id: EditId) -> Expression {
        let (name, mut operands) = match self {
            Self::Changed { new, old } => ("<changed>", vec![new, old]),
            Self::Added(new) => ("<added>", vec![new]),
            Self::Removed(old) => ("<removed>", vec![old]),
            Self::Unseen(new) => ("<unseen>", vec![new]),
        };
        let span = operands[0].span.clone();
        operands.insert(0, at(&span, ExpressionKind::Literal(id.into())));
        let call = Operator::Call { name: name.to_owned(), expands: false };
        at(&span, ExpressionKind::Operation(call, operands))
    }
}

impl<'a> Mark<&'a Expression> {
    pub fn of(expression: &'a Expression) -> Option<(EditId, Self)> {
        let ExpressionKind::Operation(Operator::Call { name, .. }, operands) = &expression.kind
        else {
            return None;
        };
        let mark = match (name.as_str(), &operands[..]) {
            ("<changed>", [_, new, old]) => Self::Changed { new, old },
            ("<added>", [_, new]) => Self::Added(new),
            ("<removed>", [_, old]) => Self::Removed(old),
            ("<unseen>", [_, new]) => Self::Unseen(new),
            _ => return None,
        };
        Some((operands[0].as_literal()?.as_number()?.to_usize()?, mark))
    }

    /// Returns the marks anywhere in an expression.
    pub fn all_in(expression: &'a Expression) -> Vec<(EditId, Self)> {
        let mut found = Vec::new();
        let mut pending = vec![expression];
        while let Some(next) = pending.pop() {
            found.extend(Self::of(next));
            pending.extend(next.children());
        }
        found
    }
}

/// Returns a type without its marks: with the edits that `is_made` accepts, and without the others.
pub fn with_edits(written: &Expression, is_made: &dyn Fn(EditId) -> bool) -> Option<Expression> {
    let inner = |part| with_stack(|| with_edits(part, is_made));
    let kind = match (Mark::of(written), &written.kind) {
        (Some((id, Mark::Changed { new, old })), _) => {
            return inner(if is_made(id) { new } else { old });
        }
        (Some((id, Mark::Added(new))), _) => return is_made(id).then(|| new.clone()),
        (Some((id, Mark::Removed(old))), _) => return (!is_made(id)).then(|| old.clone()),
        (Some((_, Mark::Unseen(new))), _) => return inner(new),
        (_, ExpressionKind::Tuple(items)) => {
            ExpressionKind::Tuple(items.iter().filter_map(inner).collect())
        }
        (_, ExpressionKind::Object(entries)) => ExpressionKind::Object(
            entries.iter().filter_map(|(key, value)| inner(key).zip(inner(value))).collect(),
        ),
        (_, ExpressionKind::Operation(operator, operands)) => {
            ExpressionKind::Operation(operator.clone(), operands.iter().filter_map(inner).collect())
        }
        (_, other) => other.clone(),
    };
    Some(at(&written.span, kind))
}
