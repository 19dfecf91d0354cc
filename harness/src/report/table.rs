//! The table of what a scenario observed. Engines that agree share a column.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::{Action, Address};
use tfprobe_results::{
    Case, Comparison, EngineId, Observation, ObservedChange, Outcome, Role, Shortfall, StepCommand,
    StepResult, engine_ranges, label,
};

/// A step with more rows than this gets a grid of matrix combinations against subjects.
const MAX_PLAIN_ROWS: usize = 12;
const MAX_GRID_COLUMNS: usize = 9;
const ERROR: &str = "error";
const DESTROYED: &str = "destroyed";
const NO_VALUE: &str = "–";

#[derive(serde::Serialize)]
pub struct Table {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// Whether the columns are engines, and not a grid's.
    pub is_by_engine: bool,
}

#[derive(serde::Serialize)]
pub struct Row {
    pub cells: Vec<String>,
    /// Whether engines disagree here.
    pub differs: bool,
}

/// One thing that the scenario looked at, in one matrix combination, and what each engine showed.
struct Fact<'a> {
    matrix: String,
    subject: String,
    shown: BTreeMap<&'a EngineId, String>,
}

impl Fact<'_> {
    fn differs(&self) -> bool {
        self.shown.values().collect::<BTreeSet<_>>().len() > 1
    }
}

fn distinct<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

/// Tables for the steps that answer the question: those with claims, else those with expectations,
/// else the last.
pub fn tables(cases: &[&Case]) -> Vec<Table> {
    let observed: Vec<_> = cases.iter().copied().filter(|case| case.was_observed()).collect();
    let steps = || observed.iter().flat_map(|case| &case.steps);
    let having = |is_meant: fn(Role) -> bool| {
        distinct(
            steps()
                .filter(|step| step.judgements.iter().any(|judged| is_meant(judged.block.role)))
                .map(|step| &step.name),
        )
    };
    let choices = [
        having(|role| role != Role::Expect),
        having(|_| true),
        Vec::from_iter(steps().next_back().map(|step| &step.name)),
    ];
    let names = choices.into_iter().find(|names| !names.is_empty()).unwrap_or_default();
    let engines: Vec<_> =
        observed.iter().map(|case| &case.engine).collect::<BTreeSet<_>>().into_iter().collect();

    let mut tables = Vec::new();
    for name in names {
        let facts = facts(&observed, name);
        let facts: Vec<_> = facts.iter().collect();
        match grid(&facts, format!("{name} ({})", engine_ranges(&engines, &engines))) {
            Some(grid) => {
                tables.push(grid);
                let disputed: Vec<_> = facts.into_iter().filter(|fact| fact.differs()).collect();
                tables.extend(by_engine(
                    &disputed,
                    &engines,
                    format!("{name}: where engines differ"),
                ));
            }
            None => tables.extend(by_engine(&facts, &engines, name.clone())),
        }
    }
    tables
}

fn facts<'a>(cases: &[&'a Case], step_name: &str) -> Vec<Fact<'a>> {
    let seen = cases.iter().flat_map(|case| &case.steps).filter(|step| step.name == step_name);
    // What one combination looks at is shown for the others too, wherever it was observed.
    let mut subjects = distinct(
        seen.filter_map(|step| Some(subjects(step, step.observation.as_ref()?))).flatten(),
    );
    subjects.sort_by_cached_key(|it| (it == ERROR, it.parse::<Address>().map_err(drop)));
    let mut facts = Vec::new();

    for same in cases.chunk_by(|a, b| a.matrix == b.matrix) {
        let (matrix, runs) = (label(&same[0].matrix), same.iter());
        let runs = runs.filter_map(|case| {
            Some((&case.engine, case.steps.iter().find(|step| step.name == step_name)?))
        });
        let runs: Vec<_> = runs
            .filter_map(|(engine, step)| Some((engine, step, step.observation.as_ref()?)))
            .collect();
        for subject in &subjects {
            let shown = runs
                .iter()
                .filter_map(|(engine, step, seen)| Some((*engine, shown(step, seen, subject)?)))
                .collect();
            let fact = Fact { matrix: matrix.replace(',', ", "), subject: subject.clone(), shown };
            facts.extend((!fact.shown.is_empty()).then_some(fact));
        }
    }
    facts
}

fn subject_of(check: &Comparison) -> Option<String> {
    Some(match check.check.as_str() {
        "error" => ERROR.to_owned(),
        "others" if check.outcome == Outcome::Held => return None,
        "actions" | "others" if !check.subject.is_empty() => check.subject.clone(),
        // A step can have several of these, which only what they expect tells apart.
        "condition" => check.expected.clone(),
        "destroys_only" | "destroyed" if check.subject.is_empty() => DESTROYED.to_owned(),
        "always_present" => format!("presence of {}", check.subject),
        "reasons" => format!("reason for {}", check.subject),
        "replace_paths" => format!("forces {}", check.subject),
        "outputs" => format!("output {}", check.subject),
        "objects" | "order" => check.subject.clone(),
        other => format!("{other} {}", check.subject).trim_end().to_owned(),
    })
}

fn subjects(step: &StepResult, seen: &Observation) -> Vec<String> {
    let mut subjects: Vec<_> =
        step.judgements.iter().flat_map(|it| &it.checks).filter_map(subject_of).collect();
    if subjects.is_empty() {
        let changes = seen.changes.iter().flatten().filter(|change| change.address.is_managed());
        subjects.extend(changes.take(MAX_PLAIN_ROWS).map(|change| change.address.to_string()));
    }
    subjects.extend(seen.failed.as_ref().map(|_| ERROR.to_owned()));
    subjects
}

