//! Decides for one resource type which arguments are measured alone, and which in batches.

use std::collections::BTreeMap;

use tfprobe_session::{DEFAULT_TIMEOUT, Lab};
use tfprobe_simulator::{ProviderError, Simulator};
use tfprobe_system::error::{Error, ErrorKind, Result, bail};
use tfprobe_system::process::Deadline;

use super::arguments::{ArgumentId, Arguments, RESOURCE};
use super::batch::measure_in_batches;
use super::configuration::Writer;
use super::negotiation::Negotiation;
use super::stored::{ArgumentEffect, Measurement};
use super::trial::{Trials, reason};

/// With more arguments than this, a type is measured only in batches.
const ENORMOUS: usize = 1_000;
/// With more arguments than this, the nested ones go into batches first, unless the type was asked
/// for by name.
const LARGE: usize = 80;
/// No more arguments than this are measured in one type, unless it was asked for by name.
const MAX_ARGUMENTS: usize = 20_000;
/// After this many crashes, a type's other blocks are given up. Its own arguments get as many
/// again.
const MAX_CRASHES: usize = 12;
const MAX_CRASHES_IN_A_BLOCK: usize = 4;

const TOO_FRAGILE: &str =
    "the provider failed too often on other arguments of this type; name it to measure it alone";
const TOO_MANY: &str =
    "its type has too many arguments for a run of the whole provider; name the type to measure all";

/// The question that is asked about one type.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub type_name: &'a str,
    /// The paths of the arguments to measure. An empty path stands for all.
    pub paths: &'a [&'a str],
    pub is_named: bool,
    /// Whether a path that the type lacks is an error.
    pub is_strict: bool,
    pub keeps_configurations: bool,
}

pub fn measure_type(
    lab: &Lab,
    simulator: &Simulator,
    request: Request,
) -> Result<BTreeMap<String, Measurement>> {
    let Request { type_name, paths, is_strict, .. } = request;
    let runtime = lab.runtime.handle();
    let started =
        Deadline::after(DEFAULT_TIMEOUT).block_on(runtime, simulator.examine(type_name))?;
    let examiner = started.map_err(Error::new)?.map_err(|errors| {
        let said = Vec::from_iter(errors.iter().take(1).map(ProviderError::text)).concat();
        Error::new(format!("the provider does not start without a service or settings: {said}"))
    })?;
    let arguments = Arguments::of(examiner.schema());
    let mut tops = Vec::new();
    for path in paths {
        let found = if path.is_empty() {
            Some(RESOURCE)
        } else {
            arguments.find(RESOURCE, path.split('.'))
        };
        match found {
            None if is_strict => {
                let error = Error::new(format!("{type_name} has no argument {path}"));
                return Err(
                    error.suggest(path, arguments.all.iter().map(|argument| &argument.path))
                );
            }
            found => tops.extend(found),
        }
    }
    let is_asked = |id: &ArgumentId| {
        arguments[*id].is_changeable() && arguments.lineage(*id).any(|outer| tops.contains(&outer))
    };
    let ids = Vec::from_iter((0..arguments.all.len()).filter(is_asked));
    let writer = Writer::new(arguments, ids.len() > ENORMOUS);
    let negotiation = Negotiation::new(writer, &examiner, runtime);
    let mut measured = BTreeMap::new();
    let obstacle = match measure_all(&negotiation, &ids, request, &mut measured) {
        Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
        ended => ended.err().map(|error| error.to_string()).unwrap_or_default(),
    };
    let entry = |id: ArgumentId| {
        let measurement =
            measured.remove(&id).unwrap_or_else(|| Measurement::unmeasured(&obstacle));
        (negotiation.writer.arguments[id].path.clone(), measurement)
    };
    Ok(ids.into_iter().map(entry).collect())
}

/// Measures the arguments. `measured` keeps what was found before an error.
fn measure_all(
    negotiation: &Negotiation,
    ids: &[ArgumentId],
    request: Request,
    measured: &mut BTreeMap<ArgumentId, Measurement>,
) -> Result<()> {
    let (arguments, is_enormous) = (&negotiation.writer.arguments, ids.len() > ENORMOUS);
    let (ids, too_many) =
        arguments.shallowest(ids, if request.is_named { ids.len() } else { MAX_ARGUMENTS });
    measured.extend(too_many.into_iter().map(|id| (id, Measurement::unmeasured(TOO_MANY))));
    let mut trials = Trials::new(negotiation, request.keeps_configurations);
    let has_batches = is_enormous || ids.len() > LARGE && !request.is_named;
    if has_batches {
        let batched =
            ids.iter().copied().filter(|id| is_enormous || arguments[*id].parent != Some(RESOURCE));
        match trials.least_with(RESOURCE)? {
            Ok(least) => {
                measured.extend(measure_in_batches(negotiation, &least, &Vec::from_iter(batched))?)
            }
            Err(errors) if is_enormous => bail!("{}", reason(&errors)),
            Err(_) => {}
        }
    }
    let replacing = measured.iter().filter(|(_, found)| found.effect == ArgumentEffect::Replace);
    trials.forcing.extend(replacing.map(|(id, _)| *id));
    let is_open = |id: &&ArgumentId| {
        !is_enormous
            && measured.get(id).is_none_or(|found| found.effect == ArgumentEffect::Unmeasured)
    };
    let mut by_block = BTreeMap::<_, Vec<_>>::new();
    ids.iter()
        .filter(is_open)
        .for_each(|id| by_block.entry(arguments[*id].parent).or_default().push(*id));
    let has_object = trials.least_with(RESOURCE)?.is_ok();
    // A block comes after what is in it, whose other values its second instance needs.
    for (block, siblings) in by_block.into_iter().rev() {
        // What a batch left open gets the two values that it would have had there.
        trials.is_thorough = !has_batches || block == Some(RESOURCE);
        let is_top = block == Some(RESOURCE) && has_object;
        let found = match is_top || negotiation.crashes() < MAX_CRASHES {
            true => {
                let allowed = if is_top { MAX_CRASHES } else { MAX_CRASHES_IN_A_BLOCK };
                negotiation.allowing_crashes(allowed, || trials.measure(&siblings))?
            }
            false => Err(Error::new(TOO_FRAGILE)),
        };
        let found = found.unwrap_or_else(|error| {
            vec![Measurement::unmeasured(&error.to_string()); siblings.len()]
        });
        measured.extend(siblings.into_iter().zip(found));
    }
    Ok(())
}
