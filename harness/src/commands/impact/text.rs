//! What `tfprobe impact` prints, and its table in Markdown.

use std::convert::identity;

use console::Style;
use tfprobe_model::Word;

use super::comparison::ImpactDiff;
use super::stored::{Change, Impact};
use super::wording::{
    Standing, described, effects, may_destroy_something, names, overview, reason,
};
use crate::report::chains::{Layout, Paint, Printer, chain_tree};
use crate::report::markup::{escape, header, row};
use crate::report::terminal::indented;

/// The terminal shows the chains of only the worst changes, up to this number.
const MAX_TREES: usize = 3;

pub fn impact_text(impact: &Impact, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    let chains = Layout { width: layout.width.map(|it| it - 4), ..layout };
    for (is_of_an_input, heading) in
        [(true, "Inputs that destroy"), (false, "Objects whose replacement destroys others")]
    {
        let changes = impact.changes.iter().filter(|change| {
            change.is_of_an_input() == is_of_an_input && may_destroy_something(change)
        });
        for (position, change) in changes.enumerate() {
            if position == 0 {
                printer.line("", "", &[(Style::bold, heading)]);
            }
            let (paint, count): (Paint, _) = match change.sure_count() {
                0 => (|style| style.yellow().bold(), format!("{:>4}", "?")),
                count => (|style| style.red().bold(), format!("{count:>4}")),
            };
            let unsure = match change.unsure_count() {
                0 => String::new(),
                count => format!("({count} unsure)"),
            };
            let how = if is_of_an_input { described(change) } else { String::new() };
            printer.line(
                "",
                "      ",
                &[
                    (paint, &count),
                    (Style::bold, &change.title()),
                    (identity, &how),
                    (Style::yellow, &unsure),
                ],
            );
            for effect in effects(change) {
                printer.line("      ", "        ", &[(identity, &effect)]);
            }
            if position < MAX_TREES && is_of_an_input && !change.why.is_empty() {
                printer.out += &format!(
                    "\n{}\n",
                    indented(&indented(chain_tree(&change.why, chains).trim_end())).trim_end()
                );
                printer.blank_line();
            }
        }
        if !printer.out.is_empty() && !printer.out.ends_with("\n\n") {
            printer.blank_line();
        }
    }
    let unmeasured = Vec::from_iter(impact.changes.iter().filter(|it| !it.is_measured()));
    if !unmeasured.is_empty() {
        printer.line("", "", &[(Style::bold, "Not measured, so not known to be harmless")]);
        for change in unmeasured {
            let reason = console::truncate_str(&reason(change), 160, "…").into_owned();
            printer.line(
                "  ",
                "      ",
                &[
                    (Style::bold, &change.title()),
                    (identity, change.how.word()),
                    (Style::dim, &reason),
                ],
            );
        }
        printer.blank_line();
    }
    let subjects = impact.by_subject();
    let dormant = Vec::from_iter(
        subjects
            .iter()
            .filter(|changes| Standing::of(changes) == Standing::SwitchedOff)
            .map(|changes| changes[0].subject.as_str()),
    );
    if !dormant.is_empty() {
        printer.line(
            "",
            "",
            &[(
                Style::bold,
                "Read only by what is switched off, so not known to be harmless with it on",
            )],
        );
        printer.line("  ", "  ", &[(identity, &dormant.join(", "))]);
        printer.blank_line();
    }
    for warning in &impact.warnings {
        printer.line("", "  ", &[(Style::yellow, &format!("warning: {warning}"))]);
    }
    printer.line("", "", &[(identity, &overview(impact))]);
    printer.out
}

pub fn widening_text(comparison: &ImpactDiff, file: &str, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    let mut line = |word: &str, text: String| {
        printer.line("", "  ", &[(|style| style.red().bold(), word), (identity, &text)])
    };
    for widening in &comparison.widened {
        let change = format!("{} {}", widening.change.title(), described(widening.change));
        for (word, verb, all) in [
            ("WIDER", "also destroys", &widening.destroys),
            ("UNSURE", "may also destroy", &widening.may_destroy),
        ] {
            if !all.is_empty() {
                line(word, format!("{change} now {verb} {}", names(all.iter().copied())));
            }
        }
    }
    if !comparison.always_destroyed.is_empty() {
        line(
            "WIDER",
            format!(
                "every plan now replaces {}",
                names(comparison.always_destroyed.iter().copied())
            ),
        );
    }
    for change in &comparison.unmeasured {
        line(
            "CANNOT TELL",
            format!("{} is not measured ({}): {}", change.subject, change.id, reason(change)),
        );
    }
    if printer.out.is_empty() {
        printer.line(
            "",
            "",
            &[(identity, &format!("No change destroys more than it did in {file}."))],
        );
    } else {
        printer.line(
            "",
            "",
            &[(
                identity,
                &format!("If that is meant, put this run's JSON file in place of {file}."),
            )],
        );
    }
    printer.out
}

/// The inputs that destroy, and those of which that is not known, as Markdown.
pub fn impact_table(impact: &Impact) -> String {
    let of_inputs = || impact.changes.iter().filter(|it| it.is_of_an_input());
    let line = |change: &Change| {
        let what = match change.is_measured() {
            true => Vec::from_iter(effects(change).iter().map(|it| escape(it))).join("<br>"),
            false => escape(&format!("not measured ({})", change.outcome)),
        };
        row([escape(change.title().trim_start_matches("var.")), escape(&described(change)), what])
    };
    let shown = of_inputs()
        .filter(|change| may_destroy_something(change))
        .chain(of_inputs().filter(|change| !change.is_measured()));
    let rows = String::from_iter(shown.map(line));
    let table = if rows.is_empty() {
        rows
    } else {
        format!("{}{rows}\n", header(["Input", "Change", "Effect"]))
    };
    format!("{table}{}", escape(&overview(impact)))
}
