//! Merges an old and a new expression into one, with a mark at each smallest part that differs.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::mem::discriminant;

use tfprobe_config::syntax::{Expression, ExpressionKind, For, Operator, Span, Splat};
use tfprobe_config::tree::{BlockName, Reference, Traversal, at};
use tfprobe_model::Value;

use super::align::{Aligned, align, fingerprint};
use super::log::{Holder, Log};
use crate::source::{EditId, Mark};
use crate::stack::with_stack;

type Entry = (Expression, Expression);

pub struct Merger<'a> {
    pub log: &'a mut Log,
    pub holder: Holder,
    /// The new name of each block that was renamed. A reference that follows a rename is no edit.
    pub new_names: &'a BTreeMap<BlockName, BlockName>,
    /// The edit that gave the module another folder, and so another `path.module`.
    pub other_folder: Option<EditId>,
}

pub fn literal(span: &Span, value: impl Into<Value>) -> Expression {
    at(span, ExpressionKind::Literal(value.into()))
}

fn is_module_folder(expression: &Expression) -> bool {
    Traversal::of(expression)
        .is_some_and(|traversal| traversal.reference().0 == Reference::ModuleFolder)
}

/// Returns the span of an entry, from its key to its value. An entry that stands for an argument of
/// a nested block has its name in its value's span.
fn span_of((key, value): &Entry) -> Span {
    if key.span.range.end <= value.span.range.start {
        value.span.source.span(key.span.range.start..value.span.range.end)
    } else {
        value.span.clone()
    }
}

/// Returns the operands of a string of several lines, with its text cut at each line end.
fn lines_of(expression: &Expression) -> Option<Vec<Expression>> {
    let operands = match &expression.kind {
        ExpressionKind::Operation(Operator::Template, operands) => operands,
        ExpressionKind::Literal(value) if value.as_str().is_some() => {
            std::slice::from_ref(expression)
        }
        _ => return None,
    };
    let mut lines = Vec::new();
    for operand in operands {
        let Some(text) = operand.as_literal().and_then(Value::as_str) else {
            lines.push(operand.clone());
            continue;
        };
        let span = &operand.span;
        let written = operand.span.text();
        // The span of a whole heredoc starts on the line before its text.
        let is_whole = std::ptr::eq(operand, expression);
        let mut done = if is_whole { written.find('\n').map_or(0, |end| end + 1) } else { 0 };
        for line in text.split_inclusive('\n') {
            let rest = &written[done..];
            let start = done + rest.find(line.trim()).unwrap_or(0);
            let end = written[start..].find('\n').map_or(written.len(), |end| start + end + 1);
            lines.push(literal(
                &span.source.span(span.range.start + start..span.range.start + end),
                line,
            ));
            done = end;
        }
    }
    Some(lines)
}

