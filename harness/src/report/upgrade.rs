//! What `tfprobe upgrade` prints.

use std::collections::BTreeMap;

use console::Style;
use tfprobe_model::Action;

use super::problem::describe_problem;
use super::terminal::{indented, plain, warning_line};
use crate::progress::plural;
use crate::results::{Case, Outcome, Results, Verdict, value_label};

fn title(case: &Case) -> String {
    let fixture: String =
        case.matrix.values().map(|file| format!(" with {}", value_label(file))).collect();
    plain(&format!("{}{fixture}", case.engine))
}

/// What the step found, in a few words.
fn tally(case: &Case) -> String {
    let checks = || case.judgements().flat_map(|it| &it.checks).filter(|it| !it.subject.is_empty());
    let count = |is_output: bool| {
        checks()
            .filter(|it| {
                it.outcome == Outcome::Broken && it.subject.starts_with("output.") == is_output
            })
            .count()
    };
    let allowed: Vec<_> =
        checks().filter(|it| it.outcome == Outcome::Held).map(|it| it.subject.clone()).collect();
    let created = case.steps.first().and_then(|step| step.observation.as_ref()?.changes.as_ref());
    let created = created.into_iter().flatten().filter(|it| it.address.is_managed()).count();
    let planned = case.steps.last().and_then(|step| step.observation.as_ref()?.changes.as_ref());
    let forgotten = planned
        .into_iter()
        .flatten()
        .filter(|it| matches!(it.action, Action::Forget | Action::CreateForget));
    let listed = |name, all: Vec<String>| {
        if all.is_empty() { String::new() } else { format!("; {name}: {}", all.join(", ")) }
    };
    let allowed = listed("allowed", allowed)
        + &listed("forgotten, not destroyed", forgotten.map(|it| it.address.to_string()).collect());
    format!(
        "{} of {} would be destroyed, {} would change{allowed}",
        count(false),
        plural(created, "object"),
        plural(count(true), "output")
    )
}

pub fn upgrade_text(results: &Results, colour: bool) -> String {
    let bold = Style::new().force_styling(colour).bold();
    let mut out = String::new();
    let mut shown = Vec::<(String, String)>::new();
    for case in &results.cases {
        let (word, details) = match (case.verdict, results.scenario(&case.scenario)) {
            (Verdict::Pass, _) => (bold.clone().green().apply_to("SAFE"), String::new()),
            (Verdict::Fail, _) => (
                bold.clone().red().apply_to("NOT SAFE"),
                case.steps.iter().map(|step| super::problem::causes(step, colour)).collect(),
            ),
            (_, scenario) => (
                bold.clone().red().apply_to("COULD NOT RUN"),
                plain(&scenario.map(|it| describe_problem(case, it)).unwrap_or_default()),
            ),
        };
        let tally =
            if case.was_observed() { format!(": {}", plain(&tally(case))) } else { String::new() };
        out += &format!("{word}  {}{tally}\n\n", title(case));
        if !case.warnings.is_empty() {
            out.extend(case.warnings.iter().map(|text| warning_line(text)));
            out += "\n";
        }
        match shown.iter().find(|(_, earlier)| *earlier == details) {
            _ if details.is_empty() => {}
            Some((earlier, _)) => out += &format!("  The same as for {earlier}.\n\n"),
            None => {
                out += &format!("{}\n", indented(details.trim_end()));
                shown.push((title(case), details));
            }
        }
    }
    let steps = results.cases.iter().flat_map(|case| &case.steps);
    let moves = steps
        .filter_map(|step| step.observation.as_ref()?.rescue.as_ref())
        .flat_map(|it| &it.moves);
    let mut targets = BTreeMap::new();
    if let Some(contested) =
        { moves }.find(|it| *targets.entry(&it.from).or_insert(&it.to) != &it.to)
    {
        out += &plain(&format!(
            "The cases move {} to different places, so no one `moved` block suits them all.\n",
            contested.from
        ));
    }
    if results.interrupted {
        out += "The run was interrupted, so some cases did not run.\n";
    }
    out
}
