//! The one way to spread work over threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tfprobe_system::error::{Context, Result};

/// A worker parses configurations, and the parser recurses as deeply as they nest.
const STACK_BYTES: usize = 16 << 20;

/// Does `work` for each item, `parallel` at a time, and returns the results in the items' order.
/// After an error no further item is begun.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    parallel: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let worker = || {
        let mut done = Vec::new();
        while !has_failed.load(Ordering::Relaxed) {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else { break };
            let result = work(item);
            has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
            done.push((position, result));
        }
        done
    };
    std::thread::scope(|scope| {
        let spawn =
            |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let workers: std::io::Result<Vec<_>> = (0..parallel.min(items.len())).map(spawn).collect();
        has_failed.fetch_or(workers.is_err(), Ordering::Relaxed);
        let workers = workers.context("cannot start a worker; lower --jobs")?.into_iter();
        let mut done: Vec<_> = workers
            .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect();
        done.sort_by_key(|(position, _)| *position);
        done.into_iter().map(|(_, result)| result).collect()
    })
}
