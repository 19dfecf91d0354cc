//! `atlas.md`, `atlas.html`, and the atlas on a terminal.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::finding::engine_list;
use super::markdown::{escape, fenced, header, row};
use super::{html, output};
use crate::error::Result;
use crate::files::{Staged, commit_together};
use crate::progress::plural;
use crate::results::atlas::source::{configuration, upstream_source};
use crate::results::atlas::{Atlas, Cell, DIMENSIONS, Group, Insights, Observed, Rule};

const SCRIPT: &str = concat!(include_str!("html/dom.js"), include_str!("html/atlas.js"));

fn overview(atlas: &Atlas) -> String {
    let shard =
        atlas.shard.map(|shard| format!(" This is shard {shard} alone.")).unwrap_or_default();
    format!(
        "{}, each observed on {}.{shard}",
        plural(atlas.cells.len(), "cell"),
        engine_list(&Vec::from_iter(&atlas.engines))
    )
}

fn condition(rule: &Rule) -> String {
    if rule.conditions.is_empty() {
        "Anything else".to_owned()
    } else {
        format!("If {}", rule.conditions.join("; and "))
    }
}

fn total<'a>(groups: impl IntoIterator<Item = &'a Group>) -> String {
    plural(groups.into_iter().map(|group| group.cells.len()).sum(), "cell")
}

pub fn atlas_summary(atlas: &Atlas, insights: &Insights) -> String {
    let mut out = format!("{}\n\nTraps\n", overview(atlas));
    for group in &insights.traps {
        out += &format!("{:>7}  {}: {}\n", group.cells.len(), group.about, group.outcome);
    }
    let differing = total(insights.differences.iter().map(|it| &it.group));
    super::terminal::plain(&format!(
        "{out}\n{} reproduce every cell. Engines differ in {differing}.\n",
        plural(insights.rules.len(), "rule")
    ))
}

fn markdown(atlas: &Atlas, insights: &Insights) -> String {
    let code = |cell: &Cell| format!("`{cell}`");
    let groups = |groups: &[Group]| {
        let line = |it: &Group| {
            let safe = insights.nearest_safe.get(&it.cells[0]).map_or("none".to_owned(), code);
            row([
                escape(&it.about),
                escape(&it.outcome),
                it.cells.len().to_string(),
                code(&it.cells[0]),
                safe,
            ])
        };
        let lines: String = groups.iter().map(line).collect();
        if lines.is_empty() {
            "None.\n".to_owned()
        } else {
            header(["With", "Outcome", "Cells", "Example", "Its nearest safe cell"]) + &lines
        }
    };
    let mut out = format!(
        "# The atlas\n\n{} A cell is `{}`: what happens upstream, how its computed value is planned, how the downstream \
         resource is linked to it, which argument takes the value, and what guards it. To run one by itself:\n\n{}",
        escape(&overview(atlas)),
        DIMENSIONS.join("/"),
        fenced("tfprobe atlas show CELL"),
    );
    out += &format!(
        "\n## Traps\n\nThe resource is replaced or the plan fails, although it has `ignore_changes`, or is only ordered: {}.\n\n{}",
        total(&insights.traps),
        groups(&insights.traps)
    );
    out += &format!(
        "\nThe other two guards do not stop a replacement. One reorders it, and the other fails the plan. Neither prevents an error in an expression.\n\n{}",
        groups(&insights.guarded_losses)
    );

    out += "\n## Engine differences\n\n";
    if insights.differences.is_empty() {
        out += "None.\n";
    } else {
        out += &header(["Link", "Outcome", "First to differ", "Cells", "Example"]);
    }
    for difference in &insights.differences {
        let it = &difference.group;
        out += &row([
            escape(&it.about),
            escape(&it.outcome),
            escape(&difference.first.join(", ")),
            it.cells.len().to_string(),
            code(&it.cells[0]),
        ]);
    }

    out += "\n## Rules\n\nThe first rule that fits a cell gives its outcome. That was checked for every cell.\n\n";
    out += &header(["No.", "Rule", "Outcome", "Cells", "Smallest example"]);
    for (index, rule) in insights.rules.iter().enumerate() {
        out += &row([
            (index + 1).to_string(),
            escape(&condition(rule)),
            escape(&rule.label),
            rule.count.to_string(),
            code(&rule.example),
        ]);
    }
    out
}

/// Outcomes and sources are stored once, and a cell is a list of numbers that point at them.
fn page_data(atlas: &Atlas, insights: &Insights) -> serde_json::Value {
    fn number<T: Ord>(known: &mut BTreeMap<T, usize>, item: T) -> usize {
        let next = known.len();
        *known.entry(item).or_insert(next)
    }
    fn listed<T>(known: BTreeMap<T, usize>) -> Vec<T> {
        known
            .into_iter()
            .map(|(item, number)| (number, item))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }
    let (mut outcomes, mut sources) = (BTreeMap::<&Vec<Observed>, _>::new(), BTreeMap::new());
    let cell = |(cell, observed)| {
        let safe = insights.nearest_safe.get(cell).map(Cell::to_string);
        json!([
            cell.to_string(),
            number(&mut outcomes, observed),
            number(&mut sources, configuration(*cell)),
            safe
        ])
    };
    let cells: Vec<_> = atlas.cells.iter().map(cell).collect();
    let words: BTreeMap<_, _> = atlas
        .cells
        .keys()
        .flat_map(|it| {
            [(it.names()[0].clone(), it.event_words()), (it.names()[2].clone(), it.link_words())]
        })
        .collect();
    let engines: Vec<_> = atlas.engines.iter().map(ToString::to_string).collect();
    json!({ "overview": overview(atlas), "engines": engines, "words": words, "upstream": upstream_source(),
            "cells": cells, "outcomes": listed(outcomes), "sources": listed(sources) })
}

pub fn write_atlas(atlas: &Atlas, insights: &Insights, folder: &Path) -> Result<()> {
    let text = markdown(atlas, insights);
    let staged = [
        atlas.stage(&folder.join("atlas.json"))?,
        Staged::new(&folder.join("atlas.md"), |out| out.write_all(text.as_bytes()))?,
        Staged::new(&folder.join("atlas.html"), |out| {
            html::page(out, "tfprobe atlas", include_str!("html/atlas.html"), SCRIPT, |out| {
                html::data(out, "atlas", &page_data(atlas, insights))
            })
        })?,
    ];
    commit_together(folder, staged)?;
    output::add_to_step_summary(|| text)
}
