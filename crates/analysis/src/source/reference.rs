//! What can be read from an expression without evaluating it.

use tfprobe_config::eval;
use tfprobe_config::syntax::{Expression, ExpressionKind, Operator, Place};
use tfprobe_model::PathStep;

use crate::stack::with_stack;

/// A name and the literal steps that follow it, such as `module`, `app`, `0`, `id`.
pub struct Reference {
    pub steps: Vec<PathStep>,
}

impl Reference {
    /// `None` unless the whole expression is one.
    pub fn of(expression: &Expression) -> Option<Self> {
        let (name, keys) = Self::split(expression)?;
        let steps = keys.into_iter().map(literal_step);
        Some(Self {
            steps: [Some(PathStep::Key(name.to_owned()))]
                .into_iter()
                .chain(steps)
                .collect::<Option<_>>()?,
        })
    }

    /// The name that a traversal starts from, and each attribute or index after it.
    pub fn split(expression: &Expression) -> Option<(&str, Vec<&Expression>)> {
        let (mut keys, mut rest) = (Vec::new(), expression);
        while let ExpressionKind::Operation(Operator::Attribute | Operator::Index, operands) =
            &rest.kind
        {
            keys.push(operands.get(1)?);
            rest = operands.first()?;
        }
        let ExpressionKind::Variable(name) = &rest.kind else { return None };
        keys.reverse();
        Some((name, keys))
    }

    /// Empty where the step is an index, or there is none.
    pub fn word(&self, position: usize) -> &str {
        match self.steps.get(position) {
            Some(PathStep::Key(word)) => word,
            _ => "",
        }
    }

    /// As an entry of `ignore_changes`, whether it covers the value at `path` or a part of it.
    pub fn covers(&self, path: &[PathStep]) -> bool {
        self.word(0) == "all" || self.steps.iter().zip(path).all(|(ours, theirs)| ours == theirs)
    }

    /// The block that it names, such as `local.x` or `data.a.b`, and how many steps that takes.
    pub fn block(&self) -> (String, usize) {
        let length = if matches!(self.word(0), "data" | "ephemeral" | "resource") { 3 } else { 2 };
        let words =
            (0..length).map(|at| self.word(at)).skip(usize::from(self.word(0) == "resource"));
        (words.collect::<Vec<_>>().join("."), length)
    }
}

fn literal_step(key: &Expression) -> Option<PathStep> {
    let key = key.as_literal()?;
    let index = || Some(PathStep::Index(key.as_number()?.to_usize()?));
    key.as_str().map(|name| PathStep::Key(name.to_owned())).or_else(index)
}

/// What an engine sees that an expression refers to before it evaluates anything.
pub fn references(expression: &Expression) -> Vec<Reference> {
    eval::references(expression).into_iter().filter_map(Reference::of).collect()
}

pub fn calls(expression: &Expression, function: &str) -> bool {
    let is_it = |name: &str| name.strip_prefix("core::").unwrap_or(name) == function;
    matches!(&expression.kind, ExpressionKind::Operation(Operator::Call { name, .. }, _) if is_it(name))
        || with_stack(|| expression.children().iter().any(|it| calls(it, function)))
}

/// Where the part at `path` is written, as far down as the text shows.
pub fn place_of(expression: &Expression, path: &[PathStep]) -> Option<Place> {
    let below = path.split_first().and_then(|(step, rest)| match (&expression.kind, step) {
        (ExpressionKind::Tuple(items), PathStep::Index(index)) => {
            place_of(items.get(*index)?, rest)
        }
        (ExpressionKind::Tuple(items), PathStep::Key(_)) => place_of(items.first()?, path),
        (ExpressionKind::Object(_), PathStep::Index(0)) => place_of(expression, rest),
        (ExpressionKind::Object(entries), _) => {
            let (_, value) =
                entries.iter().rfind(|(key, _)| literal_step(key).as_ref() == Some(step))?;
            place_of(value, rest)
        }
        (ExpressionKind::For(each), _) => place_of(&each.value, rest),
        _ => None,
    });
    below.or_else(|| expression.span.place())
}
