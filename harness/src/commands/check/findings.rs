//! Turns what was found for one deployment into its report.

use std::collections::BTreeSet;

use tfprobe_model::Address;
use tfprobe_results::{Case, Chain, Comparison, Explained, Outcome, ScenarioInfo, Verdict};
use tfprobe_session::configuration::StateReader;
use tfprobe_simulator::Publication;
use tfprobe_system::error::Error;
use tfprobe_system::progress::plural;

use super::deployments::{Deployment, History, Kind, shown};
use super::links::Graph;
use super::runner::Arrival;
use super::settings::SETTINGS_FILE;
use super::stored::{Level, Remark, RootReport, RootVerdict};
use crate::commands::upgrade::{case_details, tally};
use crate::report::Layout;
use crate::report::markup::COMMENT_WIDTH;
use crate::report::problem::first_error;
use crate::report::terminal::plain;

/// Splits a `file:line`.
fn file_and_line(place: &str) -> (String, usize) {
    let split =
        place.rsplit_once(':').and_then(|(file, line)| Some((file.to_owned(), line.parse().ok()?)));
    split.unwrap_or_else(|| (place.to_owned(), 1))
}

/// The edited line from which a chain starts, if it is a line of the repository.
fn edited_place(chain: &Chain) -> Option<&str> {
    let edits = chain.hops().into_iter().flat_map(|hop| &hop.edits);
    edits
        .map(|edit| edit.place.as_str())
        .find(|place| !place.is_empty() && !place.starts_with(".terra"))
}

impl RootReport {
    pub fn of(deployment: &Deployment, verdict: RootVerdict, summary: &str) -> Self {
        let mut report = Self::without_findings(deployment, verdict, summary.to_owned());
        report.find(
            if verdict == RootVerdict::Unsure { Level::Warning } else { Level::Error },
            &verdict.to_string(),
            summary,
            None,
        );
        report
    }

    fn without_findings(deployment: &Deployment, verdict: RootVerdict, summary: String) -> Self {
        let (destroys, may_destroy, changed_outputs, reads, findings) = Default::default();
        let mut report = Self {
            path: shown(&deployment.path),
            name: deployment.name(),
            verdict,
            summary,
            destroys,
            may_destroy,
            changed_outputs,
            edits: deployment.edits.iter().map(|file| file.display().to_string()).collect(),
            reads,
            new_allowances: deployment.new_allowances.clone(),
            findings,
            details: String::new(),
        };
        for entry in &deployment.new_allowances {
            let place = format!("{SETTINGS_FILE}:{}", deployment.settings.line);
            report.find(
                Level::Warning,
                "new-allowance",
                &format!("this change itself allows {entry} to be lost"),
                Some(&place),
            );
        }
        report
    }

    /// Without a place, the finding is shown in the first file that reaches the root.
    fn find(&mut self, level: Level, rule: &str, message: &str, place: Option<&str>) {
        let (file, line) =
            file_and_line(place.or(self.edits.first().map(String::as_str)).unwrap_or(&self.path));
        self.findings.push(Remark {
            rule: rule.to_owned(),
            level,
            message: format!("{}: {message}", self.name),
            file,
            line,
        });
    }

    fn add_details(&mut self, text: &str) {
        self.details = [self.details.as_str(), plain(text).trim_end()]
            .join("\n\n")
            .trim_start_matches('\n')
            .trim_end()
            .to_owned();
    }

    pub fn of_error(deployment: &Deployment, error: &Error) -> Self {
        let text = error.with_help();
        let mut report =
            Self::of(deployment, RootVerdict::CouldNotRun, text.lines().next().unwrap_or_default());
        report.add_details(if text.lines().nth(1).is_some() { &text } else { "" });
        report
    }

    pub fn of_case(
        deployment: &Deployment,
        info: &ScenarioInfo,
        case: &Case,
        publication: Option<&Publication>,
    ) -> Self {
        let verdict = match case.verdict {
            Verdict::Pass => RootVerdict::Safe,
            Verdict::Fail => RootVerdict::NotSafe,
            Verdict::Unsure => RootVerdict::Unsure,
            _ => RootVerdict::CouldNotRun,
        };
        let changed_outputs = BTreeSet::from_iter(
            publication.iter().flat_map(|publication| publication.changes.keys().cloned()),
        );
        let is_deployed = matches!(deployment.kind, Kind::Root | Kind::Unit);
        let mut report = match verdict {
            RootVerdict::CouldNotRun => {
                Self::of(deployment, verdict, first_error(case).lines().next().unwrap_or_default())
            }
            RootVerdict::Safe if deployment.history == History::New => Self::without_findings(
                deployment,
                verdict,
                "it is new, and can be applied".to_owned(),
            ),
            _ => Self::without_findings(deployment, verdict, tally(case, !is_deployed)),
        };
        if is_deployed && !changed_outputs.is_empty() {
            report.summary +=
                &format!("; {} would change", plural(changed_outputs.len(), "output"));
        }
        // The command to rerun it is left out, since `upgrade` alone would lack the other roots' outputs.
        let case = &Case { rerun: String::new(), ..case.clone() };
        report.add_details(&case_details(
            case,
            info,
            Layout { width: Some(COMMENT_WIDTH - 2), ..Layout::default() },
        ));
        if !changed_outputs.is_empty() {
            report.add_details(&format!(
                "changed outputs: {}",
                Vec::from_iter(changed_outputs.iter().cloned()).join(", ")
            ));
        }
        deployment.notes.iter().for_each(|note| report.add_details(note));
        report.changed_outputs = changed_outputs;
        for step in case.steps.iter().filter(|_| case.was_observed()) {
            let why = step.observation.as_ref().map_or(&[][..], |seen| &seen.why);
            step.judgements
                .iter()
                .flat_map(|judged| &judged.checks)
                .for_each(|check| report.add_comparison(check, why));
        }
        report
    }

