//! What `tfprobe why` prints for a terminal or a program.

use std::collections::HashMap;
use std::convert::identity;
use std::io::{self, Write};

use console::Style;
use tfprobe_results::{Coverage, Explained, Explanation};
use tfprobe_system::error::Result;
use tfprobe_system::progress::plural;

use super::gate::GateVerdict;
use crate::report::chains::{Entries, Layout, Printer, counts, draw};

/// What `why` has found in one plan.
pub struct Answer {
    /// The plan's file, as the user named it.
    pub name: String,
    pub explanation: Result<Explanation>,
    /// See [`Layout::fetched`].
    pub fetched: Vec<String>,
    pub gate: Option<GateVerdict>,
}

/// Such as `2 to replace, 1 to delete, from 1 root cause.`
pub(super) fn summary(explanation: &Explanation, entries: &Entries) -> String {
    let counts = counts(explanation.changes.iter().map(|change| change.action));
    let doubts = match entries.uncertain_hop_count() {
        0 => String::new(),
        doubts => format!(", with {}", plural(doubts, "uncertain hop")),
    };
    let hazards = match explanation.changes.iter().map(|change| change.hazards.len()).sum() {
        0 => String::new(),
        hazards => format!(" {}.", plural(hazards, "hazard")),
    };
    let summary = match (counts.is_empty(), explanation.plan, entries.root_cause_count()) {
        (true, Coverage::Complete, _) => "Nothing is replaced or deleted.".to_owned(),
        (true, ..) => "Nothing is replaced or deleted in the part that was planned.".to_owned(),
        (.., 0) => format!("{counts}."),
        (.., causes) => format!("{counts}, from {}{doubts}.", plural(causes, "root cause")),
    };
    summary + &hazards
}

/// The line above the answer for one of several plans.
pub fn plan_heading(name: &str, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    printer.line("== ", "   ", &[(Style::bold, name)]);
    printer.out
}

pub fn explanation_text(explanation: &Explanation, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    for note in &explanation.notes {
        printer.line("", "  ", &[(|style| style.yellow().bold(), note)]);
        printer.blank_line();
    }
    let entries = Entries::of(&explanation.changes, layout);
    let drawn = draw(&entries, layout);
    printer.out += &drawn.text;
    let hint = if drawn.is_folded { "--full, or an address, shows every hop." } else { "" };
    printer.line("", "", &[(identity, &summary(explanation, &entries)), (Style::dim, hint)]);
    printer.out
}

/// Writes one plan's document or, with `is_list`, all documents under `plans`, each with its
/// `file`.
pub fn write_answers_json(
    answers: &[Answer],
    is_list: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let [only] = answers
        && !is_list
    {
        return only.explanation.iter().try_for_each(|it| write_json(it, "", out));
    }
    writeln!(out, "{{\"format\": 1, \"plans\": [")?;
    for (position, Answer { name, explanation, .. }) in answers.iter().enumerate() {
        out.write_all(if position == 0 { b"" } else { b"," })?;
        match explanation {
            Ok(explanation) => write_json(
                explanation,
                &format!("\n  \"file\": {},", serde_json::json!(name)),
                out,
            )?,
            Err(error) => writeln!(
                out,
                "{}",
                serde_json::json!({ "file": name, "error": error.to_string() })
            )?,
        }
    }
    writeln!(out, "]}}")
}

/// A change a line. Each hop is encoded once, however many chains share it.
fn write_json(explanation: &Explanation, first_field: &str, out: &mut dyn Write) -> io::Result<()> {
    let Explanation { plan, notes, changes } = explanation;
    write!(
        out,
        "{{{first_field}\n  \"format\": 1,\n  \"plan\": \"{plan}\",\n  \"notes\": {},\n  \"changes\": [",
        serde_json::to_string(notes)?
    )?;
    let mut encoded = HashMap::new();
    let comma = |position: usize| if position == 0 { "" } else { "," };
    for (position, change) in changes.iter().enumerate() {
        let head = serde_json::to_string(&Explained { chains: Vec::new(), ..change.clone() })?;
        write!(out, "{}\n    {}", comma(position), head.trim_end_matches("]}"))?;
        for (position, chain) in change.chains.iter().enumerate() {
            write!(out, "{}[", comma(position))?;
            for (position, hop) in chain.hops().into_iter().enumerate() {
                let text = encoded
                    .entry(std::ptr::from_ref(hop))
                    .or_insert_with(|| serde_json::to_string(hop).unwrap_or_default());
                out.write_all(comma(position).as_bytes())?;
                out.write_all(text.as_bytes())?;
            }
            out.write_all(b"]")?;
        }
        out.write_all(b"]}")?;
    }
    writeln!(out, "\n  ]\n}}")
}
