//! The provider's processes, and the memory that each may take. Two of them and tfprobe fit in 1 GiB.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tfprobe_model::ProviderSource;
use tfprobe_session::{Lab, StandaloneProvider};
use tfprobe_system::error::Result;
use tfprobe_system::sync::lock;
use tfprobe_system::toolchain::ProviderPackage;

const USUAL_HEAP_MIB: u32 = 240;
/// The heap for a type with a huge schema, which the provider builds and copies many times.
const LARGE_HEAP_MIB: u32 = 320;
/// The heap of the other processes while a huge type is measured.
const SMALL_HEAP_MIB: u32 = 2 * USUAL_HEAP_MIB - LARGE_HEAP_MIB;
/// How long a process is used. A provider keeps what it has built for each type, and then spends
/// its time collecting garbage.
const LIFETIME: Duration = Duration::from_secs(40);

pub struct Pool<'a> {
    lab: &'a Lab,
    provider: (&'a ProviderSource, &'a ProviderPackage),
    /// The processes that are not in use, with the time at which each was started.
    idle: Mutex<Vec<(StandaloneProvider, Instant)>>,
    has_huge_types_left: AtomicBool,
}

impl<'a> Pool<'a> {
    pub fn new(lab: &'a Lab, provider: (&'a ProviderSource, &'a ProviderPackage)) -> Self {
        Self { lab, provider, idle: Mutex::default(), has_huge_types_left: false.into() }
    }

    /// Sets whether the processes that are started from now on get the small heap.
    pub fn leave_room_for_huge_types(&self, is_needed: bool) {
        self.has_huge_types_left.store(is_needed, Ordering::Relaxed);
        lock(&self.idle).retain(|_| !is_needed);
    }

    /// Lends a process that nothing else is using.
    pub fn with_any<T>(&self, work: impl FnOnce(&StandaloneProvider) -> Result<T>) -> Result<T> {
        let is_tight = self.has_huge_types_left.load(Ordering::Relaxed);
        let heap = if is_tight { SMALL_HEAP_MIB } else { USUAL_HEAP_MIB };
        let spare = lock(&self.idle).pop();
        let (provider, started) = match spare {
            Some(spare) => spare,
            None => (self.lab.standalone_provider(self.provider, heap)?, Instant::now()),
        };
        let done = work(&provider)?;
        if started.elapsed() < LIFETIME {
            lock(&self.idle).push((provider, started));
        }
        Ok(done)
    }

    /// Starts a process for one huge type.
    pub fn with_large<T>(&self, work: impl FnOnce(&StandaloneProvider) -> Result<T>) -> Result<T> {
        work(&self.lab.standalone_provider(self.provider, LARGE_HEAP_MIB)?)
    }
}
