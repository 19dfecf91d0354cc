//! Changes many arguments in one plan, and reads from the paths that force its replacement which of
//! them do. A provider's time for a plan grows with the type's schema, so a large type is slow to try
//! one argument at a time.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Value;
use tfprobe_system::error::Result;

use super::arguments::{ArgumentId, Form};
use super::candidates::ValueSlot;
use super::configuration::{SECOND, Setting, Settings};
use super::negotiation::{Applied, Negotiation};
use super::stored::{ArgumentEffect, Measurement};
use super::trial::{ASKED_API, NO_CHANGE, reason};

/// The size of a batch. A provider's time has a large fixed part, and then grows faster than the
/// configuration.
const BATCH_SIZE: usize = 3_400;
/// How often a batch that fails is halved.
const MAX_SPLITS: usize = 3;
/// How often, in one type, a batch is planned again with other values for those that a plan refused.
const MAX_RETRIES: usize = 12;

const LEFT_OPEN: &str = "its batch leaves it open; name it to measure it alone";

/// Measures many arguments in each plan. An argument that is left unmeasured here may still be
/// measured alone.
pub fn measure_in_batches(
    negotiation: &Negotiation,
    least: &Applied,
    ids: &[ArgumentId],
) -> Result<BTreeMap<ArgumentId, Measurement>> {
    let writer = &negotiation.writer;
    let is_attribute = |id: &ArgumentId| writer.arguments[*id].block().is_none();
    let owners = BTreeSet::from_iter(ids.iter().map(|id| writer.owner(*id)).filter(is_attribute));
    let mut settings = least.settings.clone();
    owners.iter().for_each(|id| writer.switch_on(&mut settings, *id));
    negotiation.find_values(&settings)?;
    owners
        .iter()
        .filter_map(|id| writer.candidates(*id))
        .for_each(|mut candidates| candidates.begin_second());
    settings.extend(owners.iter().map(|id| (*id, SECOND)));
    negotiation.find_values(&settings)?;

    let mut batches = Batches { negotiation, least, measured: BTreeMap::new(), retries: 0 };
    let has_value = |id: &ArgumentId| {
        !matches!(writer.arguments[*id].form, Form::Attribute { is_write_only: true, .. })
            && writer.has_value(*id, ValueSlot::First)
    };
    let (usable, rest): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_value);
    batches.give_up(&rest, "no value was found that the provider accepts");
    // Arguments that are alike share one owner, which need not be among those that were asked about.
    let distinct = BTreeSet::from_iter(usable.iter().map(|id| writer.owner(*id)));
    batches.measure(&Vec::from_iter(distinct.iter().copied()), Values::Known, MAX_SPLITS)?;
    if usable.iter().any(|id| !distinct.contains(id)) {
        // The distinct ones are set again, since the framework is slow wherever something is left out.
        for batch in usable.chunks(BATCH_SIZE) {
            batches.measure(batch, Values::Unknown, MAX_SPLITS)?;
        }
    }
    Ok(batches.measured)
}

/// The kind of values that the attributes of a batch are set to.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    /// One value, and then another.
    Known,
    /// A value that is known only after apply. That takes one plan, in which the plugin framework
    /// skips a search of the whole schema that it makes for every known value. It only confirms for a
    /// repeat what known values have shown for the argument that it repeats.
    Unknown,
}

struct Batches<'a> {
    negotiation: &'a Negotiation<'a>,
    least: &'a Applied,
    measured: BTreeMap<ArgumentId, Measurement>,
    retries: usize,
}

/// The reason why a batch was not planned.
enum Failure {
    /// Some values were refused, and others have taken their place.
    Values,
    Other(String),
}

/// One plan of a batch.
struct Transition {
    states: [Value; 2],
    /// The arguments that the provider names as forcing a replacement.
    named: BTreeSet<ArgumentId>,
    /// The blocks around the named arguments.
    holding: BTreeSet<ArgumentId>,
    /// Whether the plan adds or removes the batch, as opposed to changing its values.
    is_of_presence: bool,
}