    fn add_comparison(&mut self, check: &Comparison, why: &[Explained]) {
        let Comparison { subject, observed, outcome, details, .. } = check;
        let is_a_loss = check.check == Comparison::UPGRADE && !subject.is_empty();
        if is_a_loss && subject.parse().is_ok_and(|address: Address| !address.is_output()) {
            let all = if *outcome == Outcome::Unsure {
                &mut self.may_destroy
            } else {
                &mut self.destroys
            };
            all.insert(subject.clone());
        }
        let level = match outcome {
            Outcome::Broken => Level::Error,
            Outcome::Unsure => Level::Warning,
            _ => return,
        };
        let (rule, message) = match check.check.as_str() {
            Comparison::UPGRADE if level == Level::Error => {
                ("destroys", format!("{subject} would not be kept: {observed}"))
            }
            Comparison::HAZARD => (observed.as_str(), format!("{subject}: {}", details.join(" "))),
            Comparison::REHEARSAL => {
                ("apply-fails", format!("{subject} {observed}").trim_start().to_owned())
            }
            Comparison::INTERFACE => ("interface", format!("{subject}: {observed}")),
            _ => ("unsure", format!("{subject}: {}", details.join("; "))),
        };
        let is_about_it = |explained: &&Explained| {
            explained.address.to_string() == *subject
                || explained.hazards.iter().any(|hazard| hazard.address.to_string() == *subject)
        };
        let place = why
            .iter()
            .filter(is_about_it)
            .flat_map(|explained| &explained.chains)
            .find_map(edited_place);
        self.find(level, rule, &message, place);
    }

    pub fn note_arrivals(&mut self, graph: &Graph, arrivals: &[Arrival]) {
        for arrival in arrivals {
            let outputs =
                self.reads.entry(graph.deployments[arrival.link.upstream].name()).or_default();
            if !outputs.iter().any(|known| known == arrival.output) {
                outputs.push(arrival.output.to_owned());
            }
        }
        let upstream = arrivals
            .iter()
            .find_map(|arrival| edited_place(arrival.from.chains.get(arrival.output)?));
        if let Some(place) = upstream.filter(|_| self.edits.is_empty()) {
            for finding in self.findings.iter_mut().filter(|finding| finding.file == self.path) {
                (finding.file, finding.line) = file_and_line(place);
            }
        }
    }

    /// Makes a failed plan a finding, since it lacks an output that the change removes.
    pub fn blame_on(&mut self, graph: &Graph, gone: &Arrival) {
        let upstream = graph.deployments[gone.link.upstream].name();
        let summary = format!(
            "it no longer plans once {upstream} is applied, because the output {} is gone",
            gone.output
        );
        self.findings.retain(|finding| finding.rule != RootVerdict::CouldNotRun.to_string());
        self.find(
            Level::Error,
            "apply-fails",
            &summary,
            gone.from.chains.get(gone.output).and_then(edited_place),
        );
        (self.verdict, self.summary) = (RootVerdict::NotSafe, summary);
    }

    pub fn add_loose_reader(&mut self, reader: &StateReader, upstream: &str, output: &str) {
        let StateReader { name, place, state, .. } = reader;
        let message = format!(
            "{name} reads {state} that could not be matched to one root. It may be that of {upstream}, whose output {output} changes"
        );
        self.findings.retain(|finding| finding.file != self.path);
        self.find(Level::Warning, "unsure", &message, Some(place));
        self.add_details(&textwrap::fill(&format!("Cannot tell: {message} ({place}). Give both roots their variables and workspace in {SETTINGS_FILE}."), COMMENT_WIDTH - 2));
        self.reads.entry(upstream.to_owned()).or_default().push(output.to_owned());
        if self.verdict == RootVerdict::Safe {
            (self.verdict, self.summary) = (
                RootVerdict::Unsure,
                format!("{}; it may read an output that changes", self.summary),
            );
        }
    }
}
