//! From the outcomes of many cases to one verdict on a claim, or one answer to a question.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tfprobe_model::words;

use crate::case::{Case, Judgement, Outcome, Role, Verdict, value_label};

const MAX_CONDITIONS: usize = 6;

words! {
    /// What the cases together say about a claim.
    ClaimVerdict {
        Confirmed = "confirmed",
        Refuted = "refuted",
        Mixed = "mixed",
        Untested = "untested",
        /// No case refutes it, but one that was simulated or that never reached it could.
        Unsure = "unsure",
    }
}

/// A claim over all the scenarios that state it with the same name and text.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClaimSummary {
    pub name: String,
    pub text: String,
    pub scenarios: Vec<String>,
    pub verdict: ClaimVerdict,
}

/// The cases that have some claim or answer, by how it came out.
#[derive(Default)]
pub struct Tally<'a> {
    pub held: Vec<&'a Case>,
    pub broken: Vec<&'a Case>,
    /// The cases that ran and never reached it, or that ended in an error.
    pub unreached: Vec<&'a Case>,
    /// How many cases did not test it, the skipped ones included.
    pub untested: usize,
    pub unsure: usize,
}

/// What can tell cases apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dimension<'a> {
    Scenario,
    Matrix(&'a str),
    EngineName,
    EngineVersion,
}

impl Dimension<'_> {
    fn of(self, case: &Case) -> Option<String> {
        match self {
            Self::Scenario => Some(case.scenario.clone()),
            Self::Matrix(key) => Some(format!("{key}={}", value_label(case.matrix.get(key)?))),
            Self::EngineName => Some(case.engine.name.to_string()),
            Self::EngineVersion => Some(case.engine.to_string()),
        }
    }
}

impl<'a> Tally<'a> {
    /// Within one case, a claim that several blocks state holds only if all of them do.
    pub fn of(cases: impl IntoIterator<Item = &'a Case>, role: Role, name: Option<&str>) -> Self {
        let mut tally = Self::default();
        for case in cases {
            // With `--repeat`, a block is judged once more for each other outcome that it showed.
            let mut blocks = BTreeMap::<usize, BTreeSet<Outcome>>::new();
            for Judgement { block, outcome, .. } in case.judgements() {
                if block.role == role
                    && block.name.as_deref() == name
                    && *outcome != Outcome::NotApplicable
                {
                    blocks.entry(block.line).or_default().insert(*outcome);
                }
            }
            if blocks.is_empty() {
                continue;
            }
            let holds = blocks.values().all(|outcomes| outcomes.contains(&Outcome::Held));
            let breaks = blocks.values().any(|outcomes| outcomes.contains(&Outcome::Broken));
            let is_unsure = blocks.values().any(|outcomes| outcomes.contains(&Outcome::Unsure));
            if !case.was_observed() || !(holds || breaks || is_unsure) {
                tally.untested += 1;
                tally.unreached.extend((case.verdict != Verdict::Skip).then_some(case));
                continue;
            }
            tally.unsure += usize::from(is_unsure && !breaks);
            tally.held.extend(holds.then_some(case));
            tally.broken.extend(breaks.then_some(case));
        }
        tally
    }

    pub fn verdict(&self) -> ClaimVerdict {
        match (self.held.is_empty(), self.broken.is_empty()) {
            (_, true) if self.unsure > 0 => ClaimVerdict::Unsure,
            (true, true) => ClaimVerdict::Untested,
            (false, true) if self.unreached.is_empty() => ClaimVerdict::Confirmed,
            (false, true) => ClaimVerdict::Unsure,
            (true, false) => ClaimVerdict::Refuted,
            (false, false) => ClaimVerdict::Mixed,
        }
    }

    /// How the cases of a mixed tally divide.
    pub fn split(&self) -> Split {
        let held: BTreeSet<_> = self.held.iter().map(|case| &case.id).collect();
        if self.broken.iter().any(|case| held.contains(&case.id)) {
            return Split::Varies;
        }
        let side = |held, ours, theirs| Some((held, conditions(ours, theirs)?));
        let sides = [side(false, &self.broken, &self.held), side(true, &self.held, &self.broken)];
        let shortest =
            sides.into_iter().flatten().min_by_key(|(_, conditions)| conditions.concat().len());
        shortest.map_or(Split::Scattered, |(held, conditions)| Split::By { held, conditions })
    }
}

pub enum Split {
    /// The conditions that pick out exactly the cases that held, or exactly those that broke.
    By { held: bool, conditions: Vec<String> },
    /// No short list of conditions does.
    Scattered,
    /// One case went both ways.
    Varies,
}

/// Conditions that fit all of `ours` and none of `theirs`, each as short as it can be.
fn conditions(ours: &[&Case], theirs: &[&Case]) -> Option<Vec<String>> {
    // A matrix value in one scenario says nothing about another, so scenarios are explained apart.
    let mut by_scenario = BTreeMap::<&str, (Vec<&Case>, Vec<&Case>)>::new();
    ours.iter().for_each(|case| by_scenario.entry(&case.scenario).or_default().0.push(case));
    theirs.iter().for_each(|case| by_scenario.entry(&case.scenario).or_default().1.push(case));
    let named = by_scenario.len() > 1;
    let mut found = Vec::new();
    for (ours, theirs) in by_scenario.values() {
        let mut uncovered = ours.clone();
        while let Some(case) = uncovered.first().copied() {
            let mut kept: Vec<_> = case.matrix.keys().map(|key| Dimension::Matrix(key)).collect();
            kept.extend([Dimension::EngineName, Dimension::EngineVersion]);
            let alike =
                |kept: &[Dimension], other: &Case| kept.iter().all(|d| d.of(case) == d.of(other));
            let separates = |kept: &[Dimension]| !theirs.iter().any(|other| alike(kept, other));
            if found.len() == MAX_CONDITIONS || !separates(&kept) {
                return None;
            }
            for dropped in kept.clone().into_iter().rev() {
                let rest: Vec<_> = kept.iter().copied().filter(|d| *d != dropped).collect();
                if separates(&rest) {
                    kept = rest;
                }
            }
            uncovered.retain(|other| !alike(&kept, other));
            let words = named.then_some(Dimension::Scenario).into_iter().chain(kept);
            found.push(words.filter_map(|d| d.of(case)).collect::<Vec<_>>().join(" with "));
        }
    }
    Some(found)
}