impl Batches<'_> {
    fn give_up(&mut self, ids: &[ArgumentId], why: &str) {
        for id in ids {
            self.measured.entry(*id).or_insert_with(|| Measurement::unmeasured(why));
        }
    }

    fn measure(&mut self, ids: &[ArgumentId], values: Values, splits_left: usize) -> Result<()> {
        match self.round_trip(ids, values)? {
            Ok(all) => ids.iter().for_each(|id| self.record(*id, &all, values)),
            Err(Failure::Values) => {
                self.retries += 1;
                self.measure(ids, values, splits_left)?;
            }
            Err(Failure::Other(why))
                if splits_left == 0
                    || ids.len() == 1
                    || self.negotiation.crashes() > MAX_SPLITS =>
            {
                self.give_up(ids, &why)
            }
            Err(Failure::Other(_)) => {
                let (left, right) = ids.split_at(ids.len() / 2);
                self.measure(left, values, splits_left - 1)?;
                self.measure(right, values, splits_left - 1)?;
            }
        }
        Ok(())
    }

    fn record(&mut self, id: ArgumentId, transitions: &[Transition], values: Values) {
        let (found, original) = (self.conclude(id, transitions), self.negotiation.writer.owner(id));
        let is_confirmed = values == Values::Known
            || found.effect == ArgumentEffect::Unmeasured
            || self.measured.get(&original).is_some_and(|known| known.effect == found.effect);
        let found = if is_confirmed { found } else { Measurement::unmeasured(LEFT_OPEN) };
        self.measured.entry(id).or_insert(found);
    }

    /// Returns the configurations that a batch goes through, and for each whether it adds or
    /// removes the batch.
    fn route(&self, ids: &[ArgumentId], values: Values) -> Vec<(Settings, bool)> {
        let (writer, least) = (&self.negotiation.writer, &self.least.settings);
        let mut first = least.clone();
        ids.iter().for_each(|id| writer.switch_on(&mut first, *id));
        if values == Values::Unknown {
            let holding = BTreeSet::from_iter(
                ids.iter().flat_map(|id| writer.arguments.lineage(*id).skip(1)),
            );
            let is_new_leaf = |id| !holding.contains(&id) && !least.contains_key(&id);
            first
                .iter_mut()
                .filter(|(id, _)| is_new_leaf(**id))
                .for_each(|(_, setting)| *setting = Setting::Unknown);
            return vec![(first, true)];
        }
        let is_attribute = |id: &ArgumentId| writer.arguments[*id].block().is_none();
        ids.iter()
            .filter_map(|id| writer.candidates(*id))
            .for_each(|mut candidates| candidates.begin_second());
        let changing =
            ids.iter().filter(|id| is_attribute(id) && writer.has_value(**id, ValueSlot::Second));
        let mut second = first.clone();
        second.extend(changing.map(|id| (*id, SECOND)));
        let mut route =
            vec![(first.clone(), true), (second, false), (first, false), (least.clone(), true)];
        // In an enormous type, each plan takes seconds.
        route.truncate(if writer.shares_values { 2 } else { route.len() });
        route
    }

    fn round_trip(
        &self,
        ids: &[ArgumentId],
        values: Values,
    ) -> Result<Result<Vec<Transition>, Failure>> {
        let (negotiation, arguments) = (self.negotiation, &self.negotiation.writer.arguments);
        let (mut object, mut all) = (self.least.object.clone(), Vec::new());
        for (settings, is_of_presence) in self.route(ids, values) {
            let planned = match negotiation.change(&object, &settings)? {
                Err(all)
                    if self.retries < MAX_RETRIES && negotiation.reject_values(&all, &settings) =>
                {
                    return Ok(Err(Failure::Values));
                }
                Err(all) => return Ok(Err(Failure::Other(reason(&all)))),
                Ok(planned) if planned.asked_api => {
                    return Ok(Err(Failure::Other(ASKED_API.to_owned())));
                }
                Ok(planned) => planned,
            };
            let named = planned.forced_by.iter().map(|path| arguments.at(path));
            let named = BTreeSet::from_iter(named.filter(|id| arguments[*id].parent.is_some()));
            let holding = named.iter().flat_map(|id| arguments.lineage(*id).skip(1)).collect();
            let states = [object.state, planned.object.state.clone()];
            all.push(Transition { states, named, holding, is_of_presence });
            object = planned.object;
        }
        Ok(Ok(all))
    }

    fn conclude(&self, id: ArgumentId, transitions: &[Transition]) -> Measurement {
        let arguments = &self.negotiation.writer.arguments;
        let is_block = arguments[id].block().is_some();
        // In a block that was there before, the cloud had chosen a value, which is not known.
        let had_a_value = arguments[id].presence.is_computed()
            && arguments[id].parent.is_some_and(|parent| self.least.settings.contains_key(&parent));
        // `None` stands for a replacement that this argument may or may not have had a part in.
        let mut effects = BTreeSet::new();
        for transition in transitions {
            let is_in_a_named_block =
                arguments.lineage(id).skip(1).any(|block| transition.named.contains(&block));
            let is_evidence = match transition.is_of_presence {
                true => is_block || !had_a_value && !is_in_a_named_block,
                false => !is_block,
            };
            if is_evidence
                && self.negotiation.shows_change(id, &transition.states[0], &transition.states[1])
            {
                let effect = if is_in_a_named_block || transition.holding.contains(&id) {
                    None
                } else if transition.named.contains(&id) {
                    Some(ArgumentEffect::Replace)
                } else {
                    Some(ArgumentEffect::Update)
                };
                effects.insert(effect);
            }
        }
        match Vec::from_iter(effects)[..] {
            [] => Measurement::unmeasured(NO_CHANGE),
            [Some(effect)] => Measurement::batched(effect),
            _ => Measurement::unmeasured(LEFT_OPEN),
        }
    }
}
