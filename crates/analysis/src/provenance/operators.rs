//! Has the evaluator apply an operator or a function, and traces its result.

use std::rc::Rc;

use tfprobe_config::eval;
use tfprobe_config::eval::{EvalErrorKind, EvalResult};
use tfprobe_config::syntax::{BinaryOperator, Operator, Span};
use tfprobe_model::{PathStep, Value};

use super::construct::uncomputed;
use super::flow::{Flow, Placeholders, flow_of, is_one_to_one, is_present, matched_by_content};
use super::operation::{Depth, Operation};

use super::trace::{Candidate, CandidateKind, Origin, Trace};
use super::traced::{TemplateParts, Traced};
use super::tracer::ValueTracer;

pub(super) fn function(name: &str) -> Operator {
    Operator::Call { name: name.to_owned(), expands: false }
}

fn described(operator: &Operator) -> String {
    match operator {
        Operator::Call { name, .. } => format!("`{name}`"),
        Operator::Binary(operator) => format!("`{}`", operator.symbol()),
        Operator::Not => "`!`".to_owned(),
        Operator::Negate => "`-`".to_owned(),
        Operator::Attribute | Operator::Index => "an index".to_owned(),
        Operator::Conditional => "a conditional".to_owned(),
        Operator::Template | Operator::TemplateFor => "a template".to_owned(),
        Operator::Unspecified => "an expression".to_owned(),
    }
}

/// What the evaluator made of an operation.
enum Computed {
    Value(Value),
    /// An engine fails too.
    Failed,
    NotComputable,
}

