//! What an expression refers to, read without evaluating it.

use std::fmt;

use tfprobe_model::PathStep;

use super::name::{BlockName, ResourceMode};
use crate::eval;
use crate::syntax::{Body, Expression, ExpressionKind, Item, Operator};

/// What the first steps of a traversal name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Block(BlockName),
    /// `path.module`.
    ModuleFolder,
    /// `path.root`.
    RootFolder,
    /// `path.cwd`.
    WorkingFolder,
    /// Another fact about the run, such as `terraform.workspace`.
    Run {
        object: String,
        attribute: String,
    },
    /// A fact about the current instance of a block, such as `count.index`, `each.key` or `self.id`.
    Instance {
        object: String,
        attribute: String,
    },
}

impl Reference {
    /// Reads the reference that starts with these words, and returns how many words it takes.
    /// `word` gives the word at a position, or an empty text if there is none.
    pub fn read<'a>(word: impl Fn(usize) -> &'a str) -> (Self, usize) {
        let owned = |position| word(position).to_owned();
        let resource = |mode, first| {
            let name =
                BlockName::Resource { mode, type_name: owned(first), name: owned(first + 1) };
            (Self::Block(name), first + 2)
        };
        let reference = match (word(0), word(1)) {
            ("var", _) => Self::Block(BlockName::Variable(owned(1))),
            ("local", _) => Self::Block(BlockName::Local(owned(1))),
            ("module", _) => Self::Block(BlockName::Module(owned(1))),
            ("path", "module") => Self::ModuleFolder,
            ("path", "root") => Self::RootFolder,
            ("path", "cwd") => Self::WorkingFolder,
            ("path" | "terraform" | "tofu", _) => {
                Self::Run { object: owned(0), attribute: owned(1) }
            }
            ("count" | "each" | "self", _) => {
                Self::Instance { object: owned(0), attribute: owned(1) }
            }
            (first, _) => {
                return match ResourceMode::of_block_kind(first) {
                    Some(mode) => resource(mode, 1),
                    None => resource(ResourceMode::Managed, 0),
                };
            }
        };
        (reference, 2)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block(name) => name.fmt(f),
            Self::ModuleFolder => f.write_str("path.module"),
            Self::RootFolder => f.write_str("path.root"),
            Self::WorkingFolder => f.write_str("path.cwd"),
            Self::Run { object, attribute } | Self::Instance { object, attribute } => {
                write!(f, "{object}.{attribute}")
            }
        }
    }
}

/// A name and the literal steps that follow it, such as `module`, `app`, `0` and `id`. The name may
/// start a [`Reference`], or be one that a loop binds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Traversal {
    pub steps: Vec<PathStep>,
}

impl Traversal {
    /// Returns the traversal, if the whole expression is one.
    pub fn of(expression: &Expression) -> Option<Self> {
        let (name, keys) = Self::split(expression)?;
        let mut steps = vec![PathStep::Key(name.to_owned())];
        for key in keys {
            steps.push(Self::literal_step(key)?);
        }
        Some(Self { steps })
    }

    /// Returns the names along a traversal, less its indexes and splats, which may hold any
    /// expression. So `module.db[each.key].id` gives `module`, `db` and `id`.
    pub fn without_keys(expression: &Expression) -> Option<Self> {
        match &expression.kind {
            ExpressionKind::Variable(name) => {
                Some(Self { steps: vec![PathStep::Key(name.clone())] })
            }
            ExpressionKind::Operation(Operator::Index, operands) => {
                Self::without_keys(operands.first()?)
            }
            ExpressionKind::Operation(Operator::Attribute, operands) => {
                let mut traversal = Self::without_keys(operands.first()?)?;
                traversal.steps.push(Self::literal_step(operands.get(1)?)?);
                Some(traversal)
            }
            ExpressionKind::Splat(splat) => {
                let mut traversal = Self::without_keys(&splat.source)?;
                traversal.steps.extend(Self::without_keys(&splat.each)?.steps.into_iter().skip(1));
                Some(traversal)
            }
            _ => None,
        }
    }

    /// Returns the name that a traversal starts from, and each attribute or index after it.
    pub fn split(expression: &Expression) -> Option<(&str, Vec<&Expression>)> {
        let mut keys = Vec::new();
        let mut rest = expression;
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

    /// Returns the step that a literal key or index stands for.
    pub fn literal_step(key: &Expression) -> Option<PathStep> {
        let key = key.as_literal()?;
        match key.as_str() {
            Some(name) => Some(PathStep::Key(name.to_owned())),
            None => Some(PathStep::Index(key.as_number()?.to_usize()?)),
        }
    }

    /// Returns the name or key at a position. The text is empty for an index, and past the end.
    pub fn word(&self, position: usize) -> &str {
        match self.steps.get(position) {
            Some(PathStep::Key(word)) => word,
            _ => "",
        }
    }

    /// Returns the word of each step.
    pub fn words(&self) -> Vec<String> {
        (0..self.steps.len()).map(|position| self.word(position).to_owned()).collect()
    }

    /// Whether this entry of `ignore_changes` covers the value at `path`, or a part of that value.
    pub fn covers(&self, path: &[PathStep]) -> bool {
        self.word(0) == "all" || self.steps.iter().zip(path).all(|(ours, theirs)| ours == theirs)
    }

    /// Returns what the traversal refers to, and how many of its steps name that.
    pub fn reference(&self) -> (Reference, usize) {
        Reference::read(|position| self.word(position))
    }

    /// Returns the block that the traversal refers to, and the steps into that block's value.
    pub fn block(&self) -> Option<(BlockName, &[PathStep])> {
        match self.reference() {
            (Reference::Block(name), used) => {
                Some((name, self.steps.get(used..).unwrap_or_default()))
            }
            _ => None,
        }
    }
}

/// Returns the traversals that an engine sees in an expression before it evaluates anything.
pub fn references(expression: &Expression) -> Vec<Traversal> {
    eval::references(expression).into_iter().filter_map(Traversal::of).collect()
}

/// Returns the function that an expression calls, without the `core::` namespace.
pub fn function_name(expression: &Expression) -> Option<&str> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Call { name, .. }, _) => {
            Some(name.strip_prefix("core::").unwrap_or(name))
        }
        _ => None,
    }
}

/// Whether an expression has a call of this function anywhere in it.
pub fn calls(expression: &Expression, function: &str) -> bool {
    with_parts(vec![expression]).into_iter().any(|part| function_name(part) == Some(function))
}

/// Returns every expression in a body, at any depth.
pub fn expressions(body: &Body) -> Vec<&Expression> {
    let mut values = Vec::new();
    let mut bodies = vec![body];
    while let Some(body) = bodies.pop() {
        for item in &body.items {
            match item {
                Item::Attribute(attribute) => values.push(&attribute.value),
                Item::Block(block) => bodies.push(&block.body),
            }
        }
    }
    with_parts(values)
}

/// Returns these expressions, followed by all the expressions inside them.
pub fn with_parts(mut expressions: Vec<&Expression>) -> Vec<&Expression> {
    let mut next = 0;
    while let Some(expression) = expressions.get(next) {
        expressions.extend(expression.children());
        next += 1;
    }
    expressions
}
