//! Goes through a provider's types, with one of its processes for each job.

use std::collections::BTreeMap;
use std::time::Instant;

use tfprobe_model::ProviderSource;
use tfprobe_provider_stub::simulated::Simulator;

use super::arguments::{ArgumentId, Arguments, RESOURCE};
use super::batch::measure_in_batches;
use super::complaints::text_of;
use super::configuration::Writer;
use super::negotiation::Negotiation;
use super::pool::Pool;
use super::trial::{Trials, reason};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::process::Deadline;
use crate::progress::{self, plural};
use crate::results::forces::{ArgumentEffect, Forces, Measurement};
use crate::run::{DEFAULT_TIMEOUT, LoneProvider, Runner, in_parallel};
use crate::toolchain::ProviderPackage;

/// With more arguments than this, a type is measured only in batches.
const ENORMOUS: usize = 1_000;
/// With more than this, the nested ones go into batches first, unless the type was asked for by name.
const LARGE: usize = 80;
/// No more than this are measured in one type, unless it was asked for by name.
const MAX_ARGUMENTS: usize = 20_000;
/// The size of a schema with several thousand arguments.
const HUGE_SCHEMA_BYTES: usize = 200_000;
/// After so many crashes, a type's other blocks are given up. Its own arguments get as many again.
const MAX_CRASHES: usize = 12;
const MAX_CRASHES_IN_A_BLOCK: usize = 4;

const TOO_FRAGILE: &str =
    "the provider failed too often on other arguments of this type; name it to measure it alone";
const TOO_MANY: &str =
    "its type has too many arguments for a run of the whole provider; name the type to measure all";

/// What one thread does next.
enum Job<'a, T> {
    /// These go one after another, since each takes much memory.
    Huge(&'a [T]),
    One(&'a T),
}

/// What is asked about one type.
#[derive(Clone, Copy)]
struct Request<'a> {
    type_name: &'a str,
    /// Those of its arguments. An empty one stands for all.
    paths: &'a [&'a str],
    is_named: bool,
    /// Whether an argument that it lacks is an error.
    is_strict: bool,
    keeps_configurations: bool,
}

/// A resource type, or with a path after it one of its arguments and all that is nested in that.
#[derive(Clone)]
pub struct Target {
    type_name: String,
    path: String,
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        let (type_name, path) = text.split_once('.').unwrap_or((text, ""));
        Self { type_name: type_name.to_owned(), path: path.to_owned() }
    }
}

/// No targets stand for every type. One that the provider lacks is an error only if `is_strict`.
pub fn survey(
    runner: &Runner,
    (source, package): (&ProviderSource, &ProviderPackage),
    (targets, is_strict): (&[Target], bool),
    keeps_configurations: bool,
    jobs: usize,
) -> Result<Forces> {
    let pool = Pool::new(runner, (source, package));
    let (build, sizes) = pool.with_any(|provider| {
        let sizes = provider.simulator.resource_types().map(|it| (it.0.to_owned(), it.1));
        Ok((provider.build.clone(), BTreeMap::from_iter(sizes)))
    })?;
    let mut paths = BTreeMap::<&str, Vec<&str>>::new();
    for Target { type_name, path } in targets {
        if sizes.contains_key(type_name) {
            paths.entry(type_name).or_default().push(path);
        } else if is_strict {
            let error = Error::new(format!("{source} has no resource type {type_name}"));
            return Err(error.suggest(type_name, sizes.keys()));
        }
    }
    paths.extend(sizes.keys().filter(|_| targets.is_empty()).map(|it| (it.as_str(), vec![""])));
    let message = format!("asking {source} about {}", plural(paths.len(), "type"));
    let bar = progress::count(&message, paths.len());
    let is_named = !targets.is_empty();
    let measure = |provider: &LoneProvider, (type_name, paths): &(&str, Vec<&str>)| {
        let (_span, started) = (tracing::info_span!("type", type_name).entered(), Instant::now());
        let request = Request { type_name, paths, is_named, is_strict, keeps_configurations };
        let measured = measure_type(runner, &provider.simulator, request)?;
        tracing::info!(took = ?started.elapsed(), arguments = measured.len(), "the type was measured");
        bar.inc(1);
        Ok(((*type_name).to_owned(), measured))
    };

    // The largest come first, so that no job is left with one at the end.
    let mut types = Vec::from_iter(paths);
    types.sort_by_key(|it| std::cmp::Reverse(sizes[it.0]));
    let (huge, rest) = types.split_at(types.partition_point(|it| sizes[it.0] > HUGE_SCHEMA_BYTES));
    pool.leave_room_for_huge_types(!huge.is_empty());
    let queue = Vec::from_iter([Job::Huge(huge)].into_iter().chain(rest.iter().map(Job::One)));
    let measured = in_parallel(&queue, jobs, |job| match job {
        Job::One(it) => Ok(vec![pool.with_any(|provider| measure(provider, it))?]),
        Job::Huge(all) => {
            let each = all.iter().map(|it| pool.with_large(|provider| measure(provider, it)));
            let measured = each.collect();
            pool.leave_room_for_huge_types(false);
            measured
        }
    })?;
    Ok(Forces::new(source.to_string(), build, measured.into_iter().flatten().collect()))
}

