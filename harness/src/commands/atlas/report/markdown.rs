//! `atlas.md`.

use tfprobe_system::progress::plural;

use super::{about_traps, overview, title, total, verdict};
use crate::commands::atlas::cells::{Atlas, Cell, CellSet, CheckedStatement, Group, Insights};
use crate::report::markup::{escape, fenced, header, row};

fn code(cell: &Cell) -> String {
    format!("`{cell}`")
}

fn such_as(cells: &[Cell]) -> String {
    let example = cells.first().map(|it| format!(", such as {}", code(it))).unwrap_or_default();
    format!("{}{example}", plural(cells.len(), "cell"))
}

/// A statement's own words are Markdown already.
fn statement(number: usize, checked: &CheckedStatement) -> String {
    let mut out = format!("{number}. {} ({})\n", checked.words, such_as(&checked.holds));
    for Group { about, outcome: engines, cells } in &checked.exceptions {
        let engines =
            if engines.is_empty() { String::new() } else { format!("; on {}", escape(engines)) };
        out += &format!("    - Exception: {about} ({}{engines})\n", such_as(cells));
    }
    for Group { outcome, cells, .. } in &checked.contradictions {
        out += &format!("    - **Contradicted:** {} ({})\n", escape(outcome), such_as(cells));
    }
    out
}

fn table(columns: &[&str], groups: &[Group], last: impl Fn(&Cell) -> Option<String>) -> String {
    let line = |group: &Group| {
        let (count, example) = (group.cells.len().to_string(), code(&group.cells[0]));
        row([escape(&group.about), escape(&group.outcome), count, example]
            .into_iter()
            .chain(last(&group.cells[0])))
    };
    match groups {
        [] => "None.\n".to_owned(),
        _ => header(columns.iter().copied()) + &String::from_iter(groups.iter().map(line)),
    }
}

pub(super) fn text(atlas: &Atlas, insights: &Insights) -> String {
    let meaning = match atlas.set {
        CellSet::Propagation => {
            "what happens upstream, how its computed value is planned, how the downstream resource is \
             linked to it, which argument takes the value, and what guards it"
        }
        CellSet::Refactoring => {
            "how a resource is rewritten, which block is added to keep its object, and what guards it"
        }
    };
    let statements = insights.statements.iter().enumerate().map(|(at, it)| statement(at + 1, it));
    let safe = |cell: &Cell| Some(insights.nearest_safe.get(cell).map_or("none".to_owned(), code));
    format!(
        "# {}\n\n{} A cell is `{}`: {meaning}. To run one by itself:\n\n{}\n\
         ## What to remember\n\n{} An engine that does not support a cell is left out of it.\n\n{}\n\
         ## Traps\n\n{}: {}.\n\n{}\n\
         ## Engine differences\n\n{}",
        title(atlas.set),
        escape(&overview(atlas)),
        atlas.set.dimensions().join("/"),
        fenced("tfprobe atlas show CELL"),
        verdict(atlas, insights),
        String::from_iter(statements),
        about_traps(atlas.set),
        total(&insights.traps),
        table(
            &["With", "Outcome", "Cells", "Example", "Its nearest safe cell"],
            &insights.traps,
            safe
        ),
        table(
            &[
                "With",
                "Outcome in the oldest version, and the first with another",
                "Cells",
                "Example"
            ],
            &insights.differences,
            |_| None
        ),
    )
}
