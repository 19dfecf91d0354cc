//! An atlas for a reader: its files, and its summary on a terminal.

mod markdown;
mod page;

use std::path::Path;

use tfprobe_system::error::Result;
use tfprobe_system::files::{Staged, commit_together};
use tfprobe_system::progress::plural;

use super::cells::{Atlas, AtlasDiff, CellSet, Group, Insights};
use crate::report::finding::engine_list;
use crate::report::output;
use crate::report::terminal::plain;

fn overview(atlas: &Atlas) -> String {
    let shard =
        atlas.shard.map(|shard| format!(" This is shard {shard} alone.")).unwrap_or_default();
    format!(
        "{}, each observed on {}.{shard}",
        plural(atlas.cells.len(), "cell"),
        engine_list(&Vec::from_iter(&atlas.engines))
    )
}

fn title(set: CellSet) -> String {
    format!("The atlas of {set}")
}

fn about_traps(set: CellSet) -> &'static str {
    match set {
        CellSet::Propagation => {
            "The resource is replaced or the plan fails, although it has ignore_changes, or is only ordered"
        }
        CellSet::Refactoring => {
            "The object is destroyed or a second one is created, although something was written to keep it"
        }
    }
}

fn total<'a>(groups: impl IntoIterator<Item = &'a Group>) -> String {
    plural(groups.into_iter().map(|group| group.cells.len()).sum(), "cell")
}

fn verdict(atlas: &Atlas, insights: &Insights) -> String {
    let contradictions = insights.statements.iter().flat_map(|it| &it.contradictions);
    format!(
        "Checked {} against {} of the {}: {} contradict one.",
        plural(insights.statements.len(), "statement"),
        insights.covered,
        plural(atlas.cells.len(), "cell"),
        contradictions.map(|group| group.cells.len()).sum::<usize>()
    )
}

pub fn atlas_summary(atlas: &Atlas, insights: &Insights) -> String {
    let mut out = format!("{}\n\nTraps\n", overview(atlas));
    for group in &insights.traps {
        out += &format!("{:>7}  {}: {}\n", group.cells.len(), group.about, group.outcome);
    }
    let differing = plural(insights.disputed, "cell");
    plain(&format!("{out}\n{} Engines differ in {differing}.\n", verdict(atlas, insights)))
}

pub fn atlas_changes(diff: &AtlasDiff) -> String {
    let mut out = String::new();
    for Group { about, outcome, cells } in &diff.changed {
        let count = plural(cells.len(), "cell");
        out += &format!("{about}: {outcome}\n  {count}, such as {}\n", cells[0]);
    }
    let changed: usize = diff.changed.iter().map(|group| group.cells.len()).sum();
    out += &format!("Changed: {changed} of {}.\n", plural(diff.compared, "outcome"));
    for (count, which) in
        [(diff.lost, "old"), (diff.added, "new")].iter().filter(|(count, _)| *count > 0)
    {
        out +=
            &format!("Not compared: {} that only the {which} atlas has.\n", plural(*count, "cell"));
    }
    plain(&out)
}

pub fn write_atlas(atlas: &Atlas, insights: &Insights, folder: &Path) -> Result<()> {
    let text = markdown::text(atlas, insights);
    let staged = [
        atlas.stage(&folder.join("atlas.json"))?,
        Staged::new(&folder.join("atlas.md"), |out| out.write_all(text.as_bytes()))?,
        Staged::new(&folder.join("atlas.html"), |out| page::write(atlas, insights, out))?,
    ];
    commit_together(folder, staged)?;
    output::add_to_step_summary(|| text)
}
