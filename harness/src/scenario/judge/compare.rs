//! Hands each check to the code for its kind, and holds what those share.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use tfprobe_model::{Address, AttributePath, Pattern, Type, Value};
use tfprobe_results::{
    Comparison, Observation, ObservedChange, Outcome, Unsure, changed_attributes,
};

use super::paths::{Document, Found, no_such_name};
use super::patterns::matching;
use super::seen::{StepObservation, Values};
use super::{
    actions, arrivals, condition, convergence, diagnostics, done, late, order, reimport, values,
};
use crate::scenario::{Check, Step};

/// A wildcard that matches more instances than this is summed up in one line.
const MAX_LISTED: usize = 24;
/// Each hint searches every address, so only so many mistakes in a step get one.
const MAX_HINTS: usize = 24;

pub(super) struct StepEvidence<'a> {
    pub step: &'a Step,
    pub observation: &'a Observation,
    pub values: &'a Values,
    /// Every address in the plan or the state, with the changes that stand for it. A deposed object
    /// is not its address's instance, unless nothing else is left there.
    addresses: BTreeMap<Address, Vec<&'a ObservedChange>>,
    pub(super) unsure: BTreeMap<&'a Address, &'a Unsure>,
    hints_given: Cell<usize>,
    /// The step's source files and variables.
    text: OnceCell<String>,
}

/// A comparison that lacks only its observed side.
#[derive(Clone)]
pub(super) struct Question {
    check: &'static str,
    subject: String,
    expected: String,
}

impl Question {
    pub fn new(check: &'static str, subject: impl Display, expected: impl Display) -> Self {
        Self { check, subject: subject.to_string(), expected: expected.to_string() }
    }

    pub fn about(&self, subject: impl Display) -> Self {
        Self { subject: subject.to_string(), ..self.clone() }
    }

    pub fn answer(&self, observed: impl Display, holds: bool) -> Comparison {
        self.with(observed, if holds { Outcome::Held } else { Outcome::Broken })
    }

    /// The check looks at nothing, so it says nothing about the engine.
    pub fn unmatched(&self, why: impl Display) -> Comparison {
        self.with(why, Outcome::Unmatched)
    }

    fn with(&self, observed: impl Display, outcome: Outcome) -> Comparison {
        let Self { check, subject, expected } = self.clone();
        Comparison {
            check: check.to_owned(),
            subject,
            expected,
            observed: observed.to_string(),
            outcome,
            details: Vec::new(),
        }
    }

    /// The answers for a pattern's matches: each by itself, or counted when there are many.
    pub fn gather(&self, answers: Vec<Comparison>) -> Vec<Comparison> {
        if answers.len() <= MAX_LISTED {
            return answers;
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        answers.iter().for_each(|answer| *counts.entry(&answer.observed).or_default() += 1);
        let counts: Vec<_> =
            counts.iter().map(|(observed, count)| format!("{count} × {observed}")).collect();
        let details = answers.iter().flat_map(|answer| {
            answer.details.iter().map(|line| format!("{}: {line}", answer.subject))
        });
        vec![self.with(counts.join(", "), worst(&answers)).explained_by(|| details)]
    }
}

pub(super) fn worst(comparisons: &[Comparison]) -> Outcome {
    comparisons.iter().map(|comparison| comparison.outcome).max().unwrap_or(Outcome::Untested)
}

pub(super) fn listing<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.len() {
        0 => "nothing".to_owned(),
        1..=8 => items.join(", "),
        count => format!("{} and {} more", items[..3].join(", "), count - 3),
    }
}

impl<'a> StepEvidence<'a> {
    pub fn new(
        step: &'a Step,
        StepObservation { observation, values, .. }: &'a StepObservation,
    ) -> Self {
        let mut addresses: BTreeMap<_, Vec<&ObservedChange>> =
            values.instances.iter().map(|address| (address.clone(), Vec::new())).collect();
        for change in observation.changes.iter().flatten() {
            addresses.entry(change.address.clone()).or_default().push(change);
        }
        for changes in addresses.values_mut().filter(|all| all.iter().any(|it| !it.deposed)) {
            changes.retain(|change| !change.deposed);
        }
        Self {
            step,
            observation,
            values,
            addresses,
            unsure: observation.unsure.iter().map(|it| (&it.address, it)).collect(),
            hints_given: Cell::new(0),
            text: OnceCell::new(),
        }
    }

