//! Turns a provider's error into the changes that it may be asking of a configuration. A wrong
//! reading only leaves an argument unmeasured.

use tfprobe_simulator::ProviderError;
use tfprobe_simulator::clues::{Clue, clues_in, paths_in};

use super::arguments::{ArgumentId, RESOURCE};
use super::candidates::as_text;
use super::configuration::{Setting, Settings, Writer};

/// A common word such as `name` may be an argument of hundreds of blocks.
const MAX_NAMESAKES: usize = 4;
/// A value of this length does not occur in an error by chance.
const TELLING_LENGTH: usize = 5;

#[derive(Debug, PartialEq)]
pub enum Demand {
    /// One of these arguments has to go. Those that the error is about come first.
    Fewer(Vec<ArgumentId>),
    /// One of these arguments has to be set, or all of them.
    More { among: Vec<ArgumentId>, needs_all: bool },
    /// This attribute needs another value.
    OtherValue(ArgumentId),
}

/// Returns the changes that an error may be asking for, the likeliest first.
pub fn demands(error: &ProviderError, writer: &Writer, settings: &Settings) -> Vec<Demand> {
    let reading = Reading::of(error, writer, settings);
    let conflicts = reading.clues.contains(&Clue::Conflict);
    let lacks = reading.clues.contains(&Clue::Missing);
    let rivals = reading.rivals();

    let is_conflict = conflicts && (rivals.len() > 1 || !lacks);
    let is_lack = (lacks || conflicts && rivals.is_empty()) && !reading.unset.is_empty();
    // A validator of one attribute that is about other attributes says nothing against its value,
    // unless it quotes a value.
    let is_about_others = is_lack || is_conflict && rivals.len() > 1;

    let mut all = Vec::new();
    if !is_about_others || reading.quotes_a_value() {
        all.extend(reading.blamed().map(Demand::OtherValue));
    }
    if is_conflict {
        all.push(Demand::Fewer(rivals.clone()));
    }
    if is_lack {
        let needs_all = reading.clues.contains(&Clue::AllOf);
        all.push(Demand::More { among: reading.unset.clone(), needs_all });
    }
    all.push(Demand::Fewer(rivals));
    if !conflicts && !lacks {
        // An error such as "shard_count must be at least 1" may be about one that is not set.
        all.push(Demand::More { among: reading.unset, needs_all: false });
    }
    all
}

/// An error, with the arguments that it may be about.
struct Reading<'a> {
    writer: &'a Writer,
    settings: &'a Settings,
    text: String,
    clues: Vec<Clue>,
    /// The argument that the error's path points at.
    at: ArgumentId,
    /// The arguments that are set at or below `at`.
    nested: Vec<ArgumentId>,
    /// The arguments that the error points at or names, and that are set.
    set: Vec<ArgumentId>,
    /// The arguments that the error points at or names, and that are not set.
    unset: Vec<ArgumentId>,
}

impl<'a> Reading<'a> {
    fn of(error: &ProviderError, writer: &'a Writer, settings: &'a Settings) -> Self {
        let arguments = &writer.arguments;
        let text = error.text();
        let at = arguments.at(&error.path);
        let is_within = |id: &ArgumentId| arguments.lineage(*id).any(|outer| outer == at);
        let nested = Vec::from_iter(settings.range(at..).map(|(id, _)| *id).take_while(is_within));

        let mut named = if at == RESOURCE { Vec::new() } else { vec![at] };
        for path in paths_in(&text) {
            let find = |from| arguments.find(from, path.split('.'));
            let found = match arguments.lineage(at).find_map(find) {
                Some(near) => vec![near],
                // The error's path ends at a set, so a name may be that of anything in the set.
                None => nested.iter().copied().filter_map(find).take(MAX_NAMESAKES).collect(),
            };
            for id in found {
                if !named.contains(&id) {
                    named.push(id);
                }
            }
        }
        let (set, unset) = named.into_iter().partition(|id| settings.contains_key(id));
        Self { writer, settings, clues: clues_in(&text, ""), text, at, nested, set, unset }
    }

    /// Returns the named arguments that are set, without the blocks that hold another of them.
    fn rivals(&self) -> Vec<ArgumentId> {
        let arguments = &self.writer.arguments;
        let holds_another = |id| self.set.iter().any(|other| arguments[*other].parent == Some(id));
        self.set.iter().copied().filter(|id| !holds_another(*id)).collect()
    }

    /// Returns the attribute whose value is likeliest to be at fault.
    fn blamed(&self) -> Option<ArgumentId> {
        let is_attribute = |id| self.writer.arguments[id].block().is_none();
        if is_attribute(self.at) && self.settings.contains_key(&self.at) {
            return Some(self.at);
        }
        let set = || self.set.iter().copied();
        let nested = || self.nested.iter().copied();
        // The given value comes first, since a namesake's may be quoted too, among the valid ones.
        set()
            .chain(nested())
            .find(|id| self.was_given(*id))
            .or_else(|| set().find(|id| self.quotes(*id, 1)))
            .or_else(|| nested().find(|id| self.quotes(*id, TELLING_LENGTH)))
            .or_else(|| set().find(|id| is_attribute(*id)))
    }

    fn quotes_a_value(&self) -> bool {
        self.nested.iter().chain(&self.set).any(|id| self.quotes(*id, TELLING_LENGTH))
    }

    /// Whether the error names this attribute, and says that it was given the attribute's value.
    fn was_given(&self, id: ArgumentId) -> bool {
        self.text.contains(&self.writer.arguments[id].name)
            && self.value_of(id).is_some_and(|value| self.clues.contains(&Clue::Given(value)))
    }

    /// Whether the attribute's value has at least this length, and occurs in the error.
    fn quotes(&self, id: ArgumentId, least_length: usize) -> bool {
        let Some(value) = self.value_of(id) else { return false };
        value.len() >= least_length && self.text.contains(&value)
    }

    /// Returns the text of the candidate that an attribute is set to.
    fn value_of(&self, id: ArgumentId) -> Option<String> {
        let Setting::Slot(slot) = self.settings[&id] else { return None };
        self.writer.candidates(id)?.current(slot).map(as_text)
    }
}
