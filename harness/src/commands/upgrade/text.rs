//! What `tfprobe upgrade` prints.

use std::collections::{BTreeMap, BTreeSet};

use console::Style;
use tfprobe_model::{Action, ActionSummary, ProviderBuild};
use tfprobe_results::{
    Case, Comparison, EditCounts, ObservedChange, Outcome, Results, ScenarioInfo, StepCommand,
    StepResult, Verdict, value_label,
};
use tfprobe_system::progress::plural;

use super::coverage::WITH;
use super::sides::NEW_EXAMPLE;
use crate::report::chains::{Layout, listed};
use crate::report::finding::simulation_notice;
use crate::report::problem::{causes, describe_problem};
use crate::report::release::{conclusion, goes_wrong, interface_breaks, losses};
use crate::report::terminal::{indented, plain, warning_line};

/// How many updated objects a SAFE verdict lists.
const MAX_UPDATES: usize = 20;
const ROOM_FOR_NAMES: usize = 240;

fn title(case: &Case) -> String {
    let with = |key| {
        case.matrix
            .get(key)
            .map(|value| format!(" with {}", value_label(value)))
            .unwrap_or_default()
    };
    plain(&match case.matrix.get("example") {
        Some(example) => format!("{}{} on {}", value_label(example), with(WITH), case.engine),
        None => format!("{}{}{}", case.engine, with("var_file"), with(WITH)),
    })
}

/// What a plan without losses does, and what has become of the edits.
fn work_done(case: &Case) -> String {
    let Some(seen) = case.steps.iter().skip(1).rev().find_map(|step| step.observation.as_ref())
    else {
        return String::new();
    };
    let having = |action| {
        let is_apart = |change: &&ObservedChange| {
            seen.set_aside.iter().any(|aside| aside.address == change.address)
        };
        let changes = seen.changes.iter().flatten().filter(|change| !is_apart(change));
        Vec::from_iter(
            changes.filter(|change| change.action == action && change.address.is_managed()),
        )
    };

    let update = |change: &&ObservedChange| {
        let paths = change.differences.iter().map(|difference| difference.path.clone());
        let paths = Vec::from_iter(
            paths.chain(change.unknown.iter().filter(|_| change.differences.is_empty()).cloned()),
        );
        format!("updated: {}  ({})\n", change.address, listed(paths, ROOM_FOR_NAMES))
    };
    let (updated, created) = (having(Action::Update), having(Action::Create));
    let mut out = String::from_iter(updated.iter().take(MAX_UPDATES).map(update));
    if updated.len() > MAX_UPDATES {
        out += &format!("updated: {} more\n", updated.len() - MAX_UPDATES);
    }
    if !created.is_empty() {
        out += &format!(
            "created: {}\n",
            listed(created.iter().map(|change| &change.address), ROOM_FOR_NAMES)
        );
    }
    if let Some(EditCounts { tried, inert }) = seen.edits {
        out += &format!("{}: {tried} tried, {inert} inert\n", plural(tried + inert, "edit"));
    }
    plain(&out)
}

/// What the case found, in a few words.
pub fn tally(case: &Case, judges_outputs: bool) -> String {
    let is_judged = |check: &&Comparison| {
        !check.subject.is_empty() && (judges_outputs || !check.subject.starts_with("output."))
    };
    let checks = || case.judgements().flat_map(|judged| &judged.checks).filter(is_judged);
    let allowed: Vec<_> =
        checks().filter(|it| it.outcome == Outcome::Held).map(|it| it.subject.clone()).collect();
    let created = case.steps.first().and_then(|step| step.observation.as_ref()?.changes.as_ref());
    let is_pending = |change: &&ObservedChange| {
        case.steps[0].command == StepCommand::Plan && change.action == Action::Create
    };
    let created = created
        .into_iter()
        .flatten()
        .filter(|change| change.address.is_managed() && !is_pending(change))
        .count();
    let planned =
        case.steps[1..].iter().rev().find_map(|step| step.observation.as_ref()?.changes.as_ref());
    if case.steps.iter().skip(1).all(|step| step.observation.is_none())
        && case.verdict == Verdict::Unsure
    {
        return "it could not be tried".to_owned();
    }
    if planned.is_none() {
        return "it no longer plans, so what it would destroy is not known".to_owned();
    }
    let forgotten = planned
        .into_iter()
        .flatten()
        .filter(|change| matches!(change.action, Action::Forget | Action::CreateForget));
    let clause = |name, all: Vec<String>| {
        if all.is_empty() { String::new() } else { format!("; {name}: {}", all.join(", ")) }
    };
    let allowed = clause("allowed", allowed)
        + &clause(
            "forgotten, not destroyed",
            forgotten.map(|change| change.address.to_string()).collect(),
        );
    let is_open_hazard =
        |check: &&Comparison| check.check == Comparison::HAZARD && check.outcome != Outcome::Held;
    let hazards = match checks().filter(is_open_hazard).count() {
        0 => String::new(),
        count => format!(", {}", plural(count, "hazard")),
    };
    let unsure =
        match checks().filter(|it| it.outcome == Outcome::Unsure && !is_open_hazard(it)).count() {
            0 => String::new(),
            count => format!(", {count} unsure"),
        };
    let was_planned =
        |step: &&StepResult| step.observation.as_ref().is_some_and(|seen| seen.changes.is_some());
    let scope = match case.steps.iter().rfind(was_planned) {
        Some(step) if step.name == NEW_EXAMPLE => "with the working tree's example, ",
        Some(step) if !step.does.is_empty() => "in what still fits, ",
        _ => "",
    };
    let outputs = match judges_outputs {
        true => format!(", {} would change", plural(losses(case, true), "output")),
        false => String::new(),
    };
    format!(
        "{scope}{} of {} would be destroyed{outputs}{hazards}{unsure}{allowed}",
        losses(case, false),
        plural(created, "object")
    )
}

