//! What `tfprobe why` prints: for a terminal, a pull request or a program.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};

use console::Style;
use tfprobe_model::ActionSummary;

use super::chains::{Tree, chain_tree, heading};
use super::markdown::{escape, fenced, header, row};
use super::terminal::plain;
use crate::progress::plural;
use crate::results::{Chain, Coverage, Explained, Explanation};

/// A comment on a pull request holds 65,536 characters.
const MAX_MARKDOWN_BYTES: usize = 60_000;
const MAX_MARKDOWN_ROWS: usize = 100;

/// Such as `2 to replace and 1 to delete, from 1 root cause.`
fn summary(explanation: &Explanation) -> String {
    let mut counts = BTreeMap::<ActionSummary, usize>::new();
    explanation.changes.iter().for_each(|change| *counts.entry(change.action).or_default() += 1);
    let count = |(action, count): (&ActionSummary, &usize)| match action {
        ActionSummary::NoOp => format!("{count} left alone"),
        ActionSummary::Unplanned => format!("{count} not planned"),
        _ => format!("{count} to {action}"),
    };
    let counts = counts.iter().rev().map(count).collect::<Vec<_>>().join(", ");
    let tree = Tree::of(&explanation.changes);
    let causes: HashSet<_> = tree.roots.iter().map(|at| heading(tree.branches[*at].hop)).collect();
    let doubts = tree.branches.iter().filter(|it| it.hop.uncertain).count();
    let doubts = if doubts > 0 {
        format!(", with {}", plural(doubts, "uncertain hop"))
    } else {
        String::new()
    };
    match (counts.is_empty(), explanation.plan) {
        (true, Coverage::Complete) => "Nothing is replaced or deleted.".to_owned(),
        (true, _) => "Nothing is replaced or deleted in the part that was planned.".to_owned(),
        _ if causes.is_empty() => format!("{counts}."),
        _ => format!("{counts}, from {}{doubts}.", plural(causes.len(), "root cause")),
    }
}

pub fn explanation_text(explanation: &Explanation, colour: bool) -> String {
    let warn = Style::new().force_styling(colour).yellow().bold();
    let notes: String =
        explanation.notes.iter().map(|it| format!("{}\n\n", warn.apply_to(plain(it)))).collect();
    format!("{notes}{}{}\n", chain_tree(&explanation.changes, colour), summary(explanation))
}

pub fn explanation_markdown(explanation: &Explanation) -> String {
    let mut out = format!("### {}\n\n", escape(summary(explanation).trim_end_matches('.')));
    out.extend(explanation.notes.iter().map(|note| format!("> **{}**\n\n", escape(note))));
    if explanation.changes.is_empty() {
        return out;
    }
    out += &header(["Object", "Action", "Root cause"]);
    for change in explanation.changes.iter().take(MAX_MARKDOWN_ROWS) {
        let cause = |chain: &Chain| {
            let doubt =
                if chain.backwards().any(|hop| hop.uncertain) { " (uncertain)" } else { "" };
            Some(escape(&format!("{}{doubt}", heading(chain.backwards().last()?))))
        };
        let mut causes: Vec<_> = change.chains.iter().filter_map(cause).collect();
        causes.dedup();
        if causes.len() > 3 {
            let more = format!("and {} more", causes.len() - 2);
            causes.splice(2.., [more]);
        }
        out += &row([
            escape(&change.address.to_string()),
            change.action.to_string(),
            causes.join("<br>"),
        ]);
    }
    if let Some(more @ 1..) = explanation.changes.len().checked_sub(MAX_MARKDOWN_ROWS) {
        out += &format!("\nand {more} more.\n");
    }
    let mut tree = chain_tree(&explanation.changes, false);
    let room = MAX_MARKDOWN_BYTES.saturating_sub(out.len());
    if tree.len() > room {
        tree.truncate(tree[..tree.floor_char_boundary(room)].rfind('\n').unwrap_or(0));
        tree += "\n(cut to fit a comment; `tfprobe why` prints it all)";
    }
    out + &format!(
        "\n<details open><summary>Chains</summary>\n\n{}\n</details>\n",
        fenced(tree.trim_end())
    )
}

/// A change a line. Each hop is encoded once, however many chains share it.
pub fn write_explanation_json(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    let Explanation { plan, notes, changes } = explanation;
    write!(
        out,
        "{{\n  \"format\": 1,\n  \"plan\": \"{plan}\",\n  \"notes\": {},\n  \"changes\": [",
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
