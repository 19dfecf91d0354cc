//! What the cases of one scenario add up to, in words that every report shares.

use std::collections::BTreeSet;

use tfprobe_model::Word;
use tfprobe_results::{
    Case, ClaimSummary, ClaimVerdict, EngineId, Outcome, Results, Role, ScenarioInfo, Simulated,
    Split, Tally, Verdict, label,
};
use tfprobe_system::progress::plural;

use super::answer_grid::answer_grid;
use super::table::{Table, tables};

pub struct Finding<'a> {
    pub scenario: &'a ScenarioInfo,
    pub cases: Vec<&'a Case>,
    pub answer: String,
    /// Whether the scenario has an `answer` block; without one its table is the answer.
    pub is_answered: bool,
    /// Whether the scenario has expectations, and neither an answer nor a claim.
    pub is_a_test: bool,
    /// What the answer ends with, such as that some cases did not pass.
    pub remarks: String,
    /// The answer as a table, if it depends on more than a sentence says well.
    pub grid: Option<Table>,
    pub claims: Vec<ClaimLine<'a>>,
    pub tables: Vec<Table>,
}

pub struct ClaimLine<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub verdict: ClaimVerdict,
    /// Where it fails, if it is mixed, and how much was not tested.
    pub detail: String,
}

impl<'a> ClaimLine<'a> {
    pub fn new(name: &'a str, text: &'a str, cases: impl IntoIterator<Item = &'a Case>) -> Self {
        let tally = Tally::of(cases, Role::Claim, Some(name));
        let mut parts = Vec::from_iter(
            (tally.verdict() == ClaimVerdict::Mixed).then(|| split(&tally, ["fails", "holds"])),
        );
        parts.extend(untested(&tally));
        parts
            .extend((tally.unsure > 0).then(|| format!("{} unsure", plural(tally.unsure, "case"))));
        Self { name, text, verdict: tally.verdict(), detail: parts.join("; ") }
    }

    pub fn across(claim: &'a ClaimSummary, results: &'a Results) -> Self {
        Self::new(
            &claim.name,
            &claim.text,
            results.cases.iter().filter(|case| claim.scenarios.contains(&case.scenario)),
        )
    }
}

fn untested(tally: &Tally) -> Option<String> {
    (tally.untested > 0 && tally.verdict() != ClaimVerdict::Untested)
        .then(|| format!("{} untested", plural(tally.untested, "case")))
}

/// `words` are for a case in which the block broke, and one in which it held.
fn split(tally: &Tally, words: [&str; 2]) -> String {
    match tally.split() {
        Split::By { held, conditions } => {
            format!(
                "{} for {}; otherwise {}",
                words[usize::from(held)],
                conditions.join(", or "),
                words[usize::from(!held)]
            )
        }
        Split::Scattered => format!(
            "{} in {} of {} cases",
            words[1],
            tally.held.len(),
            tally.held.len() + tally.broken.len()
        ),
        Split::Varies => "it varies from run to run".to_owned(),
    }
}

