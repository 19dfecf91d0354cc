//! The words and the counts that the terminal, the Markdown and the page share, so that they agree.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfprobe_model::{ActionSummary, Address, Word, words};
use tfprobe_system::progress::plural;

use super::stored::{Change, How, Impact};
use crate::report::chains::listed;
use crate::report::finding::simulation_sentence;

const MAX_VALUE_LENGTH: usize = 36;
const ROOM_FOR_NAMES: usize = 240;

words! {
    /// What all the changes of one subject come to, from the worst to the best.
    Standing {
        Destroys = "can destroy",
        Unsure = "unsure",
        NotMeasured = "not measured",
        PartlyMeasured = "measured only in part",
        Updates = "only update or create",
        SwitchedOff = "reach only what is switched off",
        Inert = "change nothing here",
    }
}

impl Standing {
    pub fn of(changes: &[&Change]) -> Self {
        let any = |holds: fn(&Change) -> bool| changes.iter().copied().any(holds);
        if any(|change| change.sure_count() > 0) {
            Self::Destroys
        } else if any(may_destroy_something) {
            Self::Unsure
        } else if !any(Change::is_measured) {
            Self::NotMeasured
        } else if any(|change| !change.is_measured()) {
            Self::PartlyMeasured
        } else if any(|change| !change.updates.is_empty() || !change.creates.is_empty()) {
            Self::Updates
        } else if any(|change| !change.switched_off.is_empty()) {
            Self::SwitchedOff
        } else {
            Self::Inert
        }
    }
}

/// Returns each input with its standing. An input is counted once, by the worst of its changes.
pub fn standings(impact: &Impact) -> BTreeMap<&str, Standing> {
    let inputs = impact.by_subject().into_iter().filter(|changes| changes[0].is_of_an_input());
    inputs.map(|changes| (changes[0].subject.as_str(), Standing::of(&changes))).collect()
}

/// Returns each standing that some input has, with words such as `2 can destroy`.
pub fn counted(standings: &BTreeMap<&str, Standing>) -> Vec<(Standing, String)> {
    let with_count = |standing: &Standing| {
        let count = standings.values().filter(|own| *own == standing).count();
        (count > 0).then(|| (*standing, format!("{count} {standing}")))
    };
    Standing::ALL.iter().filter_map(with_count).collect()
}

fn value(json: &Json) -> String {
    console::truncate_str(&json.to_string(), MAX_VALUE_LENGTH, "…").into_owned()
}

/// Such as `raised: 2 → 3`.
pub fn described(change: &Change) -> String {
    match &change.values {
        Some([Json::Array(old), Json::Array(new)]) if change.how == How::Shrunk => {
            let gone = old.iter().enumerate().find(|(index, item)| new.get(*index) != Some(item));
            format!("shrunk by {}", gone.map(|(_, item)| value(item)).unwrap_or_default())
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

pub fn names<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> String {
    listed(addresses, ROOM_FOR_NAMES)
}

/// Each line says what becomes of some objects.
pub fn effects(change: &Change) -> Vec<String> {
    let is_deleted = |address: &Address| {
        change.why.iter().any(|why| why.address == *address && why.action == ActionSummary::Delete)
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
            .map(|remedy| format!(", only because a value is unknown (remedy: {remedy})"))
            .or(doubt.map(|doubt| format!(" ({})", doubt.reason)));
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

pub fn may_destroy_something(change: &Change) -> bool {
    !change.endangered().is_empty() || change.hazards().next().is_some()
}

pub fn reason(change: &Change) -> String {
    format!("{}: {}", change.outcome, change.reason.as_deref().unwrap_or_default())
}

/// How many inputs have each kind of result, and what the run rests on.
pub fn overview(impact: &Impact) -> String {
    let mut text = format!(
        "{} of {}, planned with {}.",
        plural(impact.changes.len(), "change"),
        plural(impact.objects.len(), "object"),
        impact.engine.as_ref().map(ToString::to_string).unwrap_or_default()
    );
    let inputs = standings(impact);
    if !inputs.is_empty() {
        let parts = Vec::from_iter(counted(&inputs).into_iter().map(|(_, words)| words));
        text += &format!(" {}: {}.", plural(inputs.len(), "input"), parts.join(", "));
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
