//! Writes what the apply does beyond the plan: each hazard, and what is absent for how long.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::convert::identity;

use console::Style;
use tfprobe_analysis::{Absence, ApplyStep, Hazard, Work};
use tfprobe_model::Address;
use tfprobe_results::Explained;
use tfprobe_system::progress::plural;

use super::Layout;
use super::labels::{label, without_keys};
use super::printer::{Paint, Printer};

/// The short view has room for so many hazards that differ in more than their keys.
const MAX_HAZARDS: usize = 6;
/// The short view names so many of the steps that an object waits for.
const MAX_STEPS: usize = 2;

/// What a hazard is called, which tells whether only the service could confirm it.
pub fn hazard_word(hazard: &Hazard) -> &'static str {
    if hazard.uncertain { "POSSIBLE HAZARD" } else { "HAZARD" }
}

/// The argument on which a hazard rests, as in `role = "app"  main.tf:9`.
fn evidence(hazard: &Hazard) -> Option<String> {
    let hop = hazard.chain.backwards().next()?;
    let value = hop.values.as_ref().map(|[_, new]| format!(" = {new}")).unwrap_or_default();
    let place = hop.place.as_ref().map(|place| format!("  {place}")).unwrap_or_default();
    Some(format!("{}{value}{place}", hop.attribute.as_ref()?))
}

/// Returns whether some were left out.
pub(super) fn write_hazards(printer: &mut Printer, changes: &[Explained], layout: Layout) -> bool {
    let mut groups = BTreeMap::<_, Vec<&Hazard>>::new();
    for (position, hazard) in changes.iter().flat_map(|change| &change.hazards).enumerate() {
        let alone = layout.is_full.then_some(position);
        let block = hazard.address.without_keys();
        groups
            .entry((hazard.uncertain, hazard.kind, alone, block, without_keys(&hazard.text)))
            .or_default()
            .push(hazard);
    }
    let room = if layout.is_full { usize::MAX } else { MAX_HAZARDS };
    for group in groups.values().take(room) {
        let addresses = Vec::from_iter(group.iter().map(|hazard| hazard.address.to_string()));
        let hazard = group[0];
        let paint: Paint = if hazard.uncertain {
            |style| style.yellow().bold()
        } else {
            |style| style.red().bold()
        };
        let title = format!("{} {}", hazard_word(hazard), hazard.kind);
        let name = label(addresses.iter().map(String::as_str));
        let evidence = evidence(hazard).unwrap_or_default();
        printer.line("", "    ", &[(paint, &title), (Style::bold, &name), (Style::dim, &evidence)]);
        printer.line("  ", "  ", &[(identity, &hazard.text)]);
        printer.line("  ", "    ", &[(Style::green, &format!("remedy: {}", hazard.remedy))]);
        printer.blank_line();
    }
    let rest = Vec::from_iter(
        groups.values().skip(room).flatten().map(|hazard| hazard.address.to_string()),
    );
    if !rest.is_empty() {
        let names = super::listed(&rest, 160);
        printer.line(
            "… ",
            "  ",
            &[(identity, &format!("and {}: {names}", plural(rest.len(), "more hazard")))],
        );
        printer.blank_line();
    }
    !rest.is_empty() || groups.values().any(|group| group.len() > 1)
}

/// Such as `a.b has been replaced and c.d created`, with at most `room` objects.
fn awaited(absence: &Absence, room: usize) -> String {
    let mut verbs = HashMap::<&Address, &str>::new();
    let mut objects = Vec::new();
    for ApplyStep { address, action } in &absence.until {
        let verb = match action {
            Work::Create => "created",
            Work::Update => "updated",
            Work::Read => "read",
            Work::Delete => "deleted",
        };
        match verbs.insert(address, verb) {
            Some(_) => drop(verbs.insert(address, "replaced")),
            None => objects.push(address),
        }
    }
    let left_out = absence
        .until
        .iter()
        .filter(|step| !objects.iter().take(room).any(|shown| **shown == step.address));
    let more = left_out.count() + absence.more;
    let phrase = |(position, address): (usize, &&Address)| {
        format!("{address} {}{}", if position == 0 { "has been " } else { "" }, verbs[address])
    };
    let phrases = Vec::from_iter(objects.iter().take(room).enumerate().map(phrase)).join(" and ");
    if more == 0 { phrases } else { format!("{phrases}, after {}", plural(more, "more step")) }
}

/// The short view has one line, for the object that waits for the most. Returns whether there are others.
pub(super) fn write_absences(printer: &mut Printer, changes: &[Explained], layout: Layout) -> bool {
    let absent =
        changes.iter().filter_map(|change| Some((&change.address, change.absent.as_ref()?)));
    let mut absent = Vec::from_iter(absent);
    absent.sort_by_key(|(_, absence)| Reverse(absence.until.len() + absence.more));
    let (shown, room) = if layout.is_full { (absent.len(), usize::MAX) } else { (1, MAX_STEPS) };
    let others = absent.len().saturating_sub(shown);
    for (address, absence) in absent.iter().take(shown) {
        let sentence = format!("{address} is absent until {}.", awaited(absence, room));
        let more = match others {
            0 => String::new(),
            1 => "1 more object waits so.".to_owned(),
            _ => format!("{others} more objects wait so."),
        };
        printer.line("", "  ", &[(identity, &sentence), (Style::dim, &more)]);
    }
    if !absent.is_empty() {
        printer.blank_line();
    }
    others > 0
}
