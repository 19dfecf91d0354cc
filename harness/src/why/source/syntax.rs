//! Expressions. Operators, splats, template directives and nested blocks are all written as calls
//! and `for` expressions, so that the evaluator has few cases.

use std::fmt;
use std::rc::Rc;

use serde_json::Value as Json;
use tfprobe_model::PathStep;

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Rc<str>,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Finds the line of a byte in one file.
pub(super) struct Lines {
    file: Rc<str>,
    ends: Vec<usize>,
}

impl Lines {
    pub fn new(file: &str, text: &str) -> Self {
        Self { file: file.into(), ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn place(&self, offset: usize) -> Place {
        Place { file: self.file.clone(), line: self.ends.partition_point(|end| *end < offset) + 1 }
    }
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub place: Option<Place>,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Json),
    Name(String),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// An attribute too is an index, with a literal key.
    Index(Box<Expr>, Box<Expr>),
    Call {
        name: String,
        arguments: Vec<Expr>,
        /// The last argument is followed by `...`.
        expands: bool,
    },
    For(Box<For>),
    /// An expression of which only the references are known.
    Mentions(Vec<Expr>),
}

#[derive(Debug)]
pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    /// As in a `dynamic` block, `value_name` stands for an object with `key` and `value`.
    pub is_iterator: bool,
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    pub groups: bool,
}

impl For {
    /// What is evaluated for each item.
    pub fn body(&self) -> impl Iterator<Item = &Expr> {
        self.key.iter().chain(&self.condition).chain([&self.value])
    }

    pub(super) fn over(value_name: &str, collection: Expr, value: Expr) -> Self {
        Self {
            key_name: None,
            value_name: value_name.to_owned(),
            is_iterator: false,
            collection,
            key: None,
            value,
            condition: None,
            groups: false,
        }
    }
}

/// A name and the literal steps that follow it, such as `module`, `app`, `0`, `id`.
pub struct Reference {
    pub steps: Vec<PathStep>,
}

impl Reference {
    pub fn word(&self, position: usize) -> &str {
        match self.steps.get(position) {
            Some(PathStep::Key(word)) => word,
            _ => "",
        }
    }

    /// The block that it names, such as `local.x` or `data.a.b`, and how many steps that takes.
    pub fn block(&self) -> (String, usize) {
        let length = if matches!(self.word(0), "data" | "ephemeral") { 3 } else { 2 };
        ((0..length).map(|at| self.word(at)).collect::<Vec<_>>().join("."), length)
    }
}

impl Kind {
    pub(super) fn call(name: &str, arguments: Vec<Expr>) -> Self {
        Self::Call { name: name.to_owned(), arguments, expands: false }
    }

    pub(super) fn at(self, place: Option<Place>) -> Expr {
        Expr { kind: self, place }
    }
}

impl Expr {
    pub(super) fn literal(value: impl Into<Json>) -> Self {
        Kind::Literal(value.into()).at(None)
    }

    pub fn as_literal(&self) -> Option<&Json> {
        match &self.kind {
            Kind::Literal(value) => Some(value),
            _ => None,
        }
    }

    fn as_segment(&self) -> Option<PathStep> {
        let value = self.as_literal()?;
        let index = || Some(PathStep::Index(value.as_f64().filter(|it| *it >= 0.0)? as usize));
        value.as_str().map(|key| PathStep::Key(key.to_owned())).or_else(index)
    }

    /// The items of a list; anything else is its own only item.
    pub fn items(&self) -> &[Self] {
        match &self.kind {
            Kind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn as_reference(&self) -> Option<Reference> {
        let (mut steps, mut rest) = (Vec::new(), self);
        while let Kind::Index(base, key) = &rest.kind {
            steps.push(key.as_segment()?);
            rest = base;
        }
        let Kind::Name(name) = &rest.kind else { return None };
        steps.push(PathStep::Key(name.clone()));
        steps.reverse();
        Some(Reference { steps })
    }

    /// What an engine sees that this refers to before it evaluates anything.
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        self.collect_references(&mut found);
        found
    }

    fn collect_references(&self, found: &mut Vec<Reference>) {
        if let Some(reference) = self.as_reference() {
            return found.push(reference);
        }
        let Kind::For(each) = &self.kind else {
            return self.inner().into_iter().for_each(|expr| expr.collect_references(found));
        };
        let is_bound = |it: &Reference| {
            it.word(0) == each.value_name || Some(it.word(0)) == each.key_name.as_deref()
        };
        found.extend(each.body().flat_map(Self::references).filter(|it| !is_bound(it)));
        each.collection.collect_references(found);
    }

    fn inner(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Literal(_) | Kind::Name(_) => Vec::new(),
            Kind::List(items) | Kind::Mentions(items) | Kind::Call { arguments: items, .. } => {
                items.iter().collect()
            }
            Kind::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Kind::Index(base, key) => vec![base, key],
            Kind::For(each) => each.body().chain([&each.collection]).collect(),
        }
    }

    pub fn calls(&self, function: &str) -> bool {
        matches!(&self.kind, Kind::Call { name, .. } if name == function)
            || self.inner().iter().any(|it| it.calls(function))
    }

    /// Where the part at `path` is written, as far down as the text shows.
    pub fn place_of(&self, path: &[PathStep]) -> Option<&Place> {
        let below = path.split_first().and_then(|(step, rest)| match (&self.kind, step) {
            (Kind::List(items), PathStep::Index(index)) => items.get(*index)?.place_of(rest),
            (Kind::List(items), PathStep::Key(_)) => items.first()?.place_of(path),
            (Kind::Object(_), PathStep::Index(0)) => self.place_of(rest),
            (Kind::Object(entries), _) => {
                let is_it = |(key, _): &&(Self, Self)| key.as_segment().as_ref() == Some(step);
                entries.iter().rfind(is_it)?.1.place_of(rest)
            }
            (Kind::For(each), _) => each.value.place_of(rest),
            _ => None,
        });
        below.or(self.place.as_ref())
    }
}
