//! Walks expressions, and keeps the values that are asked for again.

use tfprobe_config::syntax::{Expression, ExpressionKind, Operator, Span};
use tfprobe_config::tree::{Traversal, function_name, references};
use tfprobe_model::Feature;

use super::construct::{trace_object, trace_tuple, uncomputed, unseen};
use super::files::reads_a_file;
use super::scope::Scope;
use super::trace::{Candidate, CandidateKind, Remark, Trace};
use super::traced::Traced;
use super::tracer::ValueTracer;
use crate::hash::{hash_of, hash_of_form};
use crate::objects::ObjectId;
use crate::stack::with_stack;
use crate::text::at_place;

/// Expressions nest this deep at most, counting through the locals that they refer to.
const MAX_DEPTH: usize = 30_000;

impl ValueTracer<'_> {
    pub fn evaluate(&self, expression: &Expression, scope: &Scope) -> Traced {
        if self.depth.get() >= MAX_DEPTH {
            return unseen(format!("values refer to each other more than {MAX_DEPTH} deep"));
        }
        let is_costly = scope.depth() > 0 && !matches!(expression.kind, ExpressionKind::Literal(_));
        let reference = Traversal::of(expression);
        let key = (is_costly && reference.is_none())
            .then(|| (&raw const *expression, scope.instance.prefix.clone(), scope.is_earlier));
        if let Some(known) = key.as_ref().and_then(|key| self.shared.borrow().get(key).cloned()) {
            return known;
        }
        let read_before = self.outermost_read.replace(usize::MAX);
        self.depth.update(|depth| depth + 1);
        let mut value = with_stack(|| match &reference {
            Some(reference) => self.resolve(reference, scope),
            None => self.compute(expression, scope),
        });
        self.depth.update(|depth| depth - 1);
        if value.is_past_limits() {
            value = uncomputed("a value this large", &[value], &expression.span);
        }
        if let Some(key) = key
            && self.outermost_read.get() > scope.depth()
        {
            self.shared.borrow_mut().insert(key, value.clone());
        }
        self.outermost_read.update(|read| read.min(read_before));
        value
    }

    fn all<'e>(
        &self,
        expressions: impl IntoIterator<Item = &'e Expression>,
        scope: &Scope,
    ) -> Vec<Traced> {
        expressions.into_iter().map(|expression| self.evaluate(expression, scope)).collect()
    }

    /// Returns what is written at `span`, as an input. A template file is an input as a whole.
    pub(super) fn written(&self, span: &Span, scope: &Scope) -> Trace {
        if self.comparison.is_some() || self.templates.borrow().contains_key(span.source.name()) {
            return Trace::default();
        }
        let is_root = scope.instance.caller.is_none();
        let kind = if is_root { CandidateKind::Root } else { CandidateKind::Child };
        scope.instance.fetched.clone().unwrap_or_else(|| Candidate::trace(kind, "", span.place()))
    }

    /// Evaluates an attribute's name or an object's key, which is no input of any value.
    fn name(&self, expression: &Expression, scope: &Scope) -> Traced {
        expression.as_literal().map_or_else(|| self.evaluate(expression, scope), Traced::from)
    }

    fn compute(&self, expression: &Expression, scope: &Scope) -> Traced {
        let span = &expression.span;
        if let Some(value) = self.edited(expression, scope) {
            return value;
        }
        let written = || self.written(span, scope);

        match &expression.kind {
            ExpressionKind::Literal(value) => Traced::from(value).using(written()),
            ExpressionKind::Variable(_) => Traced::failed(),
            ExpressionKind::Tuple(items) => {
                trace_tuple(self.all(items, scope), span).sized_by(written())
            }
            ExpressionKind::Object(entries) => {
                let keys = Vec::from_iter(entries.iter().map(|(key, _)| self.name(key, scope)));
                let values = self.all(entries.iter().map(|(_, value)| value), scope);
                trace_object(&keys, &values, span).sized_by(written())
            }
            ExpressionKind::Operation(Operator::Attribute, operands) if operands.len() == 2 => {
                let operands = [self.evaluate(&operands[0], scope), self.name(&operands[1], scope)];
                self.apply(&Operator::Attribute, &operands, span)
            }
            ExpressionKind::For(each) => self.for_expression(each, span, scope),
            ExpressionKind::Splat(splat) => self.splat(splat, span, scope),
            ExpressionKind::Operation(Operator::Unspecified, mentioned) => {
                let all = Traced::tuple(self.all(mentioned, scope));
                let why = "without the source, only the reference is known";
                made_from(hash_of_form(expression), &all, why)
            }
            ExpressionKind::Operation(operator, written) => {
                let mut operands = self.all(written, scope);
                let (Operator::Call { expands: false, .. }, Some(name)) =
                    (operator, function_name(expression))
                else {
                    return self.apply(operator, &operands, span);
                };
                if reads_a_file(name) {
                    let read = self.read_file(name, &operands, span, scope);
                    return self.with_file_edits(read, (name, &operands, span), scope);
                }
                if matches!(name, "try" | "can") {
                    for (written, operand) in written.iter().zip(&mut operands) {
                        *operand = self.as_tried(written, operand.clone(), span, scope);
                    }
                }
                self.call(name, &operands, span)
            }
        }
    }

    /// Returns everything that an expression refers to, whether or not it comes to use it.
    pub fn mentioned(&self, expression: &Expression, scope: &Scope) -> Traced {
        Traced::tuple(references(expression).iter().map(|traversal| self.resolve(traversal, scope)))
    }

    /// Evaluates an argument of one object, and remembers the value.
    pub fn argument(&self, object: ObjectId, expression: &Expression, scope: &Scope) -> Traced {
        self.remembered(format!("{object} {expression:p}"), || {
            self.evaluate_planned(expression, scope)
        })
    }

    /// Evaluates an expression that the engine did evaluate. If that fails here, the value is only
    /// opaque.
    pub fn evaluate_planned(&self, expression: &Expression, scope: &Scope) -> Traced {
        let value = self.evaluate(expression, scope);
        if !value.is_failed() {
            return value;
        }
        let at = at_place(expression.span.place().as_ref());
        let why =
            format!("tfprobe cannot evaluate the expression{at}, and knows only what it refers to");
        // A reference to a missing instance has no value, so only its text shows what it reads.
        let failing = references(expression)
            .into_iter()
            .filter(|traversal| self.resolve(traversal, scope).is_failed());
        let attributes = Vec::from_iter(failing.map(|mut traversal| traversal.steps.pop()));
        let form = hash_of((hash_of_form(expression), attributes));
        made_from(form, &self.mentioned(expression, scope), &why).using(value.all_inputs())
    }

    /// Returns an operand as `try` and `can` see it.
    fn as_tried(
        &self,
        written: &Expression,
        mut value: Traced,
        span: &Span,
        scope: &Scope,
    ) -> Traced {
        // An error in a part is an error of the whole, and an opaque part may be one. That cannot
        // be so for a part of a named value, which the engine has evaluated already.
        if value.collection().is_some() && Traversal::of(written).is_none() {
            if value.has_opaque() {
                value = uncomputed("`try`", &[value], span);
            } else if value.earlier().has_failed() {
                value = value.clone().blame(value.all_changes(), Traced::failed());
            }
        }
        let engine = &self.environment.engine;
        let feature = Feature::TryEvaluatesUnknowns;
        if engine.has(feature) {
            return value;
        }
        let unknowns = self.mentioned(written, scope).unknowns();
        let until = feature.first_minor(engine.name);
        let widened = || Remark::Widened { by: "`try`".to_owned(), place: span.place(), until };
        if unknowns.is_empty() { value } else { Traced::unknown(unknowns.remark(widened), value) }
    }
}

/// Returns some value that an expression makes from `mentioned`. `form` is a hash of that expression.
fn made_from(form: u64, mentioned: &Traced, doubt: &str) -> Traced {
    let from = |all: &Traced| Traced::opaque((form, all.fingerprint()));
    let changes = mentioned.all_changes().remark(|| Remark::Doubt(doubt.to_owned()));
    from(mentioned).compared(changes, from(&mentioned.earlier())).using(mentioned.all_inputs())
}
