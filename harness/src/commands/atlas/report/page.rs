//! `atlas.html`.

use std::io::{self, Write};

use serde_json::{Value as Json, json};

use super::{about_traps, overview, title, verdict};
use crate::commands::atlas::cells::{Atlas, Cell, CheckedStatement, Group, Insights};
use crate::report::html::{self, Numbered};

const SCRIPT: &str = concat!(include_str!("../../../report/html/dom.js"), include_str!("page.js"));

fn groups(all: &[Group]) -> Json {
    let group = |group: &Group| json!({ "about": group.about, "outcome": group.outcome, "count": group.cells.len(), "example": group.cells[0].to_string() });
    all.iter().map(group).collect()
}

fn statement(checked: &CheckedStatement) -> Json {
    json!({
        "words": checked.words,
        "count": checked.holds.len(),
        "example": checked.holds.first().map(Cell::to_string),
        "exceptions": groups(&checked.exceptions),
        "contradictions": groups(&checked.contradictions),
    })
}

/// A cell of the set that was not observed is listed too, so that the page can tell it from one that
/// does not exist.
fn data(atlas: &Atlas, insights: &Insights) -> Json {
    let mut labels = Numbered::default();
    let mut outcomes = Numbered::default();
    let mut sources = Numbered::default();
    let cell = |cell: Cell| {
        let position = cell.position();
        let place = position.grid.into_iter().chain([position.row, position.column]);
        let place = Vec::from_iter(place.map(|label| labels.number(label)));
        let Some(observed) = atlas.cells.get(&cell) else {
            return json!([cell.to_string(), place]);
        };
        let safe = insights.nearest_safe.get(&cell).map(Cell::to_string);
        json!([
            cell.to_string(),
            place,
            outcomes.number(observed),
            sources.number(cell.configuration()),
            safe
        ])
    };
    let cells = Vec::from_iter(atlas.set.cells().into_iter().map(cell));
    json!({
        "overview": overview(atlas),
        "verdict": verdict(atlas, insights),
        "about_traps": about_traps(atlas.set),
        "engines": Vec::from_iter(atlas.engines.iter().map(ToString::to_string)),
        "statements": Vec::from_iter(insights.statements.iter().map(statement)),
        "traps": groups(&insights.traps),
        "differences": groups(&insights.differences),
        "cells": cells,
        "labels": labels.into_list(),
        "outcomes": outcomes.into_list(),
        "sources": sources.into_list(),
    })
}

pub(super) fn write(atlas: &Atlas, insights: &Insights, out: &mut dyn Write) -> io::Result<()> {
    html::page(out, &title(atlas.set), include_str!("page.html"), SCRIPT, |out| {
        html::data(out, "atlas", &data(atlas, insights))
    })
}