impl<'a> Finding<'a> {
    /// One for each scenario that has cases.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let mut cases = results.by_scenario();
        results
            .scenarios
            .iter()
            .filter_map(|scenario| Some(Self::new(scenario, cases.remove(scenario.name.as_str())?)))
            .collect()
    }

    pub fn new(scenario: &'a ScenarioInfo, cases: Vec<&'a Case>) -> Self {
        let tally = Tally::of(cases.iter().copied(), Role::Answer, None);
        let is_answered =
            cases.iter().flat_map(|case| case.judgements()).any(|it| it.block.role == Role::Answer);
        let mut roles = cases
            .iter()
            .flat_map(|case| case.judgements())
            .map(|judged| judged.block.role)
            .peekable();
        let is_an_upgrade = !scenario.command.is_empty();
        let is_a_test =
            !is_an_upgrade && roles.peek().is_some() && roles.all(|role| role == Role::Expect);
        let is_passed =
            cases.iter().all(|case| matches!(case.verdict, Verdict::Pass | Verdict::Skip));
        let mut answer = match tally.verdict() {
            ClaimVerdict::Confirmed => "Yes.".to_owned(),
            ClaimVerdict::Refuted if tally.unreached.is_empty() => "No.".to_owned(),
            ClaimVerdict::Refuted => "No, wherever the answer was reached.".to_owned(),
            ClaimVerdict::Mixed => format!("It depends: {}.", split(&tally, ["no", "yes"])),
            ClaimVerdict::Unsure if tally.unsure == 0 => format!(
                "Cannot tell: yes in {}, but {} never reached the answer.",
                plural(tally.held.len(), "case"),
                tally.unreached.len()
            ),
            ClaimVerdict::Unsure => "Unsure.".to_owned(),
            ClaimVerdict::Untested
                if is_answered || !cases.iter().any(|case| case.was_observed()) =>
            {
                "Not answered.".to_owned()
            }
            ClaimVerdict::Untested if is_a_test && is_passed => "Passed.".to_owned(),
            ClaimVerdict::Untested if is_a_test => "Not passed.".to_owned(),
            // The question of `upgrade` is whether the change is safe.
            ClaimVerdict::Untested if is_an_upgrade => {
                match cases.iter().any(|case| case.verdict == Verdict::Fail) {
                    true => "No.",
                    false if is_passed => "Yes.",
                    false => "Cannot tell.",
                }
                .to_owned()
            }
            ClaimVerdict::Untested if scenario.claims.is_empty() => {
                "See what was observed.".to_owned()
            }
            ClaimVerdict::Untested => "See the claims.".to_owned(),
        };
        let is_plain =
            || matches!(tally.split(), Split::By { conditions, .. } if conditions.len() == 1);
        let grid = (tally.verdict() == ClaimVerdict::Mixed && !is_plain())
            .then(|| answer_grid(&tally))
            .flatten();
        if let Some((word, why)) = super::release::conclusion(scenario, &cases) {
            answer = format!("{word}: {why}.");
        }
        let bare_length = answer.len();
        if cases.iter().any(|case| case.verdict != Verdict::Pass) {
            answer += &format!(" ({})", counts(cases.iter().copied()));
        } else if let Some(untested) = untested(&tally) {
            answer += &format!(" ({untested})");
        }
        let passed = cases
            .iter()
            .filter(|case| case.verdict == Verdict::Pass)
            .flat_map(|case| case.judgements());
        match passed
            .filter(|judged| {
                judged.block.role == Role::Expect && judged.outcome == Outcome::Untested
            })
            .count()
        {
            0 => {}
            count => {
                answer += &format!(
                    " ({} untested, because an earlier step failed)",
                    plural(count, "expectation")
                )
            }
        }
        // A case is named after its first engine, so the answer names those that its steps switch to.
        let switches: BTreeSet<_> = cases
            .iter()
            .flat_map(|case| &case.steps)
            .filter_map(|step| step.engine.as_ref())
            .collect();
        if !switches.is_empty() {
            answer += &format!(" (its steps choose {})", engine_list(&Vec::from_iter(switches)));
        }
        let claims = scenario
            .claims
            .iter()
            .map(|(name, text)| ClaimLine::new(name, text, cases.iter().copied()))
            .collect();
        let mut finding = Self {
            scenario,
            answer,
            is_answered,
            is_a_test,
            remarks: String::new(),
            grid,
            claims,
            tables: tables(&cases),
            cases,
        };
        if let Some(partial) = finding.partial() {
            finding.answer += &format!(" ({partial})");
        }
        finding.remarks = finding.answer[bare_length..].to_owned();
        finding
    }

    /// What stands in place of the answer where its grid is shown.
    pub fn above_grid(&self) -> String {
        format!("It depends:{}", self.remarks)
    }

    /// Says so if some of the matrix did not run, since a "no" may then be untrue of the rest.
    pub fn partial(&self) -> Option<String> {
        let ran = self.cases.iter().map(|case| label(&case.matrix)).collect::<BTreeSet<_>>().len();
        let all = self.scenario.combinations.len();
        (ran < all).then(|| format!("only {ran} of {all} matrix combinations"))
    }

    /// The warnings of all its cases, each once.
    pub fn warnings(&self) -> BTreeSet<&'a str> {
        self.cases.iter().flat_map(|case| &case.warnings).map(String::as_str).collect()
    }

    pub fn engines_disagree(&self) -> bool {
        self.tables.iter().flat_map(|table| &table.rows).any(|row| row.differs)
    }
}