    pub fn changes(&self) -> &'a [ObservedChange] {
        self.observation.changes.as_deref().unwrap_or_default()
    }

    /// The changes that a pattern stands for.
    pub fn changes_of(&self, pattern: &Pattern) -> Vec<&'a ObservedChange> {
        matching(&self.addresses, pattern).into_iter().flat_map(|(_, all)| all).copied().collect()
    }

    /// Whether the state has an instance of which the plan says nothing, not even that it has moved or gone.
    pub fn leaves_some_out(&self) -> bool {
        let moved = self.changes().iter().filter_map(|it| it.moved_from.as_ref());
        let drifted = self.observation.drift.iter().map(|it| &it.address);
        let explained: BTreeSet<_> = moved.chain(drifted).collect();
        self.addresses.iter().any(|(it, changes)| changes.is_empty() && !explained.contains(it))
    }

    pub fn knows(&self, pattern: &Pattern) -> bool {
        !matching(&self.addresses, pattern).is_empty()
    }

    pub fn before(&self, address: &Address) -> &'a Value {
        self.values.before.get(address).unwrap_or(Value::MISSING)
    }

    /// Why an object in the plan can have nothing at this path, if it cannot.
    pub fn mistake_in(&self, address: &Address, path: &AttributePath) -> Option<String> {
        let earlier = self.before(address);
        let value = self.values.planned.get(address).filter(|it| !it.is_null()).unwrap_or(earlier);
        let ty = self.values.planned_types.get(address).unwrap_or(&Type::Dynamic);
        match (Document { value, ty, earlier }).find(path) {
            Found::Mistake(mistake) => Some(mistake),
            Found::OtherKeys { key, mistake } => (!self.step_mentions(&key)).then_some(mistake),
            Found::Part(..) | Found::Absent(_) => None,
        }
    }

    /// Whether the step's source or variables have this word, so that it is no typo in a check.
    pub fn step_mentions(&self, word: &str) -> bool {
        let text = self.text.get_or_init(|| {
            let variables = self.step.setup.variables.values().map(Value::to_string);
            Vec::from_iter(self.step.setup.configuration.sources().into_values().chain(variables))
                .join("\n")
        });
        let is_in_a_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
        text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(is_in_a_word)
                && !text[at + word.len()..].starts_with(is_in_a_word)
        })
    }

    /// The answer to a check that found nothing to look at. It is broken if the plan failed or the
    /// instance exists elsewhere in the step. Otherwise the address is probably a typo.
    pub fn missing(&self, question: &Question, pattern: &Pattern, otherwise: &str) -> Comparison {
        match self.without_a_plan(question) {
            Some(failed) => failed,
            None if self.knows(pattern) => question.answer(otherwise, false),
            None => self.no_such_address(question, pattern),
        }
    }

    pub fn no_such_address(&self, question: &Question, pattern: &Pattern) -> Comparison {
        let has_hint = self.hints_given.replace(self.hints_given.get() + 1) < MAX_HINTS;
        let known = self.addresses.keys().take_while(|_| has_hint).map(Address::to_string);
        question.unmatched(no_such_name(&pattern.to_string(), known))
    }

    pub fn is_planned(&self, address: &Address) -> bool {
        self.addresses.get(address).is_some_and(|changes| !changes.is_empty())
    }

    /// A `target` or a refresh leaves instances out of the plan, which says nothing about them.
    pub fn not_planned(&self, question: &Question, pattern: &Pattern) -> Comparison {
        match self.observation.changes.is_some() && self.knows(pattern) {
            true => question.unmatched("matches nothing in this step's plan"),
            false => self.missing(question, pattern, ""),
        }
    }

    pub fn without_a_plan(&self, question: &Question) -> Option<Comparison> {
        self.observation.changes.is_none().then(|| question.answer("no plan", false))
    }

    pub fn compare(&self, check: &Check) -> Vec<Comparison> {
        match check {
            Check::Actions { named, others } => actions::actions(self, named, *others),
            Check::DestroysOnly(allowed) => actions::destroys_only(self, allowed),
            Check::Destroyed(patterns) => done::destroyed(self, patterns),
            Check::AlwaysPresent(patterns) => done::always_present(self, patterns),
            Check::Hazards(hazards) => vec![actions::hazards(self, hazards)],
            Check::Reasons(reasons) => actions::reasons(self, reasons),
            Check::ReplacePaths(paths) => actions::replace_paths(self, paths),
            Check::Tainted(patterns) => actions::tainted(self, patterns),
            Check::Planned(targets) => values::planned(self, targets),
            Check::State(targets) => values::state(self, targets),
            Check::Outputs(outputs) => values::outputs(self, outputs),
            Check::Objects(objects) => values::objects(self, objects),
            Check::Order(calls) => order::order(self, calls),
            Check::Imported(patterns) => arrivals::imported(self, patterns),
            Check::Moved(moves) => arrivals::moved(self, moves),
            Check::Converges(wanted) => vec![convergence::converges(self, *wanted)],
            Check::Error(message) => vec![diagnostics::error(self, message.as_ref())],
            Check::Warning(message) => vec![diagnostics::warning(self, message.as_ref())],
            Check::Reimport(it) => vec![reimport::reimport(self, it)],
            Check::Condition(it) => vec![condition::condition(self, it)],
            Check::Late(check) => late::compare(self, check),
        }
    }

    /// What the plan does to each attribute of the object.
    pub fn changed_attributes(&self, change: &ObservedChange) -> Vec<String> {
        changed_attributes(change, self.before(&change.address))
    }
}
