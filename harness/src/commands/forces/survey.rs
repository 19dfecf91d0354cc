//! Goes through a provider's types, with one of its processes for each job.

use std::collections::BTreeMap;
use std::time::Instant;

use tfprobe_model::ProviderSource;
use tfprobe_session::{Lab, StandaloneProvider, in_parallel};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::progress::{self, plural};
use tfprobe_system::toolchain::ProviderPackage;

use super::pool::Pool;
use super::resource_type::{Request, measure_type};
use super::stored::Forces;

/// The size of a schema with several thousand arguments.
const HUGE_SCHEMA_BYTES: usize = 200_000;

/// The next piece of work for one thread.
enum Job<'a, T> {
    /// Huge types go one after another, since each takes much memory.
    Huge(&'a [T]),
    One(&'a T),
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

/// Measures the targets, or every type if there are none. A target that the provider lacks is an
/// error only if `is_strict`.
pub fn survey(
    lab: &Lab,
    (source, package): (&ProviderSource, &ProviderPackage),
    (targets, is_strict): (&[Target], bool),
    keeps_configurations: bool,
    jobs: usize,
) -> Result<Forces> {
    let pool = Pool::new(lab, (source, package));
    let (build, sizes) = pool.with_any(|provider| {
        let sizes = provider.simulator.resource_types().map(|(name, size)| (name.to_owned(), size));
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
    if targets.is_empty() {
        paths.extend(sizes.keys().map(|name| (name.as_str(), vec![""])));
    }
    let message = format!("asking {source} about {}", plural(paths.len(), "type"));
    let bar = progress::count(&message, paths.len());
    let is_named = !targets.is_empty();
    let measure = |provider: &StandaloneProvider, (type_name, paths): &(&str, Vec<&str>)| {
        let (_span, started) = (tracing::info_span!("type", type_name).entered(), Instant::now());
        let request = Request { type_name, paths, is_named, is_strict, keeps_configurations };
        let measured = measure_type(lab, &provider.simulator, request)?;
        tracing::info!(took = ?started.elapsed(), arguments = measured.len(), "the type was measured");
        bar.inc(1);
        Ok(((*type_name).to_owned(), measured))
    };

    // The largest come first, so that no job is left with one at the end.
    let mut types = Vec::from_iter(paths);
    types.sort_by_key(|(name, _)| std::cmp::Reverse(sizes[*name]));
    let (huge, rest) =
        types.split_at(types.partition_point(|(name, _)| sizes[*name] > HUGE_SCHEMA_BYTES));
    pool.leave_room_for_huge_types(!huge.is_empty());
    let queue = Vec::from_iter([Job::Huge(huge)].into_iter().chain(rest.iter().map(Job::One)));
    let measured = in_parallel(&queue, jobs, |job| match job {
        Job::One(request) => Ok(vec![pool.with_any(|provider| measure(provider, request))?]),
        Job::Huge(all) => {
            let each =
                all.iter().map(|request| pool.with_large(|provider| measure(provider, request)));
            let measured = each.collect();
            pool.leave_room_for_huge_types(false);
            measured
        }
    })?;
    Ok(Forces::new(source.to_string(), build, measured.into_iter().flatten().collect()))
}