/// A heading with its lines below it, or nothing if there are none.
fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines = String::from_iter(lines.map(|line| indented(&line)));
    if lines.is_empty() { lines } else { plain(&format!("{heading}\n{lines}\n")) }
}

/// What the verdict leaves out, since no edit brings it about.
fn apart(case: &Case) -> String {
    let base = case.steps.first().filter(|step| step.command == StepCommand::Plan);
    let pending =
        base.iter().filter_map(|step| step.observation.as_ref()?.changes.as_ref()).flatten();
    let pending = Vec::from_iter(
        pending.filter(|change| change.address.is_managed() && change.action != Action::NoOp),
    );
    let seen = case.steps.iter().filter_map(|step| step.observation.as_ref());
    let mut reasons = BTreeMap::<&str, BTreeSet<String>>::new();
    for aside in seen.flat_map(|seen| &seen.set_aside) {
        if pending.iter().all(|change| change.address != aside.address) {
            reasons.entry(&aside.reason).or_default().insert(aside.address.to_string());
        }
    }
    let mut actions = BTreeMap::<String, BTreeSet<String>>::new();
    for change in pending {
        actions
            .entry(ActionSummary::from(change.action).to_string())
            .or_default()
            .insert(change.subject());
    }
    fn line((what, addresses): (impl std::fmt::Display, BTreeSet<String>)) -> String {
        format!("{what}: {}", listed(addresses, ROOM_FOR_NAMES))
    }
    section("Pending, since the base would do it too:", actions.into_iter().map(line))
        + &section("Set aside:", reasons.into_iter().map(line))
}

/// What no longer fits, what is unsure, and why each thing is lost.
fn findings(case: &Case, layout: Layout) -> String {
    let breaks = interface_breaks(case).map(|check| match check.subject.as_str() {
        "" => check.observed.clone(),
        place => format!("{place}: {}", check.observed),
    });
    let adaptations = case.steps.iter().flat_map(|step| step.does.clone());
    let unsure = |kind| {
        let checks = case.judgements().flat_map(|judged| &judged.checks);
        checks.filter(move |check| check.outcome == Outcome::Unsure && check.check == kind)
    };
    let doubts = unsure(Comparison::UPGRADE).map(|check| {
        format!("{}  [{}]\n  {}", check.subject, check.observed, check.details.join("; "))
    });
    let remedy = unsure(Comparison::UPGRADE).take(1).map(|_| {
        let has_state = case.simulated.as_ref().is_some_and(|simulated| simulated.from_state);
        let remedy = if has_state { "A real plan" } else { "The real state, given with --state," };
        format!("{remedy} would settle that. Name with --allow what may go either way.")
    });
    let gaps = unsure(Comparison::COVERAGE)
        .map(|check| format!("{}\n  {}", check.subject, check.details.join("; ")));
    let checks = case.judgements().flat_map(|judged| &judged.checks);
    let mishaps = checks.filter(|check| check.check == Comparison::REHEARSAL).map(|check| {
        let lines = [&check.subject, &check.observed].into_iter().chain(&check.details);
        Vec::from_iter(lines.filter(|line| !line.is_empty()).cloned()).join("\n  ")
    });
    section("The interface is broken:", breaks)
        + &section("What would go wrong:", mishaps)
        + &section("To plan the rest, tfprobe had to:", adaptations)
        + &section("Cannot tell:", doubts.chain(remedy))
        + &section("Not tried:", gaps)
        + &String::from_iter(case.steps.iter().map(|step| match causes(step, layout) {
            text if step.name == NEW_EXAMPLE && !text.is_empty() => {
                format!("A caller who changes the call as the working tree's example does would lose:\n\n{text}")
            }
            text => text,
        }))
}

