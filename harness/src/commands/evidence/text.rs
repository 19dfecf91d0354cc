//! The text of evidence blocks, and the verdicts that prose can cite.

use std::collections::BTreeSet;

use tfprobe_results::{Case, ClaimVerdict, Results, Role, ScenarioInfo, Tally, Verdict};
use tfprobe_system::error::{Error, Result, bail};

use crate::report::finding::{ClaimLine, Finding};
use crate::report::markdown;

/// What a marker is about: scenarios, or one claim in some scenarios.
pub struct Subject<'a> {
    claim: Option<&'a str>,
    findings: Vec<Finding<'a>>,
}

impl<'a> Subject<'a> {
    /// Finds what a marker is about. A claim without a scenario means every scenario that states
    /// it. Anything less than a whole, sound run of each is an error, because its evidence would
    /// mislead.
    pub fn find(
        results: &'a Results,
        scenarios: &[String],
        claim: Option<&'a str>,
    ) -> Result<Self> {
        let named = |name: &String| {
            let missing =
                || Error::new(format!("the scenario {name} did not run: it is not in the results"));
            results
                .scenario(name)
                .ok_or_else(|| missing().suggest(name, results.scenarios.iter().map(|it| &it.name)))
        };
        let mut seen = BTreeSet::new();
        let distinct = scenarios.iter().filter(|name| seen.insert(*name));
        let mut chosen: Vec<_> = distinct.map(named).collect::<Result<_>>()?;
        if let Some(claim) = claim {
            if let Some(silent) =
                chosen.iter().find(|scenario| !scenario.claims.contains_key(claim))
            {
                return Err(Error::new(format!("{} has no claim {claim}", silent.name))
                    .suggest(claim, silent.claims.keys()));
            }
            if chosen.is_empty() {
                chosen.extend(results.scenarios.iter().filter(|it| it.claims.contains_key(claim)));
            }
            let Some(first) = chosen.first() else {
                return Err(Error::new(format!(
                    "no scenario in the results has the claim {claim}"
                ))
                .suggest(claim, results.claims.iter().map(|it| &it.name)));
            };
            if let Some(other) =
                chosen.iter().find(|scenario| scenario.claims[claim] != first.claims[claim])
            {
                return Err(Error::new(format!(
                    "{} and {} mean different things by {claim}",
                    first.name, other.name
                ))
                .help("add scenario=NAME"));
            }
        }
        let mut cases = results.by_scenario();
        let finding = |scenario: &'a ScenarioInfo| {
            usable_as_evidence(Finding::new(
                scenario,
                cases.remove(scenario.name.as_str()).unwrap_or_default(),
            ))
        };
        Ok(Self { claim, findings: chosen.into_iter().map(finding).collect::<Result<_>>()? })
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &'a ScenarioInfo> {
        self.findings.iter().map(|finding| finding.scenario)
    }

    fn cases(&self) -> Vec<&'a Case> {
        self.findings.iter().flat_map(|finding| finding.cases.iter().copied()).collect()
    }

    /// How these cases came out on the claim. Without a claim it is on the `answer` blocks, and
    /// confirmed means yes.
    pub fn tally(&self, cases: impl IntoIterator<Item = &'a Case>) -> Tally<'a> {
        Tally::of(cases, if self.claim.is_some() { Role::Claim } else { Role::Answer }, self.claim)
    }

    /// The cases that ran and have the claim, or else the answer, whether or not they reached it.
    pub fn covered_cases(&self) -> Vec<&'a Case> {
        let is_covered = |case: &&Case| {
            let tally = self.tally([*case]);
            tally.untested == 0 && tally.verdict() != ClaimVerdict::Untested
                || !tally.unreached.is_empty()
        };
        self.cases().into_iter().filter(is_covered).collect()
    }

    pub fn markdown(&self) -> String {
        let Some(claim) = self.claim else {
            return self.findings.iter().map(markdown::scenario).collect::<Vec<_>>().join("\n\n");
        };
        let text = self.scenarios().next().map_or("", |scenario| &scenario.claims[claim]);
        let whole =
            ClaimLine { detail: String::new(), ..ClaimLine::new(claim, text, self.cases()) };
        let each = self.findings.iter().map(|finding| {
            (finding.scenario, ClaimLine::new(claim, text, finding.cases.iter().copied()))
        });
        let provenance = markdown::provenance(&self.cases(), &self.scenarios().collect::<Vec<_>>());
        format!("{}\n{}", markdown::claim(&whole, each), provenance.trim_end())
    }
}

/// Refuses a scenario that failed or did not run whole.
fn usable_as_evidence(finding: Finding) -> Result<Finding> {
    let name = &finding.scenario.name;
    if let Some(case) =
        finding.cases.iter().find(|case| matches!(case.verdict, Verdict::Error | Verdict::Fail))
    {
        bail!(
            "the scenario {name} is no evidence while its case {} has the verdict {}",
            case.id,
            case.verdict
        );
    }
    if !finding.cases.iter().any(|case| case.was_observed()) {
        bail!("the scenario {name} did not run on any engine");
    }
    if let Some(partial) = finding.partial() {
        bail!("the scenario {name} did not run whole: {partial}");
    }
    Ok(finding)
}
