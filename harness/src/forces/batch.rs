//! Changes many arguments in one plan, and reads from the paths that force its replacement which of
//! them do. A provider's time for a plan grows with the type's schema, so a large type is slow to try
//! one argument at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use tfprobe_model::Value;

use super::arguments::{ArgumentId, Form};
use super::candidates::Turn;
use super::configuration::{SECOND, Settings};
use super::negotiation::{Applied, Negotiation};
use super::trial::{ASKED_API, NO_CHANGE, reason};
use crate::error::Result;
use crate::results::forces::{ArgumentEffect, Measurement};

/// A provider's time has a large fixed part, and then grows faster than the configuration.
const BATCH_SIZE: usize = 8_000;
/// The repeats of a type's blocks are left out if a plan of its distinct arguments takes so many times
/// as long as an empty one. They would take hours.
const MAX_SLOWDOWN: u32 = 3;
/// How often a batch that fails is halved.
const MAX_SPLITS: usize = 3;

const TOO_SLOW: &str = "it repeats another argument, in a type that is too slow to plan in full; name it to measure it alone";

/// An argument that is left unmeasured here may still be measured alone.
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
    owners.iter().filter_map(|id| writer.candidates(*id)).for_each(|mut it| it.begin_second());
    settings.extend(owners.iter().map(|id| (*id, SECOND)));
    negotiation.find_values(&settings)?;

    let mut batches = Batches { negotiation, least, measured: BTreeMap::new(), plans: 0 };
    let has_value = |id: &ArgumentId| {
        !matches!(writer.arguments[*id].form, Form::Attribute { is_write_only: true, .. })
            && writer.has_value(*id, Turn::First)
    };
    let (usable, rest): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_value);
    batches.give_up(&rest, "no value was found that the provider accepts");
    let (distinct, repeats): (Vec<_>, Vec<_>) =
        usable.into_iter().partition(|id| writer.owner(*id) == *id);
    let started = Instant::now();
    batches.measure(&distinct, MAX_SPLITS)?;
    if !repeats.is_empty() {
        let (each_plan, started) = (started.elapsed() / batches.plans.max(1), Instant::now());
        negotiation.change(&least.object, &least.settings).map(drop)?;
        match each_plan > started.elapsed() * MAX_SLOWDOWN {
            true => batches.give_up(&repeats, TOO_SLOW),
            false => {
                repeats.chunks(BATCH_SIZE).try_for_each(|it| batches.measure(it, MAX_SPLITS))?
            }
        }
    }
    Ok(batches.measured)
}

struct Batches<'a> {
    negotiation: &'a Negotiation<'a>,
    least: &'a Applied,
    measured: BTreeMap<ArgumentId, Measurement>,
    plans: u32,
}

/// One plan of a batch.
struct Transition {
    states: [Value; 2],
    /// The arguments that the provider names as forcing a replacement.
    named: BTreeSet<ArgumentId>,
    /// The blocks around those.
    holding: BTreeSet<ArgumentId>,
    /// Whether it adds or removes the batch, and does not change its values.
    is_of_presence: bool,
}

impl Batches<'_> {
    fn give_up(&mut self, ids: &[ArgumentId], why: &str) {
        self.measured.extend(ids.iter().map(|id| (*id, Measurement::unmeasured(why))));
    }

    fn measure(&mut self, ids: &[ArgumentId], splits_left: usize) -> Result<()> {
        match self.round_trip(ids)? {
            Ok(all) => {
                for id in ids {
                    self.measured.insert(*id, self.conclude(*id, &all));
                }
            }
            Err(why) if splits_left == 0 || ids.len() == 1 => self.give_up(ids, &why),
            Err(_) => {
                let (left, right) = ids.split_at(ids.len() / 2);
                [left, right].iter().try_for_each(|half| self.measure(half, splits_left - 1))?;
            }
        }
        Ok(())
    }

    /// Sets them all, changes them all, changes them back, and takes them out.
    fn round_trip(&mut self, ids: &[ArgumentId]) -> Result<Result<Vec<Transition>, String>> {
        let (writer, mut first) = (&self.negotiation.writer, self.least.settings.clone());
        ids.iter().for_each(|id| writer.switch_on(&mut first, *id));
        let changing = ids.iter().filter(|id| {
            writer.arguments[**id].block().is_none() && writer.has_value(**id, Turn::Second)
        });
        let mut second: Settings = first.clone();
        second.extend(changing.map(|id| (*id, SECOND)));
        let mut route =
            vec![(&first, true), (&second, false), (&first, false), (&self.least.settings, true)];
        // In an enormous type, each plan takes seconds.
        route.truncate(if writer.shares_values { 2 } else { route.len() });

        let (mut object, mut all) = (self.least.object.clone(), Vec::new());
        for (settings, is_of_presence) in route {
            self.plans += 1;
            let planned = match self.negotiation.change(&object, settings)? {
                Err(complaints) => return Ok(Err(reason(&complaints))),
                Ok(planned) if planned.asked_api => return Ok(Err(ASKED_API.to_owned())),
                Ok(planned) => planned,
            };
            let named =
                BTreeSet::from_iter(planned.forced_by.iter().map(|it| writer.arguments.at(it)));
            let named = BTreeSet::from_iter(
                named.into_iter().filter(|it| writer.arguments[*it].parent.is_some()),
            );
            let holding =
                named.iter().flat_map(|it| writer.arguments.lineage(*it).skip(1)).collect();
            let states = [object.state, planned.object.state.clone()];
            all.push(Transition { states, named, holding, is_of_presence });
            object = planned.object;
        }
        Ok(Ok(all))
    }

    fn conclude(&self, id: ArgumentId, transitions: &[Transition]) -> Measurement {
        let arguments = &self.negotiation.writer.arguments;
        let is_block = arguments[id].block().is_some();
        // `None` stands for a replacement that this argument may or may not have had a part in.
        let mut effects = BTreeSet::new();
        for it in transitions {
            let is_in_a_named_block =
                arguments.lineage(id).skip(1).any(|block| it.named.contains(&block));
            let is_evidence = match it.is_of_presence {
                true => is_block || !arguments[id].presence.is_computed() && !is_in_a_named_block,
                false => !is_block,
            };
            if is_evidence && self.negotiation.shows_change(id, &it.states[0], &it.states[1]) {
                effects.insert(match () {
                    () if is_in_a_named_block || it.holding.contains(&id) => None,
                    () if it.named.contains(&id) => Some(ArgumentEffect::Replace),
                    () => Some(ArgumentEffect::Update),
                });
            }
        }
        match Vec::from_iter(effects)[..] {
            [] => Measurement::unmeasured(NO_CHANGE),
            [Some(effect)] => Measurement::batched(effect),
            _ => Measurement::unmeasured("its batch leaves it open; name it to measure it alone"),
        }
    }
}
