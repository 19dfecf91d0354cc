//! What `tfprobe impact` prints and writes.

use std::collections::BTreeMap;
use std::convert::identity;
use std::path::Path;

use console::Style;
use serde_json::{Value as Json, json};
use tfprobe_model::{ActionSummary, Address, Word};
use tfprobe_system::error::Result;
use tfprobe_system::files::{self, Staged, commit_together, write_json_lines};
use tfprobe_system::progress::plural;

use super::comparison::ImpactDiff;
use super::stored::{Change, How, Impact};
use crate::report::chains::{Layout, Printer, chain_tree, listed};
use crate::report::finding::simulation_sentence;
use crate::report::markup::{escape, header, row};
use crate::report::terminal::indented;
use crate::report::{html, output};

const SCRIPT: &str = concat!(
    include_str!("../../report/html/dom.js"),
    include_str!("../../report/html/pictures.js"),
    include_str!("page.js")
);
/// The terminal shows the chains of only the worst changes, up to this number.
const MAX_TREES: usize = 3;
const MAX_VALUE_LENGTH: usize = 36;
const ROOM_FOR_NAMES: usize = 240;

fn value(json: &Json) -> String {
    console::truncate_str(&json.to_string(), MAX_VALUE_LENGTH, "…").into_owned()
}

/// Such as `raised: 2 → 3`.
fn described(change: &Change) -> String {
    match &change.values {
        Some([Json::Array(old), Json::Array(new)]) if change.how == How::Shrunk => {
            let gone =
                old.iter().zip(new.iter().map(Some).chain([None])).find(|it| Some(it.0) != it.1);
            format!("shrunk by {}", gone.map(|it| value(it.0)).unwrap_or_default())
        }
        Some([old, new])
            if old.as_array().is_none_or(Vec::is_empty)
                && old.as_object().is_none_or(|it| it.is_empty())
                || change.how == How::Given =>
        {
            format!("{}: {} → {}", change.how, value(old), value(new))
        }
        _ => change.how.to_string(),
    }
}

fn names<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> String {
    listed(addresses, ROOM_FOR_NAMES)
}