impl ValueTracer<'_> {
    pub(super) fn apply(&self, operator: &Operator, operands: &[Traced], span: &Span) -> Traced {
        let result = match operator {
            Operator::Call { name, expands: true } => self.call_expanded(name, operands, span),
            Operator::Call { name, .. } => self.call(name, operands, span),
            Operator::Binary(BinaryOperator::And) => self.logical(operator, false, operands, span),
            Operator::Binary(BinaryOperator::Or) => self.logical(operator, true, operands, span),
            _ => self.apply_by_flow(operator, operands, span),
        };
        result.with_error(|| {
            eval::apply(
                operator,
                &Vec::from_iter(operands.iter().map(Traced::result)),
                &self.environment,
            )
        })
    }

    pub(super) fn call(&self, name: &str, operands: &[Traced], span: &Span) -> Traced {
        let name = name.strip_prefix("core::").unwrap_or(name);
        // A call is named with its argument only if that cannot be a secret.
        let called = |kind| {
            let written = span.text().strip_prefix(name).unwrap_or_default();
            let is_plain = ["(path.module)", "(path.root)", "(path.cwd)"].contains(&written);
            let arguments = if is_plain { written } else { "()" };
            Candidate::trace(kind, format!("{name}{arguments}"), span.place())
        };
        match (name, operands) {
            // Engines leave these unknown in every plan.
            ("timestamp" | "uuid" | "bcrypt", _) => {
                let because = Origin::Impure(name.to_owned(), span.place());
                Traced::unknown(because.into(), Traced::opaque(name))
            }
            // Marks are not followed here; `causes::secrecy` decides what may be shown.
            ("sensitive", [only]) => only.clone().using(called(CandidateKind::Secret)),
            ("nonsensitive", [only]) => only.clone().using(called(CandidateKind::Revealed)),
            ("plantimestamp" | "abspath" | "pathexpand", _) => {
                let value = self.apply_by_flow(&function(name), operands, span);
                let ambient = value.is_opaque().then(|| called(CandidateKind::Ambient));
                value.using(ambient.unwrap_or_default())
            }
            ("issensitive" | "ephemeralasnull", _) => {
                uncomputed(&format!("`{name}`"), operands, span)
            }
            _ if let Some(known) =
                self.symbolic.and_then(|side| side.symbols.call(name, operands)) =>
            {
                known
            }
            ("try" | "can", [_, ..]) => attempt(name, operands, span),
            ("coalesce", _) => self.coalesce(operands, span),
            ("formatlist", _) => self.format_each(operands, span),
            _ => self.apply_by_flow(&function(name), operands, span),
        }
    }

    fn ask_evaluator(
        &self,
        operator: &Operator,
        operands: impl Iterator<Item = EvalResult>,
    ) -> Computed {
        match eval::apply(operator, &Vec::from_iter(operands), &self.environment) {
            Ok(value) => Computed::Value(value.unmarked_deeply()),
            // An engine that lacks the function would not have made a plan.
            Err(error) if matches!(error.kind, EvalErrorKind::UnknownFunction(_)) => {
                Computed::NotComputable
            }
            Err(error) if error.is_invalid() => Computed::Failed,
            Err(_) => Computed::NotComputable,
        }
    }

    /// Traces `coalesce`. The operands after one that is present, and was before, count only for
    /// their types.
    fn coalesce(&self, operands: &[Traced], span: &Span) -> Traced {
        let decides = |operand: &Traced| {
            !operand.is_opaque()
                && is_present(&operand.if_unchanged())
                && is_present(&operand.earlier())
        };
        let used = operands.iter().position(decides).map_or(operands.len(), |at| at + 1);
        let coalesce = function("coalesce");
        match self.ask_evaluator(&coalesce, operands.iter().map(Traced::result)) {
            Computed::Value(value) => {
                self.apply_by_flow(&coalesce, &operands[..used], span).conformed(&value)
            }
            _ => self.apply_by_flow(&coalesce, operands, span),
        }
    }

    fn apply_by_flow(&self, operator: &Operator, operands: &[Traced], span: &Span) -> Traced {
        let ((depths, flow), name) = (flow_of(operator), described(operator));
        let run = |operands: &[Traced]| self.run(operator, depths, &flow, operands);
        let is_logical =
            matches!(operator, Operator::Binary(BinaryOperator::And | BinaryOperator::Or));
        let operation = Operation {
            catches: is_logical,
            short_circuits: is_logical || matches!(flow, Flow::Selects(_)),
            is_one_to_one: is_one_to_one(operator),
            is_template: *operator == Operator::Template,
            notes_widening: depths.first() != Some(&Depth::Passed),
            ..Operation::new(&name, span, depths, &run)
        };
        if matches!(flow, Flow::Computes) && operands.iter().any(Traced::has_unknown) {
            let has_set = operands
                .iter()
                .any(|operand| operand.collection().is_some_and(|collection| collection.is_set()));
            // The evaluator knows when an unknown matters: not in `false && x`, and to the length
            // of a set but not of a list.
            match self.ask_evaluator(operator, operands.iter().map(Traced::result)) {
                Computed::Value(value) if value.has_unknown() && has_set => {
                    return Operation { depths: &[Depth::Whole], ..operation }.apply(operands);
                }
                Computed::Value(value) if !value.has_unknown() && depths == [Depth::Whole] => {
                    return operation.apply(&Vec::from_iter(operands.iter().map(Traced::settled)));
                }
                _ => {}
            }
        }
        let result = operation.apply(operands);
        self.symbolic
            .iter()
            .for_each(|side| side.symbols.note_operation(operator, operands, &result));
        result
    }

    /// Has the evaluator compute an operation and traces the result, or returns `None` if we cannot
    /// compute it.
    fn run(
        &self,
        operator: &Operator,
        depths: &[Depth],
        flow: &Flow,
        operands: &[Traced],
    ) -> Option<Traced> {
        let is_untyped = operands.iter().any(Traced::has_untyped);
        let computed = self.ask_evaluator(operator, operands.iter().map(Traced::result));
        let handed_on = match (flow, &computed) {
            (_, Computed::NotComputable) => return None,
            (Flow::Selects(select), _) => select(operands),
            (Flow::Rearranges, _) => self.rearranged(operator, depths, operands),
            // With other types, an engine may not have failed.
            (_, Computed::Failed) => return (!is_untyped).then(Traced::failed),
            (_, Computed::Value(value)) if value.has_unknown() => return None,
            (Flow::Filters, Computed::Value(value)) => Some(matched_by_content(operands, value)),
            (Flow::Computes, Computed::Value(value)) => {
                return new_value(operator, operands, value)
                    .map(|result| result.untyped(is_untyped));
            }
        };
        let result = match (handed_on, computed) {
            (Some(item), Computed::Value(value)) if !item.is_failed() => item.conformed(&value),
            (_, Computed::Value(_)) => return None,
            // A missing key keeps the changes that took it away.
            (Some(item), _) if is_untyped || item.is_failed() => item,
            _ => Traced::failed(),
        };
        // An item that is picked out of a collection has the type that it had in there.
        Some(result.untyped(is_untyped && depths.first() != Some(&Depth::Passed)))
    }

    fn rearranged(
        &self,
        operator: &Operator,
        depths: &[Depth],
        operands: &[Traced],
    ) -> Option<Traced> {
        let mut placeholders = Placeholders::default();
        let depth = |at: usize| depths[at.min(depths.len() - 1)];
        let stand_ins = operands
            .iter()
            .enumerate()
            .map(|(at, operand)| placeholders.substitute(operand, depth(at)));
        let stand_ins: Vec<_> = stand_ins.collect::<Option<_>>()?;
        match self.ask_evaluator(operator, stand_ins.into_iter().map(Ok)) {
            Computed::Value(result) => Some(placeholders.restore(&result)),
            _ => None,
        }
    }

    /// Traces `&&` and `||`. An operand that is `decisive`, and was before, settles the result even
    /// beside an opaque one.
    fn logical(
        &self,
        operator: &Operator,
        decisive: bool,
        operands: &[Traced],
        span: &Span,
    ) -> Traced {
        let decides = |operand: &Traced| {
            [operand, &operand.earlier()].iter().all(|side| side.to_bool() == Some(decisive))
        };
        if operands.iter().any(decides) && operands.iter().any(Traced::is_opaque) {
            return Traced::scalar(decisive).using(Traced::tuple(operands.to_vec()).all_inputs());
        }
        let result = self.apply_by_flow(operator, operands, span);
        if result.to_bool() != Some(decisive) {
            return result;
        }
        // If the result was the other one, then every operand was, so only a decisive one changed.
        let deciding = operands.iter().filter(|operand| operand.to_bool() == Some(decisive));
        Traced { inputs: Trace::any(deciding.map(Traced::all_inputs)), ..result }
    }

    /// Returns the digest of a value, if a provider that keeps only a digest would have stored it
    /// as `stored`.
    pub fn digested(&self, value: &Traced, stored: &Value, span: &Span) -> Option<Traced> {
        let name = match stored.as_str()?.len() {
            32 => "md5",
            40 => "sha1",
            64 => "sha256",
            _ => return None,
        };
        // Such a provider may decode base64 first.
        let decoded = self.call("base64decode", std::slice::from_ref(value), span);
        let digests = [value.clone(), decoded].map(|input| self.call(name, &[input], span));
        digests
            .into_iter()
            .find(|digest| digest.as_scalar().and_then(Value::as_str) == stored.as_str())
    }

    /// Traces a call whose last argument is followed by `...`.
    fn call_expanded(&self, name: &str, operands: &[Traced], span: &Span) -> Traced {
        let run = |operands: &[Traced]| {
            let (last, others) = operands.split_last()?;
            let items = last.collection().filter(|all| !all.has_keys()).and_then(|_| last.items());
            Some(items.map_or_else(Traced::failed, |items| {
                self.call(name, &[others, &items].concat(), span)
            }))
        };
        let mut depths = vec![Depth::Passed; operands.len().saturating_sub(1)];
        depths.push(Depth::Surface);
        Operation::new(&format!("`{name}`"), span, &depths, &run).apply(operands)
    }

    /// Traces `formatlist`, in which each item is unknown or changed by itself.
    fn format_each(&self, operands: &[Traced], span: &Span) -> Traced {
        let run = |operands: &[Traced]| {
            let is_list =
                |operand: &Traced| operand.collection().is_some_and(|all| !all.has_keys());
            let lists = operands.iter().filter(|operand| is_list(operand));
            let length =
                lists.filter_map(|list| Some(list.collection()?.len())).next().unwrap_or(1);
            let item = |at: usize| {
                let pick = |operand: &Traced| {
                    if is_list(operand) {
                        operand.child(&PathStep::Index(at))
                    } else {
                        operand.clone()
                    }
                };
                self.call("format", &Vec::from_iter(operands.iter().map(pick)), span)
            };
            match self.ask_evaluator(&function("formatlist"), operands.iter().map(Traced::result)) {
                Computed::Value(value) => {
                    Some(Traced::tuple((0..length).map(item)).conformed(&value))
                }
                Computed::Failed => Some(Traced::failed()),
                Computed::NotComputable => None,
            }
        };
        Operation::new("`formatlist`", span, &[Depth::Surface], &run).apply(operands)
    }
}