/// `12 pass, 1 fail`.
pub fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |verdict: &Verdict| {
        (cases.clone().filter(|case| case.verdict == *verdict).count(), *verdict)
    };
    let parts: Vec<_> = Verdict::ALL
        .iter()
        .map(count)
        .filter(|(count, _)| *count > 0)
        .map(|(n, verdict)| format!("{n} {verdict}"))
        .collect();
    parts.join(", ")
}

/// `tofu 1.9.1, 1.11.5; terraform 1.5.7`.
pub fn engine_list(engines: &[&EngineId]) -> String {
    let line = |same: &[&EngineId]| {
        format!(
            "{} {}",
            same[0].name,
            same.iter().map(|engine| engine.version.to_string()).collect::<Vec<_>>().join(", ")
        )
    };
    engines.chunk_by(|a, b| a.name == b.name).map(line).collect::<Vec<_>>().join("; ")
}

/// The sentence by which a report says that these cases were simulated, if any was.
pub fn simulation_notice<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<String> {
    let all = Vec::from_iter(cases.into_iter().filter(|case| case.verdict != Verdict::Skip));
    let simulated = Vec::from_iter(all.iter().filter_map(|case| case.simulated.as_ref()));

    let share = match simulated.len() {
        0 => return None,
        count if count == all.len() => String::new(),
        count => format!(" in {}", plural(count, "case")),
    };
    Some(simulation_sentence(&share, &simulated))
}

/// `share` is empty, or such as ` in 2 cases`.
pub fn simulation_sentence(share: &str, all: &[&Simulated]) -> String {
    let providers = BTreeSet::from_iter(all.iter().flat_map(|simulated| &simulated.providers));
    let providers = Vec::from_iter(providers.into_iter().map(String::as_str)).join(", ");
    let drift = match all.iter().any(|simulated| simulated.from_state) {
        true => " Drift since the state was written is not seen.",
        false => "",
    };
    let of = if providers.is_empty() { providers } else { format!(" ({providers})") };
    format!("The apply was simulated{share}{of}: no real service was asked.{drift}")
}

/// What ran, on what, and whether that is all of it.
pub fn overview(results: &Results) -> String {
    let mut text = match results.cases.len() {
        0 => "No case ran.".to_owned(),
        count => format!(
            "{}: {}. Engines: {}.",
            plural(count, "case"),
            counts(results.cases.iter()),
            engine_list(&results.engines())
        ),
    };
    for cluster in
        results.cases.iter().filter_map(|case| case.cluster.as_ref()).collect::<BTreeSet<_>>()
    {
        let image = cluster.image.as_ref().map(|image| format!(" {image}")).unwrap_or_default();
        text += &format!(" Cluster: {}{image}, Kubernetes {}.", cluster.kind, cluster.version);
    }
    let trials = Vec::from_iter(results.cases.iter().flat_map(Case::fault_trials));
    if !trials.is_empty() {
        let found = trials.iter().filter(|trial| !trial.findings.is_empty()).count();
        text += &format!(
            " Made to fail and retried: {}, of which {found} ended otherwise.",
            plural(trials.len(), "call")
        );
    }
    text.extend(simulation_notice(&results.cases).map(|notice| format!(" {notice}")));
    if let Some(shard) = results.shard {
        text += &format!(" This is shard {shard} alone, so its answers are partial.");
    }
    if results.interrupted {
        text += " The run was interrupted, so its answers are partial.";
    }
    text
}