/// A line for each provider that is another build in the plan than in the apply.
fn provider_changes(case: &Case) -> String {
    let Some((applied, planned)) = case.steps.split_first() else { return String::new() };
    let builds = BTreeMap::from_iter(planned.iter().flat_map(|step| &step.providers));
    let name = |build: &ProviderBuild| {
        build.version.as_ref().map_or(build.to_string(), ToString::to_string)
    };
    let label = if case.verdict == Verdict::Pass { "note" } else { "possible cause" };
    let line = |(source, new): (&String, &ProviderBuild)| {
        let old = applied.providers.get(source).filter(|old| *old != new)?;
        Some(format!(
            "{label}: the provider {source} changes from {} to {}\n",
            name(old),
            name(new)
        ))
    };
    indented(&plain(&String::from_iter(builds.into_iter().filter_map(line))))
}

/// The last line of a release check, or nothing for any other upgrade.
pub fn release_text(results: &Results, colour: bool) -> String {
    let cases = Vec::from_iter(&results.cases);
    let line = |scenario: &ScenarioInfo| {
        let (word, why) = conclusion(scenario, &cases)?;
        let word = Style::new().force_styling(colour).bold().apply_to(word);
        Some(format!("\n{} {word}: {why}.\n", plain(&scenario.question)))
    };
    results.scenarios.iter().filter_map(line).collect()
}

/// What stands below a case's verdict.
fn findings_or_work(case: &Case, scenario: Option<&ScenarioInfo>, layout: Layout) -> String {
    match case.verdict {
        Verdict::Pass => apart(case) + &work_done(case),
        Verdict::Fail | Verdict::Unsure => apart(case) + &findings(case, layout),
        _ => plain(&scenario.map(|scenario| describe_problem(case, scenario)).unwrap_or_default()),
    }
}

fn remarks(case: &Case) -> String {
    provider_changes(case) + &String::from_iter(case.warnings.iter().map(|text| warning_line(text)))
}

/// All that is said of one case beside its verdict.
pub fn case_details(case: &Case, scenario: &ScenarioInfo, layout: Layout) -> String {
    let parts = [findings_or_work(case, Some(scenario), layout), textwrap::dedent(&remarks(case))];
    Vec::from_iter(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()))
        .join("\n\n")
}

pub fn upgrade_text(results: &Results, layout: Layout) -> String {
    // The chains are indented by two columns.
    let layout = Layout { width: layout.width.map(|width| width - 2), ..layout };
    let bold = Style::new().force_styling(layout.colour).bold();
    let mut out = String::new();
    let mut shown = Vec::<(String, String)>::new();
    for case in &results.cases {
        let is_only_the_interface =
            losses(case, false) + losses(case, true) == 0 && !goes_wrong(case);
        let word = match case.verdict {
            Verdict::Pass => bold.clone().green().apply_to("SAFE"),
            Verdict::Fail if is_only_the_interface => {
                bold.clone().red().apply_to("BROKEN INTERFACE")
            }
            Verdict::Fail => bold.clone().red().apply_to("NOT SAFE"),
            Verdict::Unsure => bold.clone().yellow().apply_to("UNSURE"),
            _ => bold.clone().red().apply_to("COULD NOT RUN"),
        };
        let details = findings_or_work(case, results.scenario(&case.scenario), layout);
        let tally = if case.was_observed() {
            format!(": {}", plain(&tally(case, true)))
        } else {
            String::new()
        };
        out += &format!("{word}  {}{tally}\n\n", title(case));
        let remarks = remarks(case);
        if !remarks.is_empty() {
            out += &format!("{remarks}\n");
        }
        match shown.iter().find(|(_, earlier)| *earlier == details) {
            _ if details.is_empty() => {}
            Some((earlier, _)) if details.lines().nth(1).is_some() => {
                out += &format!("  The same as for {earlier}.\n\n")
            }
            _ => {
                out += &format!("{}\n", indented(details.trim_end()));
                shown.push((title(case), details));
            }
        }
    }
    let steps = results.cases.iter().flat_map(|case| &case.steps);
    let mut moves = steps
        .filter_map(|step| step.observation.as_ref()?.rescue.as_ref())
        .flat_map(|rescue| &rescue.moves);
    let mut targets = BTreeMap::new();
    if let Some(contested) = moves.find(|it| *targets.entry(&it.from).or_insert(&it.to) != &it.to) {
        out += &plain(&format!(
            "The cases move {} to different places, so no one `moved` block suits them all.\n",
            contested.from
        ));
    }
    out.extend(simulation_notice(&results.cases).map(|notice| plain(&notice) + "\n"));
    if results.interrupted {
        out += "The run was interrupted, so some cases did not run.\n";
    }
    out
}