/// Traces `try` and `can`. An opaque operand may be an error or not, so they cannot get past it.
fn attempt(name: &str, operands: &[Traced], span: &Span) -> Traced {
    let failed = operands.iter().take_while(|operand| operand.is_failed()).count();
    let first_that_works = |all: &[Traced]| {
        let first =
            all.iter().find(|operand| !operand.is_failed()).cloned().unwrap_or_else(Traced::failed);
        (!first.is_opaque()).then_some(first)
    };
    let works = |all: &[Traced]| Some(Traced::scalar(!all.first()?.is_failed()));
    let (depths, run): (_, &dyn Fn(&[Traced]) -> _) = match name {
        "try" => (
            [vec![Depth::Surface; failed], vec![Depth::Guarded, Depth::Passed]].concat(),
            &first_that_works,
        ),
        _ => (vec![Depth::Whole], &works),
    };
    Operation { catches: true, ..Operation::new(&format!("`{name}`"), span, &depths, run) }
        .apply(operands)
}

/// Returns the result of an operation that hands nothing on. `None` if it rests on a guessed type.
fn new_value(operator: &Operator, operands: &[Traced], value: &Value) -> Option<Traced> {
    let result = Traced::from(value);
    Some(match (operator, operands) {
        // Collections with the same content are equal only if they have the same type too.
        (Operator::Binary(BinaryOperator::Equal | BinaryOperator::NotEqual), [a, b])
            if (a.has_untyped() || b.has_untyped()) && a.is_same(b) =>
        {
            return None;
        }
        (Operator::Template, _) => result.with_parts(TemplateParts::joined(Some(operands.into()))),
        (Operator::Call { name, .. }, [first, rest @ ..]) => {
            match name.as_str() {
                "keys" => result.using(first.own_inputs()),
                "format" => result
                    .with_parts(TemplateParts::joined(format_parts(first, rest).map(Into::into))),
                "join" => result.with_parts(TemplateParts::joined(join_parts(first, rest))),
                "jsonencode" | "base64encode" => result
                    .with_parts(TemplateParts { all: Some(operands.into()), is_encoded: true }),
                _ => result,
            }
        }
        _ => result,
    })
}

/// Returns the items of a list, with the separator between them.
fn join_parts(separator: &Traced, lists: &[Traced]) -> Option<Rc<[Traced]>> {
    let items = lists.iter().map(Traced::items).collect::<Option<Vec<_>>>()?;
    Some(items.into_iter().flatten().flat_map(|item| [separator.clone(), item]).skip(1).collect())
}

/// Returns the parts of a format whose only verb is `%s`, which makes it a template.
fn format_parts(format: &Traced, arguments: &[Traced]) -> Option<Vec<Traced>> {
    let format = format.to_text()?;
    let literals: Vec<_> = format.split("%s").collect();
    if literals.len() != arguments.len() + 1 || literals.iter().any(|literal| literal.contains('%'))
    {
        return None;
    }
    let arguments = arguments.iter().cloned().map(Some).chain([None]);
    let pairs = literals.into_iter().zip(arguments);
    Some(
        pairs
            .flat_map(|(literal, argument)| [Some(Traced::scalar(literal)), argument])
            .flatten()
            .collect(),
    )
}
