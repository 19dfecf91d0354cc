//! The compact form of a results file, for keeping in a repository: a case a line, only what
//! `diff` and `evidence` read, and no steps written twice.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use tfprobe_model::Action;
use tfprobe_system::error::{Result, bail};

use crate::case::{Case, StepResult};
use crate::file::Results;
use crate::observation::{Phase, Severity};

fn strip(step: &mut StepResult) {
    step.does.clear();
    step.configuration.clear();
    let Some(seen) = &mut step.observation else { return };
    // After an apply that went well, the plan says what was done.
    let is_cut_short = seen.apply_failed();
    seen.calls.retain(|call| is_cut_short && call.phase == Phase::Apply);
    seen.calls.iter_mut().for_each(|call| (call.start, call.end) = (0, 0));
    seen.calls.sort_by(|a, b| (&a.address, a.operation).cmp(&(&b.address, b.operation)));
    (seen.why, seen.rescue) = Default::default();
    seen.outputs.values_mut().for_each(|value| *value = "(left out)".into());
    seen.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    for diagnostic in &mut seen.diagnostics {
        (diagnostic.detail, diagnostic.place, diagnostic.address) = Default::default();
    }
    seen.diagnostics.sort_by(|a, b| a.summary.cmp(&b.summary));
    seen.diagnostics.dedup_by(|a, b| a.summary == b.summary);
    seen.drift.iter_mut().for_each(|drift| drift.differences.clear());
    for change in seen.changes.iter_mut().flatten() {
        (change.differences, change.dependencies) = Default::default();
        if change.action == Action::Create {
            (change.unknown, change.null) = Default::default();
        }
    }
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut first_with = HashMap::new();
    let compact = |full: &Case| {
        let mut case = Case { milliseconds: 0, rerun: String::new(), ..full.clone() };
        case.steps.iter_mut().for_each(strip);
        let first = first_with
            .entry(serde_json::json!([case.scenario, case.steps]).to_string())
            .or_insert_with(|| case.id.clone());
        if *first != case.id {
            (case.steps, case.steps_as) = (Vec::new(), Some(first.clone()));
        }
        case
    };
    let head = Results { cases: Vec::new(), ..results.clone() };
    tfprobe_system::files::write_json_lines(out, &head, results.cases.iter().map(compact))
}

/// Gives each case that names another's steps its own copy.
pub(super) fn expand(cases: &mut [Case]) -> Result<()> {
    let mut positions = BTreeMap::new();
    for position in 0..cases.len() {
        if let Some(id) = cases[position].steps_as.take() {
            let Some(&earlier): Option<&usize> = positions.get(&id) else {
                bail!("steps_as names {id}, which is no earlier case")
            };
            cases[position].steps = cases[earlier].steps.clone();
        }
        if positions.insert(cases[position].id.clone(), position).is_some() {
            bail!("the case {} is there twice", cases[position].id);
        }
    }
    Ok(())
}