/// Actions and errors come from the observation, so that they show even where no check applied.
fn shown(step: &StepResult, seen: &Observation, subject: &str) -> Option<String> {
    if subject == ERROR {
        return Some(seen.failure().unwrap_or_else(|| "none".to_owned()));
    }
    let address = subject.parse().ok();
    match (&seen.changes, address) {
        (None, Some(_)) => return Some("no plan".to_owned()),
        (Some(changes), Some(address)) => {
            if let Some(change) = changes.iter().find(|change| change.address == address) {
                let action = if change.action == Action::DeleteCreate {
                    "replace".to_owned()
                } else {
                    change.action.to_string()
                };
                if let Some(shortfall) = seen.shortfalls().get(&address) {
                    return Some(format!("{action} ({shortfall})"));
                }
                let unsure = if seen.unsure_of(&address).is_some() { " (unsure)" } else { "" };
                return Some(action + if change.elided { " (elided)" } else { unsure });
            }
        }
        (_, None) => {}
    }
    let mut checks = step.judgements.iter().flat_map(|judgement| &judgement.checks);
    let check = checks.find(|check| subject_of(check).as_deref() == Some(subject))?;
    Some(if subject == DESTROYED && seen.changes.is_some() {
        destroyed(step, seen)
    } else {
        check.observed.clone()
    })
}

/// What a step really destroyed, and what it only planned to.
fn destroyed(step: &StepResult, seen: &Observation) -> String {
    // A long list would make its column wider than the page.
    let words = |objects: &[String]| match objects {
        [] => "nothing".to_owned(),
        [only] => only.clone(),
        _ => format!("{} objects", objects.len()),
    };
    let changes = seen.changes.iter().flatten().filter(|change| change.action.destroys());
    let planned = Vec::from_iter(changes.map(ObservedChange::subject));
    let deleted = Vec::from_iter(seen.deletions().map(ToString::to_string));
    let is_recorded = !seen.shortfalls().values().any(|left| *left == Shortfall::Unrecorded);
    if planned.is_empty()
        || step.command != StepCommand::Plan && !seen.apply_failed()
        || deleted.len() == planned.len()
    {
        words(&planned)
    } else if step.command == StepCommand::Plan {
        format!("{} (only planned)", words(&planned))
    } else if is_recorded {
        format!("{} (planned: {})", words(&deleted), words(&planned))
    } else {
        format!("{} ({})", words(&planned), Shortfall::Unrecorded)
    }
}

fn grid(facts: &[&Fact], caption: String) -> Option<Table> {
    let (matrices, subjects) =
        (distinct(facts.iter().map(|it| &it.matrix)), distinct(facts.iter().map(|it| &it.subject)));
    if facts.len() <= MAX_PLAIN_ROWS
        || !(2..=MAX_GRID_COLUMNS).contains(&matrices.len().min(subjects.len()))
    {
        return None;
    }
    let index: BTreeMap<_, _> = facts
        .iter()
        .flat_map(|fact| {
            [((&fact.matrix, &fact.subject), fact), ((&fact.subject, &fact.matrix), fact)]
        })
        .collect();
    let (across, down) =
        if matrices.len() <= subjects.len() { (matrices, subjects) } else { (subjects, matrices) };
    let row = |name: &String| {
        let found = across.iter().map(|column| index.get(&(name, *column)));
        let cell = |fact: Option<&&&Fact>| match fact {
            Some(fact) if fact.differs() => "differs".to_owned(),
            _ => fact
                .and_then(|fact| fact.shown.values().next())
                .map_or(NO_VALUE.to_owned(), Clone::clone),
        };
        Row {
            differs: found.clone().flatten().any(|fact| fact.differs()),
            cells: [name.clone()].into_iter().chain(found.map(cell)).collect(),
        }
    };
    let header =
        [String::new()].into_iter().chain(across.iter().map(|column| (*column).clone())).collect();
    Some(Table { caption, header, rows: down.into_iter().map(row).collect(), is_by_engine: false })
}

fn by_engine(facts: &[&Fact], engines: &[&EngineId], caption: String) -> Option<Table> {
    let mut groups = Vec::<Vec<&EngineId>>::new();
    for engine in engines {
        // An engine on which a check did not apply does not disagree with those on which it did.
        let agrees = |other: &&EngineId| {
            facts.iter().all(|fact| {
                fact.shown.get(engine).zip(fact.shown.get(other)).is_none_or(|(a, b)| a == b)
            })
        };
        match groups.iter_mut().find(|group| group.iter().all(agrees)) {
            Some(group) => group.push(engine),
            None => groups.push(vec![engine]),
        }
    }
    let has_matrix = !facts.first()?.matrix.is_empty();
    let cell = |fact: &Fact, group: &Vec<&EngineId>| {
        let known: Vec<_> =
            group.iter().copied().filter(|engine| fact.shown.contains_key(engine)).collect();
        match known.first() {
            None => NO_VALUE.to_owned(),
            Some(engine) if known.len() == group.len() => fact.shown[engine].clone(),
            Some(engine) => {
                format!("{} (checked on {})", fact.shown[engine], engine_ranges(&known, engines))
            }
        }
    };
    let row = |fact: &&Fact| {
        let names =
            has_matrix.then(|| fact.matrix.clone()).into_iter().chain([fact.subject.clone()]);
        Row {
            cells: names.chain(groups.iter().map(|group| cell(fact, group))).collect(),
            differs: fact.differs(),
        }
    };
    let header = has_matrix.then(String::new).into_iter().chain([String::new()]);
    let header = header.chain(groups.iter().map(|group| engine_ranges(group, engines))).collect();
    Some(Table { caption, header, rows: facts.iter().map(row).collect(), is_by_engine: true })
}
