//! Changes hundreds of arguments in one plan. A few types repeat the same blocks until they have tens of
//! thousands, each plan of them is slow, and nearly all of them update in place.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::Value;
use tfprobe_provider_stub::simulated::Outcome;

use super::arguments::{ArgumentId, Form};
use super::candidates::Turn;
use super::configuration::{SECOND, Settings};
use super::negotiation::{Applied, Negotiation};
use super::trial::{NO_CHANGE, reason};
use crate::error::Result;
use crate::results::forces::Measurement;

/// A provider's time grows faster than the configuration, and has a large fixed part.
const BATCH_SIZE: usize = 1_500;
/// How often a batch that fails or replaces is halved.
const MAX_SPLITS: usize = 3;

/// `least` is the type's least configuration. The arguments are in the order of the tree.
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

    let mut batches = Batches { negotiation, least, measured: BTreeMap::new() };
    let has_value = |id: &ArgumentId| {
        !matches!(writer.arguments[*id].form, Form::Attribute { is_write_only: true, .. })
            && writer.has_value(*id, Turn::First)
    };
    let (usable, rest): (Vec<_>, Vec<_>) = ids.iter().copied().partition(has_value);
    batches.give_up(&rest, "no value was found that the provider accepts");
    let size = std::env::var("BATCH").map_or(BATCH_SIZE, |it| it.parse().unwrap());
    usable.chunks(size).try_for_each(|batch| batches.measure(batch, MAX_SPLITS))?;
    Ok(batches.measured)
}

struct Batches<'a> {
    negotiation: &'a Negotiation<'a>,
    least: &'a Applied,
    measured: BTreeMap<ArgumentId, Measurement>,
}

impl Batches<'_> {
    fn give_up(&mut self, ids: &[ArgumentId], why: &str) {
        self.measured.extend(ids.iter().map(|id| (*id, Measurement::unmeasured(why))));
    }

    fn measure(&mut self, ids: &[ArgumentId], splits_left: usize) -> Result<()> {
        match self.round_trip(ids)? {
            Ok(states) => {
                for id in ids {
                    let changes =
                        |pair: &[Value]| self.negotiation.shows_change(*id, &pair[0], &pair[1]);
                    let measurement = match states.windows(2).any(changes) {
                        true => Measurement::updated_in_a_batch(),
                        false => Measurement::unmeasured(NO_CHANGE),
                    };
                    self.measured.insert(*id, measurement);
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

    /// Sets them all, changes them all, and takes them out. Returns each state of the object, unless
    /// one of the plans does not keep it.
    fn round_trip(&self, ids: &[ArgumentId]) -> Result<Result<Vec<Value>, String>> {
        let (writer, mut first) = (&self.negotiation.writer, self.least.settings.clone());
        ids.iter().for_each(|id| writer.switch_on(&mut first, *id));
        let changing = ids.iter().filter(|id| {
            writer.arguments[**id].block().is_none() && writer.has_value(**id, Turn::Second)
        });
        let mut second: Settings = first.clone();
        second.extend(changing.map(|id| (*id, SECOND)));

        let mut object = self.least.object.clone();
        let mut states = vec![object.state.clone()];
        for settings in [&first, &second, &self.least.settings] {
            object = match self.negotiation.change(&object, settings)? {
                Err(complaints) => return Ok(Err(reason(&complaints))),
                Ok(it) if it.outcome == Outcome::Replaced || it.asked_api => {
                    return Ok(Err(
                        "its batch was not simply updated; name it to measure it alone".into(),
                    ));
                }
                Ok(it) => it.object,
            };
            states.push(object.state.clone());
        }
        Ok(Ok(states))
    }
}
