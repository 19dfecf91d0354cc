//! Hands each check to the code for its kind, and holds what those share.

use std::collections::BTreeMap;
use std::fmt::Display;

use tfprobe_model::{Address, Pattern};

use super::seen::Values;
use super::{actions, order, values};
use crate::error::suggestion;
use crate::results::{Comparison, Observation, ObservedChange, Outcome};
use crate::scenario::Check;

/// A wildcard that matches more instances than this is summed up in one line.
const MAX_LISTED: usize = 24;

pub(super) struct StepEvidence<'a> {
    pub observation: &'a Observation,
    pub values: &'a Values,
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

    pub fn unmatched<S: AsRef<str>>(
        &self,
        given: &str,
        choices: impl IntoIterator<Item = S>,
    ) -> Comparison {
        let hint = suggestion(given, choices).map(|hint| format!("; {hint}")).unwrap_or_default();
        self.with(format!("matches nothing{hint}"), Outcome::Unmatched)
    }

    fn with(&self, observed: impl Display, outcome: Outcome) -> Comparison {
        let Self { check, subject, expected } = self.clone();
        Comparison {
            check: check.to_owned(),
            subject,
            expected,
            observed: observed.to_string(),
            outcome,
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
        vec![self.with(counts.join(", "), worst(&answers))]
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

impl StepEvidence<'_> {
    pub fn changes(&self) -> &[ObservedChange] {
        self.observation.changes.as_deref().unwrap_or_default()
    }

    fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.changes().iter().map(|change| &change.address).chain(&self.values.instances)
    }

    pub fn knows(&self, pattern: &Pattern) -> bool {
        self.addresses().any(|address| pattern.matches(address))
    }

    /// The answer to a check that found nothing to look at. It is broken if the plan failed or the
    /// instance exists elsewhere in the step. Otherwise the address is probably a typo.
    pub fn missing(&self, question: &Question, pattern: &Pattern, otherwise: &str) -> Comparison {
        match self.without_a_plan(question) {
            Some(failed) => failed,
            None if self.knows(pattern) => question.answer(otherwise, false),
            None => {
                let known: std::collections::BTreeSet<_> =
                    self.addresses().map(Address::to_string).collect();
                question.unmatched(&pattern.to_string(), known)
            }
        }
    }

    /// A `target` or a refresh leaves instances out of the plan, which says nothing about them.
    pub fn not_planned(&self, question: &Question, pattern: &Pattern) -> Comparison {
        match self.observation.changes.is_some() && self.knows(pattern) {
            true => question.with("matches nothing in this step's plan", Outcome::Unmatched),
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
            Check::Reasons(reasons) => actions::reasons(self, reasons),
            Check::ReplacePaths(paths) => actions::replace_paths(self, paths),
            Check::Tainted(patterns) => actions::tainted(self, patterns),
            Check::Planned(targets) => values::planned(self, targets),
            Check::State(targets) => values::state(self, targets),
            Check::Outputs(outputs) => values::outputs(self, outputs),
            Check::Objects(objects) => values::objects(self, objects),
            Check::Order(calls) => order::order(self, calls),
            Check::Error(text) => vec![self.error(text)],
            Check::NoError => vec![self.no_error()],
        }
    }

    pub fn no_error(&self) -> Comparison {
        let failure = self.observation.failure();
        Question::new("error", "", "no error")
            .answer(failure.as_deref().unwrap_or("no error"), failure.is_none())
    }

    fn error(&self, text: &str) -> Comparison {
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let says = |it: &crate::results::Diagnostic| {
            squeeze(&format!("{}: {}", it.summary, it.detail)).contains(&squeeze(text))
        };
        let question = Question::new("error", "", format!("{text:?}"));
        match self.observation.failure() {
            Some(failure) => question.answer(failure, self.observation.errors().any(says)),
            None => question.answer("no error", false),
        }
    }
}
