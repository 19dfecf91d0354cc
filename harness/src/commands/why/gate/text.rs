//! What `why --fail-on` says.

use std::collections::BTreeMap;
use std::convert::identity;

use console::Style;
use tfprobe_system::progress::plural;

use super::{GateVerdict, Incomplete};
use crate::cli::exit::Exit;
use crate::report::chains::{Layout, Paint, Printer, counts, labels};

/// The most offenders that the short view names one by one. If there are more, it names their blocks.
const MAX_SINGLE: usize = 8;

/// Returns a sentence such as `FAILED --fail-on replace,delete: 2 to replace; 1 allowed`.
pub fn gate_sentence(verdict: &GateVerdict) -> String {
    let found = counts(verdict.offenders.iter().map(|offender| offender.action));
    let incomplete = verdict.incomplete.as_ref().map(|why| match why {
        Incomplete::Failed => "the plan failed, so it may not show everything".to_owned(),
        Incomplete::Partial => "the plan is partial, so it may not show everything".to_owned(),
        Incomplete::Cycle => "the plan has a cycle, so it can never be applied".to_owned(),
        Incomplete::Stale(reason) => format!("cannot tell, because {reason}"),
        Incomplete::Lacks(resource) => format!(
            "the plan lacks {resource}, so it is partial unless that is switched off; name the \
             source with --config"
        ),
    });
    let allowed = (verdict.allowed > 0).then(|| format!("{} allowed", verdict.allowed));
    let hazards = (!verdict.hazards.is_empty()).then(|| plural(verdict.hazards.len(), "hazard"));
    let parts = [Some(found).filter(|text| !text.is_empty()), hazards, allowed, incomplete];
    let parts = String::from_iter(parts.iter().flatten().map(|part| format!("; {part}")));
    let actions =
        Vec::from_iter(verdict.forbidden.iter().map(|forbidden| forbidden.word())).join(",");
    let word = match verdict.exit() {
        Exit::Held => "PASSED",
        Exit::Unsure => "UNSURE",
        _ => "FAILED",
    };
    format!("{word} --fail-on {actions}{}", parts.replacen(';', ":", 1))
}

/// Returns the names of the offenders for each action, such as `delete (deposed)`, and each kind of hazard.
pub fn offenders(verdict: &GateVerdict, is_full: bool) -> BTreeMap<String, Vec<String>> {
    let mut by_action = BTreeMap::<_, Vec<_>>::new();
    for offender in &verdict.offenders {
        let action =
            format!("{}{}", offender.action, if offender.is_deposed { " (deposed)" } else { "" });
        by_action.entry(action).or_default().push(offender.address.to_string());
    }
    for hazard in &verdict.hazards {
        by_action.entry(hazard.kind.to_string()).or_default().push(hazard.address.to_string());
    }
    if !is_full && verdict.offenders.len() + verdict.hazards.len() > MAX_SINGLE {
        for names in by_action.values_mut() {
            *names =
                labels(names.iter().map(String::as_str)).into_iter().map(|label| label.0).collect();
        }
    }
    by_action
}

/// Returns the gate's verdict as text. `plan` names the plan, where there are several.
pub fn gate_text(plan: Option<&str>, verdict: &GateVerdict, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    let paint: Paint = if verdict.passes() { Style::green } else { Style::red };
    let plan = plan.map(|name| format!("{name}:")).unwrap_or_default();
    printer.line("", "    ", &[(Style::bold, &plan), (paint, &gate_sentence(verdict))]);
    for (action, names) in offenders(verdict, layout.is_full) {
        let pieces = Vec::from_iter(names.iter().map(|name| (identity as Paint, name.as_str())));
        printer.line(&format!("  {action}: "), "    ", &pieces);
    }
    printer.out
}
