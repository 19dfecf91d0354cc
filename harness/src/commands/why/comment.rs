//! What `why --markdown` prints: a comment for a pull request.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tfprobe_model::ActionSummary;
use tfprobe_results::Explanation;
use tfprobe_system::progress::plural;

use super::gate::{GateVerdict, gate_sentence, offenders};
use super::text::{Answer, summary};
use crate::report::chains::{Entries, Entry, Layout, draw, hazard_word, listed};
use crate::report::markup::{COMMENT_BYTES, COMMENT_WIDTH, escape, fenced, fitting, header, row};

/// Room for the names in one cell of the table.
const NAMES_BYTES: usize = 240;
/// The most headings in one cell of the table.
const MAX_HEADINGS: usize = 3;
/// Room for the lines that frame the chains and say that something was cut.
const FRAME_BYTES: usize = 200;

/// A row for each action and certainty of its victims.
fn rows(entries: &Entries, entry: &Entry) -> Vec<String> {
    let doubt = |is_uncertain| if is_uncertain { " (uncertain)" } else { "" };
    let headings = entry.headings.iter().take(MAX_HEADINGS);
    let headings = headings.map(|it| escape(&it.text) + doubt(it.is_uncertain));
    let more = entry.headings.len().saturating_sub(MAX_HEADINGS);
    let more = (more > 0).then(|| format!("and {more} more"));
    let cause = Vec::from_iter(headings.chain(more)).join("<br>");
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (victim, is_uncertain) in &entry.victims {
        let change = &entries.changes[*victim];
        let kind = (Reverse(change.action), *is_uncertain);
        kinds.entry(kind).or_default().push(change.address.to_string());
    }
    let line =
        |((action, is_uncertain), names): (&(Reverse<ActionSummary>, bool), &Vec<String>)| {
            let list = listed(names, NAMES_BYTES);
            let list = escape(&list) + doubt(*is_uncertain);
            row([cause.clone(), action.0.to_string(), names.len().to_string(), list])
        };
    kinds.iter().map(line).collect()
}

fn gate(verdict: &GateVerdict, room: usize) -> String {
    let all = offenders(verdict, false);
    let names = all.iter().flat_map(|(action, names)| {
        let item = move |(at, name): (usize, &String)| match at {
            0 => format!("\n- {action}: {}", escape(name)),
            _ => format!(", {}", escape(name)),
        };
        names.iter().enumerate().map(item)
    });
    let (list, left_out) = fitting(names, room);
    let more = if left_out > 0 { format!("\n- and {left_out} more") } else { String::new() };
    format!("**{}**\n{list}{more}", escape(&gate_sentence(verdict))).trim_end().to_owned() + "\n\n"
}

fn section(
    answer: &Answer,
    explanation: &Explanation,
    title: &str,
    layout: Layout,
    room: usize,
) -> String {
    let layout =
        Layout { colour: false, width: Some(COMMENT_WIDTH), fetched: &answer.fetched, ..layout };
    let entries = Entries::of(&explanation.changes, layout);
    let summary = summary(explanation, &entries);
    let mut out = format!("### {title}{}\n\n", escape(summary.trim_end_matches('.')));
    out.extend(answer.gate.iter().map(|verdict| gate(verdict, room / 8)));
    let notes = explanation.notes.iter().map(|note| format!("> **{}**\n\n", escape(note)));
    let (notes, left_out) = fitting(notes, room / 4);
    out += &notes;
    if left_out > 0 {
        out += &format!("> **and {}**\n\n", plural(left_out, "more note"));
    }
    if explanation.changes.is_empty() {
        return out;
    }
    let hazards = explanation.changes.iter().flat_map(|change| &change.hazards).map(|hazard| {
        format!(
            "- **{} {}**: {}\n",
            hazard_word(hazard),
            escape(&hazard.title()),
            escape(&hazard.text)
        )
    });
    let (hazards, left_out) = fitting(hazards, room / 6);
    if !hazards.is_empty() {
        let more = if left_out > 0 {
            format!("- and {}\n", plural(left_out, "more hazard"))
        } else {
            String::new()
        };
        out += &format!("{hazards}{more}\n");
    }
    let (table, left_out) = fitting(entries.all.iter().flat_map(|it| rows(&entries, it)), room / 3);
    if !table.is_empty() {
        out += &format!("{}{table}\n", header(["Root cause", "Action", "Count", "Objects"]));
    }
    if left_out > 0 {
        out += &format!("and {}.\n\n", plural(left_out, "more row"));
    }
    let tree = draw(&entries, layout).text;
    let room = room.saturating_sub(out.len() + FRAME_BYTES);
    let (mut tree, left_out) = fitting(tree.lines().map(|line| format!("{line}\n")), room);
    if left_out > 0 {
        tree += "(cut to fit a comment; `tfprobe why` prints it all)";
    }
    out + &format!(
        "<details open><summary>Chains</summary>\n\n{}\n</details>\n\n",
        fenced(tree.trim_end())
    )
}

/// The plans that need a look come first, and share the room of one comment.
pub fn explanation_markdown(answers: &[Answer], layout: Layout) -> String {
    let is_quiet = |answer: &Answer| {
        answer.explanation.as_ref().is_ok_and(|it| it.changes.is_empty() && it.notes.is_empty())
            && answer.gate.iter().all(GateVerdict::passes)
            && answers.len() > 1
    };
    let (quiet, loud): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| is_quiet(answer));
    let names = quiet.iter().map(|answer| format!("- {}\n", escape(&answer.name)));
    let (names, left_out) = fitting(names, COMMENT_BYTES / 10);
    let more = if left_out > 0 { format!("- and {left_out} more\n") } else { String::new() };
    let ending = match quiet.len() {
        0 => String::new(),
        all => format!(
            "### Nothing is replaced or deleted in {}\n\n{names}{more}",
            plural(all, "plan")
        ),
    };

    let room = COMMENT_BYTES - ending.len();
    let mut used = 0;
    let sections = loud.iter().enumerate().map(|(position, answer)| {
        let title =
            if answers.len() > 1 { format!("{}: ", escape(&answer.name)) } else { String::new() };
        let share = room.saturating_sub(used) / (loud.len() - position);
        let text = match &answer.explanation {
            Ok(explanation) => section(answer, explanation, &title, layout, share),
            Err(error) => {
                let gate = String::from_iter(answer.gate.iter().map(|it| gate(it, share / 2)));
                let error = error.to_string();
                let first_line = error.lines().next().unwrap_or_default();
                format!("### {title}no answer\n\n{}\n\n{gate}", escape(first_line))
            }
        };
        used += text.len();
        text
    });
    let (sections, left_out) = fitting(sections, room + 2_000);
    let more = match left_out {
        0 => String::new(),
        more => format!("### No room for {} to look at\n\n", plural(more, "more plan")),
    };
    format!("{sections}{more}{ending}").trim_end().to_owned() + "\n"
}
