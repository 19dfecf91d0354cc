//! What `tfprobe check` prints in a terminal.

use console::Style;
use tfprobe_model::Word;
use tfprobe_system::progress::plural;

use super::stored::{Checked, RootReport, RootVerdict};
use crate::report::chains::listed;
use crate::report::terminal::{indented, plain};

const ROOM_FOR_NAMES: usize = 400;
const SHORT_COMMIT: usize = 8;
/// How many unmatched readers are named.
const MAX_READERS: usize = 10;

impl Checked {
    /// The answer in one sentence.
    pub fn headline(&self) -> String {
        let count = |verdict: &RootVerdict| {
            let count = self.roots.iter().filter(|root| root.verdict == *verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.label().to_lowercase()))
        };
        let counts = Vec::from_iter(RootVerdict::ALL.iter().rev().filter_map(count)).join(", ");
        match self.roots.len() {
            0 => "The change reaches no root".to_owned(),
            reached => format!("The change reaches {}: {counts}", plural(reached, "root")),
        }
    }

    /// What was compared, what was not, and what the answer rests on.
    pub fn footing(&self) -> Vec<String> {
        let base = self.base.get(..SHORT_COMMIT).unwrap_or(&self.base);
        let others = match self.shard {
            Some(shard) => format!("This is shard {}/{}.", shard.index, shard.count),
            None => format!("Not reached: {}.", plural(self.unreached, "root")),
        };
        let mut lines =
            vec![format!("Compared with {base}, the merge base with {}. {others}", self.target)];
        if !self.roots.is_empty() {
            lines.push(
                "Simulated: the real providers planned, and no cloud was asked. Drift is not seen."
                    .to_owned(),
            );
        }
        if !self.unused_modules.is_empty() {
            let unused = listed(&self.unused_modules, ROOM_FOR_NAMES);
            lines.push(format!("Edited, but called by no root here, and so not tried: {unused}"));
        }
        let readers = self.unmatched_readers.iter().take(MAX_READERS);
        lines.extend(readers.map(|each| {
            format!("Not matched to a root here: {} in {} ({})", each.reader, each.root, each.place)
        }));
        let more = self.unmatched_readers.len().saturating_sub(MAX_READERS);
        lines.extend(
            (more > 0)
                .then(|| format!("check.json names {}.", plural(more, "more unmatched reader"))),
        );
        lines
    }
}

impl RootReport {
    /// The summary, with how the change gets here and what the change itself allows.
    pub fn line(&self) -> String {
        let mut line = self.summary.clone();
        if self.edits.is_empty() && !self.reads.is_empty() && self.verdict != RootVerdict::Unsure {
            line += &format!(
                "; reached through {}",
                Vec::from_iter(self.reads.keys().cloned()).join(", ")
            );
        }
        if !self.new_allowances.is_empty() {
            line += &format!("; NEW ALLOWANCE in this change: {}", self.new_allowances.join(", "));
        }
        line
    }
}

pub fn check_text(checked: &Checked, colour: bool) -> String {
    let bold = Style::new().force_styling(colour).bold();
    let mut out = String::new();
    for root in &checked.roots {
        let style = match root.verdict {
            RootVerdict::Safe => bold.clone().green(),
            RootVerdict::Unsure => bold.clone().yellow(),
            RootVerdict::CouldNotRun | RootVerdict::NotSafe => bold.clone().red(),
        };
        out += &format!(
            "{}  {}\n",
            style.apply_to(root.verdict.label()),
            plain(&format!("{}: {}", root.name, root.line()))
        );
        if root.verdict != RootVerdict::Safe && !root.details.is_empty() {
            out += &format!("\n{}\n", indented(&plain(&root.details)));
        }
    }
    let gap = if out.is_empty() || out.ends_with("\n\n") { "" } else { "\n" };
    format!(
        "{out}{gap}{}\n{}\n",
        bold.apply_to(checked.headline() + "."),
        plain(&checked.footing().join("\n"))
    )
}
