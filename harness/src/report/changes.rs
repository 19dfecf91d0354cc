//! What `tfprobe diff` prints.

use std::collections::BTreeSet;

use tfprobe_results::{Case, Diff};
use tfprobe_system::progress::plural;

pub fn changes(diff: &Diff) -> String {
    let mut out = String::new();
    for (old, new, differences) in &diff.changed {
        let against =
            if old.id == new.id { String::new() } else { format!(" (against {})", old.engine) };
        out += &format!("{}{against}\n", new.id);
        differences.iter().for_each(|difference| out += &format!("  {difference}\n"));
        out += "\n";
    }
    diff.lost
        .iter()
        .for_each(|case| out += &format!("{}\n  is missing from the new file\n\n", case.id));
    out += &match diff.changed.len() + diff.lost.len() {
        _ if diff.compared == 0 => "Nothing was compared.".to_owned(),
        0 => format!("No behaviour changed in {}.", plural(diff.compared, "case")),
        changed => format!(
            "Behaviour changed in {changed} of {}.",
            plural(diff.compared + diff.lost.len(), "case")
        ),
    };
    if diff.with_older > 0 {
        out += &format!(
            "\n{} of them had no case on the same engine version, and got the nearest older one.",
            diff.with_older
        );
    }
    if let [old, new] = diff.simulated
        && old + new > 0
    {
        out +=
            &format!("\nThe apply was simulated in {old} of the old cases and {new} of the new.");
    }
    if diff.racy > 0 {
        out += &format!("\nNot compared, because racy: {}.", plural(diff.racy, "case"));
    }
    for (cases, side) in [(&diff.only_new, "new"), (&diff.only_old, "old")] {
        if !cases.is_empty() {
            out += &format!(
                "\nNot compared, because only in the {side} file: {} of {}.",
                plural(cases.len(), "case"),
                scenarios(cases)
            );
        }
    }
    super::terminal::plain(&out) + "\n"
}

fn scenarios(cases: &[&Case]) -> String {
    cases
        .iter()
        .map(|case| case.scenario.as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(", ")
}