impl Merger<'_> {
    fn of_old(&self, old: &Expression) -> u64 {
        fingerprint(old, &|reference| match reference {
            Reference::Block(name) => {
                Some(Reference::Block(self.new_names.get(&name).cloned().unwrap_or(name)))
            }
            other => Some(other),
        })
    }

    fn of_new(&self, new: &Expression) -> u64 {
        fingerprint(new, &|reference| match reference {
            Reference::ModuleFolder if self.other_folder.is_some() => None,
            other => Some(other),
        })
    }

    pub fn is_same(&self, old: &Expression, new: &Expression) -> bool {
        self.of_old(old) == self.of_new(new)
    }

    /// Returns how many parts two expressions of one kind have in common.
    fn likeness(&self, old: &Expression, new: &Expression) -> usize {
        let is_one_kind = match (&old.kind, &new.kind) {
            (ExpressionKind::Operation(a, _), ExpressionKind::Operation(b, _)) => a == b,
            (a, b) => discriminant(a) == discriminant(b),
        };
        if !is_one_kind || Traversal::of(old).is_some() {
            return 0;
        }
        let parts: HashSet<_> = old.children().into_iter().map(|part| self.of_old(part)).collect();
        new.children().into_iter().filter(|part| parts.contains(&self.of_new(part))).count()
    }

    pub fn merge(&mut self, old: &Expression, new: &Expression) -> Expression {
        if self.is_same(old, new) {
            return new.clone();
        }
        match with_stack(|| self.merge_parts(old, new)) {
            Some(kind) => at(&new.span, kind),
            None => self.replace(old, new),
        }
    }

    /// Merges the parts of two expressions, or returns `None` if the two are not built alike.
    fn merge_parts(&mut self, old: &Expression, new: &Expression) -> Option<ExpressionKind> {
        use ExpressionKind::{Object, Operation, Tuple};
        if [old, new].iter().any(|side| Traversal::of(side).is_some()) {
            return None;
        }
        if [old, new].iter().all(|side| side.span.text().trim().contains('\n'))
            && let Some((old, lines)) = lines_of(old).zip(lines_of(new))
        {
            return Some(Operation(Operator::Template, self.items(&old, &lines, &new.span)));
        }
        Some(match (&old.kind, &new.kind) {
            (Tuple(old), Tuple(items)) => Tuple(self.items(old, items, &new.span)),
            (Object(old), Object(entries)) => Object(self.entries(old, entries, &new.span)),
            (Operation(was, old), Operation(operator, operands)) if was == operator => {
                let outer = self.holder.is_secret;
                let name = if let Operator::Call { name, .. } = operator { name } else { "" };
                self.holder.is_secret |= name.ends_with("sensitive");
                let merged = match operator {
                    Operator::Attribute if !self.is_same(&old[1], &operands[1]) => None,
                    _ if old.len() == operands.len() => {
                        Some(old.iter().zip(operands).map(|(a, b)| self.merge(a, b)).collect())
                    }
                    Operator::Call { .. } => Some(self.items(old, operands, &new.span)),
                    _ => None,
                };
                self.holder.is_secret = outer;
                Operation(operator.clone(), merged?)
            }
            (ExpressionKind::For(old), ExpressionKind::For(each)) => {
                ExpressionKind::For(Box::new(self.merge_loop(old, each, &new.span)?))
            }
            (ExpressionKind::Splat(old), ExpressionKind::Splat(splat))
                if self.is_same(&old.each, &splat.each) =>
            {
                let source = self.merge(&old.source, &splat.source);
                ExpressionKind::Splat(Box::new(Splat { source, each: splat.each.clone() }))
            }
            _ => return None,
        })
    }

    fn merge_loop(&mut self, old: &For, new: &For, span: &Span) -> Option<For> {
        let form = |each: &For| {
            (each.key_name.clone(), each.value_name.clone(), each.key.is_some(), each.groups)
        };
        if form(old) != form(new) {
            return None;
        }
        let always = literal(span, true);
        Some(For {
            key_name: new.key_name.clone(),
            value_name: new.value_name.clone(),
            collection: self.merge(&old.collection, &new.collection),
            key: old.key.as_ref().zip(new.key.as_ref()).map(|(old, new)| self.merge(old, new)),
            value: self.merge(&old.value, &new.value),
            condition: self.optional(old.condition.as_ref(), new.condition.as_ref(), &always, span),
            groups: new.groups,
        })
    }

    /// Merges an expression that either side may leave out, and that then counts as `default`.
    pub fn optional(
        &mut self,
        old: Option<&Expression>,
        new: Option<&Expression>,
        default: &Expression,
        within: &Span,
    ) -> Option<Expression> {
        let id = match (old, new) {
            (None, None) => return None,
            (Some(old), Some(new)) => return Some(self.merge(old, new)),
            (None, Some(new)) => self.log.added(&self.holder, &new.span),
            (Some(old), None) => self.log.removed(&self.holder, &old.span, within),
        };
        // The old side is evaluated as the base, which knows no marks.
        let old = old.cloned().or_else(|| crate::source::with_edits(default, &|_| false))?;
        Some(Mark::Changed { new: new.unwrap_or(default).clone(), old }.written(id))
    }

    /// Marks the whole expression as one edit. If one side wraps something like the other, the
    /// edits inside count by themselves, and the whole edit counts only if the wrapping makes a
    /// difference.
    fn replace(&mut self, old: &Expression, new: &Expression) -> Expression {
        let id = match self.other_folder {
            Some(id) if is_module_folder(old) && is_module_folder(new) => id,
            _ => self.log.changed(&self.holder, old, new),
        };
        let best = |scores: Vec<usize>| {
            scores
                .into_iter()
                .zip(0_usize..)
                .filter(|(score, _)| *score > 0)
                .max()
                .map(|scored| scored.1)
        };
        let mut merged = new.clone();
        if let ExpressionKind::Operation(Operator::Call { .. } | Operator::Conditional, operands) =
            &mut merged.kind
            && let Some(at) =
                best(operands.iter().map(|operand| self.likeness(old, operand)).collect())
        {
            operands[at] = self.merge(old, &operands[at]);
        } else if let ExpressionKind::Operation(_, operands) = &old.kind
            && let Some(at) =
                best(operands.iter().map(|operand| self.likeness(operand, new)).collect())
        {
            merged = self.merge(&operands[at], new);
        }
        Mark::Changed { new: merged, old: old.clone() }.written(id)
    }

    pub fn items(
        &mut self,
        old: &[Expression],
        new: &[Expression],
        within: &Span,
    ) -> Vec<Expression> {
        let was = Vec::from_iter(old.iter().map(|item| self.of_old(item)));
        let now = Vec::from_iter(new.iter().map(|item| self.of_new(item)));
        let slots = align(&was, &now, &|a, b| self.likeness(&old[a], &new[b]));
        let item = |slot| match slot {
            Aligned::Both(a, b) => self.merge(&old[a], &new[b]),
            Aligned::Added(at) => self.added(&new[at], &new[at].span),
            Aligned::Removed(at) => self.removed(&old[at], &old[at].span, within),
        };
        slots.into_iter().map(item).collect()
    }

    fn added(&mut self, new: &Expression, span: &Span) -> Expression {
        let id = self.log.added(&self.holder, span);
        self.log.mark_as_item(&self.holder, id);
        self.log.add_words(id, new);
        Mark::Added(new.clone()).written(id)
    }

    fn removed(&mut self, old: &Expression, span: &Span, within: &Span) -> Expression {
        let id = self.log.removed(&self.holder, span, within);
        self.log.mark_as_item(&self.holder, id);
        self.log.add_words(id, old);
        Mark::Removed(old.clone()).written(id)
    }

    /// Merges the entries of two objects, which are paired by key. Two unpaired entries with the
    /// same value count as an edited key.
    fn entries(&mut self, old: &[Entry], new: &[Entry], within: &Span) -> Vec<Entry> {
        let mut partners = vec![None; new.len()];
        let mut is_taken = vec![false; old.len()];
        for is_by_key in [true, false] {
            let part = |entry: &'_ Entry, of: &dyn Fn(&Expression) -> u64| {
                // The key of an argument in a nested block is not written as an expression.
                let is_written = entry.0.span.range.end <= entry.1.span.range.start;
                (is_by_key || is_written).then(|| of(if is_by_key { &entry.0 } else { &entry.1 }))
            };
            let mut free = HashMap::<_, VecDeque<_>>::new();
            for (at, entry) in old.iter().enumerate().filter(|(at, _)| !is_taken[*at]) {
                part(entry, &|part| self.of_old(part))
                    .into_iter()
                    .for_each(|hash| free.entry(hash).or_default().push_back(at));
            }
            for (entry, partner) in new.iter().zip(&mut partners).filter(|pair| pair.1.is_none()) {
                let found =
                    part(entry, &|part| self.of_new(part)).and_then(|hash| free.get_mut(&hash));
                *partner = found.and_then(VecDeque::pop_front);
                partner.iter().for_each(|at| is_taken[*at] = true);
            }
        }
        let mut merged = Vec::new();
        for (entry, _) in old.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken) {
            merged.push((self.removed(&entry.0, &span_of(entry), within), entry.1.clone()));
        }
        for (entry, partner) in new.iter().zip(partners) {
            let outer = self.holder.is_secret;
            let name = entry.0.as_literal().and_then(Value::as_str);
            self.holder.is_secret |= name.is_some_and(tfprobe_model::names_a_secret);
            merged.push(match partner.map(|at| &old[at]) {
                Some((key, value)) => (self.merge(key, &entry.0), self.merge(value, &entry.1)),
                None => (self.added(&entry.0, &span_of(entry)), entry.1.clone()),
            });
            self.holder.is_secret = outer;
        }
        merged
    }
}