fn measure_type(
    runner: &Runner,
    simulator: &Simulator,
    request: Request,
) -> Result<BTreeMap<String, Measurement>> {
    let Request { type_name, paths, is_strict, .. } = request;
    let runtime = runner.runtime.handle();
    let started =
        Deadline::after(DEFAULT_TIMEOUT).block_on(runtime, simulator.examine(type_name))?;
    let examiner = started.map_err(Error::new)?.map_err(|complaints| {
        let said = Vec::from_iter(complaints.iter().take(1).map(text_of)).concat();
        Error::new(format!("the provider does not start without a service or settings: {said}"))
    })?;
    let arguments = Arguments::of(examiner.schema());
    let mut tops = Vec::new();
    for path in paths {
        match arguments.find(RESOURCE, path.split('.').filter(|_| !path.is_empty())) {
            None if is_strict => {
                let error = Error::new(format!("{type_name} has no argument {path}"));
                return Err(error.suggest(path, arguments.all.iter().map(|it| &it.path)));
            }
            found => tops.extend(found),
        }
    }
    let is_asked = |id: &ArgumentId| {
        arguments[*id].is_changeable() && arguments.lineage(*id).any(|it| tops.contains(&it))
    };
    let ids = Vec::from_iter((0..arguments.all.len()).filter(is_asked));
    let writer = Writer::new(arguments, ids.len() > ENORMOUS);
    let negotiation = Negotiation::new(writer, &examiner, runtime);
    let mut measured = BTreeMap::new();
    let obstacle = match measure_all(&negotiation, &ids, request, &mut measured) {
        Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
        ended => ended.err().map(|it| it.to_string()).unwrap_or_default(),
    };
    let entry = |id: ArgumentId| {
        let measurement =
            measured.remove(&id).unwrap_or_else(|| Measurement::unmeasured(&obstacle));
        (negotiation.writer.arguments[id].path.clone(), measurement)
    };
    Ok(ids.into_iter().map(entry).collect())
}

/// `measured` keeps what was found before an error.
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
            ids.iter().copied().filter(|it| is_enormous || arguments[*it].parent != Some(RESOURCE));
        match trials.least_with(RESOURCE)? {
            Ok(least) => {
                measured.extend(measure_in_batches(negotiation, &least, &Vec::from_iter(batched))?)
            }
            Err(complaints) if is_enormous => bail!("{}", reason(&complaints)),
            Err(_) => {}
        }
    }
    let replacing = measured.iter().filter(|it| it.1.effect == ArgumentEffect::Replace);
    trials.forcing.extend(replacing.map(|it| *it.0));
    let is_open = |id: &&ArgumentId| {
        !is_enormous && measured.get(id).is_none_or(|it| it.effect == ArgumentEffect::Unmeasured)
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
        let found = found
            .unwrap_or_else(|it| vec![Measurement::unmeasured(&it.to_string()); siblings.len()]);
        measured.extend(siblings.into_iter().zip(found));
    }
    Ok(())
}