/// Each line says what becomes of some objects.
fn effects(change: &Change) -> Vec<String> {
    let is_deleted = |it: &Address| {
        change.why.iter().any(|why| why.address == *it && why.action == ActionSummary::Delete)
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for address in change.endangered() {
        let effect = match change.avoidable.get(address) {
            _ if address.type_name() == "provider" => (3, "may lose the objects of", None),
            _ if change.is_unsure_of(address) => (3, "may destroy", None),
            _ if change.protected.contains(address) => {
                (4, "is stopped by prevent_destroy on", None)
            }
            Some(remedy) => (2, "replaces", Some(remedy)),
            None if is_deleted(address) => (1, "deletes", None),
            None => (0, "replaces", None),
        };
        groups.entry(effect).or_default().push(address);
    }
    let line = |((order, verb, remedy), all): ((_, &str, Option<&String>), Vec<_>)| {
        let doubt = change.unsure.iter().find(|it| it.follows.is_none()).filter(|_| order == 3);
        let more = remedy
            .map(|it| format!(", only because a value is unknown (remedy: {it})"))
            .or(doubt.map(|it| format!(" ({})", it.reason)));
        format!("{verb} {}{}", names(all), more.unwrap_or_default())
    };
    let mut hazards = BTreeMap::<_, Vec<_>>::new();
    for hazard in change.hazards() {
        hazards.entry((hazard.uncertain, hazard.kind)).or_default().push(&hazard.address);
    }
    let hazards = hazards.into_iter().map(|((uncertain, kind), all)| {
        format!(
            "{} the hazard {kind} for {}",
            if uncertain { "may have" } else { "has" },
            names(all)
        )
    });
    groups.into_iter().map(line).chain(hazards).collect()
}

fn may_destroy_something(change: &Change) -> bool {
    !change.endangered().is_empty() || change.hazards().next().is_some()
}

fn reason(change: &Change) -> String {
    format!("{}: {}", change.outcome, change.reason.as_deref().unwrap_or_default())
}

/// How many inputs have each kind of result, and what the run rests on.
fn overview(impact: &Impact) -> String {
    let inputs =
        Vec::from_iter(impact.by_subject().into_iter().filter(|it| it[0].is_of_an_input()));
    let mut counts = [0; 7];
    for changes in &inputs {
        let any = |holds: fn(&Change) -> bool| changes.iter().any(|it| holds(it));
        let kinds = [
            any(|it| it.victims().any(|address| !it.is_unsure_of(address))),
            any(may_destroy_something),
            !any(Change::is_measured),
            any(|it| !it.is_measured()),
            any(|it| !it.updates.is_empty() || !it.creates.is_empty()),
            any(|it| !it.switched_off.is_empty()),
            true,
        ];
        kinds.iter().position(|it| *it).into_iter().for_each(|kind| counts[kind] += 1);
    }
    let words = [
        "can destroy",
        "unsure",
        "not measured",
        "measured only in part",
        "only update or create",
        "reach only what is switched off",
        "change nothing here",
    ];
    let parts = counts
        .iter()
        .zip(words)
        .filter(|it| *it.0 > 0)
        .map(|(count, words)| format!("{count} {words}"));
    let mut text = format!(
        "{} of {}, planned with {}.",
        plural(impact.changes.len(), "change"),
        plural(impact.objects.len(), "object"),
        impact.engine.as_ref().map(ToString::to_string).unwrap_or_default()
    );
    if !inputs.is_empty() {
        text +=
            &format!(" {}: {}.", plural(inputs.len(), "input"), Vec::from_iter(parts).join(", "));
    }
    if !impact.only.is_empty() {
        text += &format!(" Nothing else was asked about than --only {}.", impact.only.join(", "));
    }
    if !impact.always_destroyed.is_empty() {
        text += &format!(
            " Every plan replaces {}, which no change counts.",
            names(&impact.always_destroyed)
        );
    }
    if let Some(simulated) = &impact.simulated {
        text += &format!(" {}", simulation_sentence("", &[simulated]));
    }
    text
}

pub fn impact_text(impact: &Impact, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    let chains = Layout { width: layout.width.map(|it| it - 4), ..layout };
    for (is_of_an_input, heading) in
        [(true, "Inputs that destroy"), (false, "Objects whose replacement destroys others")]
    {
        let changes = impact
            .changes
            .iter()
            .filter(|it| it.is_of_an_input() == is_of_an_input && may_destroy_something(it));
        for (position, change) in changes.enumerate() {
            if position == 0 {
                printer.line("", "", &[(Style::bold, heading)]);
            }
            let count = format!("{:>4}", change.victims().count());
            let how = if is_of_an_input { described(change) } else { String::new() };
            printer.line(
                "",
                "      ",
                &[(|it| it.red().bold(), &count), (Style::bold, &change.title()), (identity, &how)],
            );
            effects(change)
                .iter()
                .for_each(|it| printer.line("      ", "        ", &[(identity, it)]));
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
    let is_dormant = |changes: &&Vec<&Change>| {
        let does_nothing = |change: &&Change| {
            change.endangered().is_empty() && change.updates.is_empty() && change.creates.is_empty()
        };
        changes.iter().all(does_nothing)
            && changes.iter().any(|change| !change.switched_off.is_empty())
    };
    let subjects = impact.by_subject();
    let dormant = Vec::from_iter(
        subjects.iter().filter(is_dormant).map(|changes| changes[0].subject.as_str()),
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
    impact
        .warnings
        .iter()
        .for_each(|it| printer.line("", "  ", &[(Style::yellow, &format!("warning: {it}"))]));
    printer.line("", "", &[(identity, &overview(impact))]);
    printer.out
}

pub fn widening_text(comparison: &ImpactDiff, file: &str, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    let mut line = |word: &str, text: String| {
        printer.line("", "  ", &[(|it| it.red().bold(), word), (identity, &text)])
    };
    for it in &comparison.widened {
        let change = format!("{} {}", it.change.title(), described(it.change));
        for (word, verb, all) in [
            ("WIDER", "also destroys", &it.destroys),
            ("UNSURE", "may also destroy", &it.may_destroy),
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
        .filter(|it| may_destroy_something(it))
        .chain(of_inputs().filter(|it| !it.is_measured()));
    let rows = String::from_iter(shown.map(line));
    let table = if rows.is_empty() {
        rows
    } else {
        format!("{}{rows}\n", header(["Input", "Change", "Effect"]))
    };
    format!("{table}{}", escape(&overview(impact)))
}

fn page_data(impact: &Impact) -> Json {
    let change = |it: &Change| {
        let resources = |chain: &tfprobe_results::Chain| {
            let hops = chain.hops().into_iter().filter(|hop| hop.action.is_some());
            Vec::from_iter(hops.map(|hop| json!({ "address": hop.address, "action": hop.action })))
        };
        let why = it.linked_explanations().into_iter().map(|why| {
            let chains = Vec::from_iter(why.chains.iter().map(resources));
            json!({ "address": why.address, "action": why.action, "forced_by": why.forced_by, "chains": chains })
        });
        json!({
            "id": it.id, "title": it.title(), "how": described(it), "input": it.is_of_an_input(),
            "count": it.victims().filter(|address| !it.is_unsure_of(address)).count(),
        "doubts": it.endangered().into_iter().filter(|address| it.is_unsure_of(address)).count(), "fates": effects(it), "reason": (!it.is_measured()).then(|| reason(it)),
            "avoidable": it.avoidable, "unsure": it.unsure, "updates": it.updates, "creates": it.creates,
            "why": Vec::from_iter(why), "chains": chain_tree(&it.why, Layout::default()).trim_end(),
        })
    };
    let changes = Vec::from_iter(impact.changes.iter().map(change));
    json!({ "overview": overview(impact), "warnings": impact.warnings, "objects": impact.objects, "changes": changes })
}

/// `file_name` is that of the JSON file.
pub fn write_impact(impact: &mut Impact, folder: &Path, file_name: &str) -> Result<()> {
    files::create_dir(folder)?;
    let markdown = format!("# What each input destroys\n\n{}\n", impact_table(impact));
    let data = page_data(impact);
    let changes = std::mem::take(&mut impact.changes);
    let stored =
        changes.iter().map(|change| Change { why: change.linked_explanations(), ..change.clone() });
    let json = Staged::new(&folder.join(file_name), |out| write_json_lines(out, impact, stored));
    impact.changes = changes;
    let staged = [
        json?,
        Staged::new(&folder.join("impact.md"), |out| out.write_all(markdown.as_bytes()))?,
        Staged::new(&folder.join("impact.html"), |out| {
            html::page(out, "tfprobe impact", include_str!("page.html"), SCRIPT, |out| {
                html::data(out, "impact", &data)
            })
        })?,
    ];
    commit_together(folder, staged)?;
    output::add_to_step_summary(|| markdown)
}
