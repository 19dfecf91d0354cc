//! The part of a case that is the engine's behaviour, free of ids, timings and line numbers.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Action;

use crate::case::{Case, Outcome, Role};
use crate::observation::ObservedChange;

/// Facts by subject. Two runs of a case behaved alike when these are equal.
#[derive(Debug, PartialEq)]
pub struct Behaviour {
    facts: BTreeMap<String, String>,
    /// Results from before the relay do not say that a real provider's update was elided.
    misses_elisions: bool,
}

const ELIDED: &str = " elided";

pub struct Difference {
    pub subject: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Behaviour {
    pub fn of(case: &Case) -> Self {
        let mut facts = BTreeMap::from([("verdict".to_owned(), case.verdict.to_string())]);
        for step in &case.steps {
            let mut note = |subject: String, fact: String| {
                let known = facts.entry(format!("step {:?}: {subject}", step.name)).or_default();
                *known = if known.is_empty() { fact } else { format!("{known}, {fact}") };
            };
            for judgement in &step.judgements {
                // The verdict covers expectations, and which ones apply depends on the version.
                if judgement.block.role != Role::Expect
                    && judgement.outcome != Outcome::NotApplicable
                {
                    let name = judgement.block.name.as_deref().unwrap_or_default();
                    let subject = format!("{} {name}", judgement.block.role);
                    note(subject.trim_end().to_owned(), judgement.outcome.to_string());
                }
            }
            let Some(seen) = &step.observation else { continue };
            if let Some(failure) = seen.failure() {
                note("failure".to_owned(), failure);
            }
            for change in seen.changes.iter().flatten() {
                note(change.address.to_string(), describe(change));
            }
            // Older results have no calls to compare with, and no fault either.
            if seen.calls.iter().any(|call| call.fault.is_some()) {
                for (address, shortfall) in seen.shortfalls() {
                    note(address.to_string(), shortfall.to_string());
                }
            }
            for trial in &step.fault_trials {
                for finding in &trial.findings {
                    note(
                        format!("a failed {} of {}", trial.operation, trial.address),
                        finding.text.clone(),
                    );
                }
            }
            for unsure in &seen.unsure {
                note(unsure.address.to_string(), "unsure".to_owned());
            }
            for name in seen.outputs.keys() {
                note(format!("output {name}"), "not null".to_owned());
            }
            for drift in &seen.drift {
                note(format!("drift of {}", drift.address), drift.action.to_string());
            }
            for address in &seen.tainted {
                note(format!("{address} afterwards"), "tainted".to_owned());
            }
        }
        let misses_elisions = !case.providers.is_empty() && case.provider_changes().is_empty();
        Self { facts, misses_elisions }
    }

    /// Whether `own` is the fact `other`, as results that lack elisions would have stored it.
    fn may_mean(&self, own: &Option<String>, other: &Option<String>) -> bool {
        self.misses_elisions && *own == other.as_ref().map(|fact| fact.replace(ELIDED, ""))
    }

    pub fn differences(&self, new: &Self) -> Vec<Difference> {
        let subjects: BTreeSet<_> = self.facts.keys().chain(new.facts.keys()).collect();
        let compare = |subject: &String| {
            let (was, is) = (self.facts.get(subject).cloned(), new.facts.get(subject).cloned());
            let is_same = was == is || self.may_mean(&was, &is) || new.may_mean(&is, &was);
            (!is_same).then(|| Difference { subject: subject.clone(), old: was, new: is })
        };
        subjects.into_iter().filter_map(compare).collect()
    }
}

fn describe(change: &ObservedChange) -> String {
    let mut text = change.action.to_string();
    for (is_so, word) in
        [(change.deposed, " deposed"), (change.elided, ELIDED), (change.imported, " imported")]
    {
        text += if is_so { word } else { "" };
    }
    if let Some(reason) = &change.reason {
        text += &format!(" ({reason})");
    }
    for (paths, word) in
        [(&change.replace_paths, "forced by"), (&change.unknown, "unknown"), (&change.null, "null")]
    {
        if !paths.is_empty() && change.action != Action::Create {
            text += &format!("; {word} {}", paths.join(" "));
        }
    }
    text
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let side = |fact: &Option<String>| fact.clone().unwrap_or_else(|| "nothing".to_owned());
        write!(f, "{}: {} -> {}", self.subject, side(&self.old), side(&self.new))
    }
}
