//! What stands in for the service: everything that the simulated providers of one case remember.

mod made_up;
mod objects;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use tfprobe_model::{Address, AttributePath, Value};
use tfprobe_plugin::lock;

use self::made_up::{PathsByObject, object_key};
use self::objects::Remotes;
pub use self::objects::SavedCloud;
use crate::history::History;
use crate::inventions::Ledger;
use crate::mocks::{self, Mock};
use crate::shape::Shape;
use crate::upstream::Upstream;

/// What the simulation is working on, which decides whose fault an error is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    /// Every error of a provider is an observation.
    #[default]
    Scenario,
    /// The user's code as it has been applied, which is taken to work.
    OldSide,
    /// The user's code with the change.
    NewSide,
}

/// The simulated cloud, which all simulated providers of one case share, whatever their versions.
#[derive(Default)]
pub struct Cloud {
    pub(super) mocks: Vec<Mock>,
    pub(super) upstream: Option<Upstream>,
    ledger: Mutex<Ledger>,
    remotes: Mutex<Remotes>,
    /// How many objects have been created from each configuration.
    created: Mutex<BTreeMap<String, u64>>,
    invented_paths: PathsByObject,
    /// The paths that a mock has filled, or that hold one of `assumed`.
    supplied_paths: PathsByObject,
    /// The accounts, tenants and regions that no provider block names.
    assumed: Mutex<BTreeSet<String>>,
    /// The seeds of the lookups that have found no object. They go on giving their invented result.
    invented_lookups: Mutex<BTreeSet<String>>,
    notes: Mutex<BTreeSet<String>>,
    /// How the source uses the objects of each type, by whether that is a data source and by its name.
    shapes: Mutex<BTreeMap<(bool, String), Shape>>,
    phase: Mutex<Phase>,
    /// The kinds of error that the old side has had.
    pub(super) excused: Mutex<BTreeSet<String>>,
    pub(super) history: Mutex<Option<History>>,
    /// Tells which object the engine is working on.
    announcer: Mutex<Option<Announcer>>,
    /// A digest of the files that could be the program of an `external` data source.
    program_digest: Mutex<String>,
}

type Announcer = Box<dyn Fn() -> Option<Address> + Send>;

impl Cloud {
    /// Creates a cloud with nothing in it.
    pub fn new(mocks: Vec<Mock>) -> Arc<Self> {
        Self::below(None, mocks)
    }

    /// Creates a cloud in which the objects of the upstream roots can be found.
    pub fn below(upstream: Option<Upstream>, mocks: Vec<Mock>) -> Arc<Self> {
        let roots = upstream.iter().flat_map(|upstream| &upstream.roots);
        let objects = roots.flat_map(|root| root.before.objects.iter().chain(&root.after.objects));
        let invented = objects.map(|object| {
            (object_key(false, &object.type_name, &object.state), object.invented.clone())
        });
        let invented_paths = Mutex::new(invented.collect());
        Arc::new(Self { mocks, upstream, invented_paths, ..Self::default() })
    }

    /// Asks for the invented values of a type to suit this use too.
    pub fn add_shape(&self, is_data_source: bool, type_name: &str, shape: Shape) {
        let mut shapes = lock(&self.shapes);
        let known = shapes.entry((is_data_source, type_name.to_owned())).or_default();
        *known = std::mem::take(known).and(shape);
    }

    pub(super) fn shape_of(&self, is_data_source: bool, type_name: &str) -> Shape {
        lock(&self.shapes).get(&(is_data_source, type_name.to_owned())).cloned().unwrap_or_default()
    }

    pub fn enter(&self, phase: Phase) {
        *lock(&self.phase) = phase;
    }

    pub fn phase(&self) -> Phase {
        *lock(&self.phase)
    }

    /// Whether some mock is for one address only. A provider is never told addresses, so the engine
    /// then has to work on one object at a time, and [`Self::ask_for_addresses`] has to say on which.
    pub fn has_overrides(&self) -> bool {
        self.mocks.iter().any(|mock| mock.target.is_some())
    }

    pub fn ask_for_addresses(&self, announcer: impl Fn() -> Option<Address> + Send + 'static) {
        *lock(&self.announcer) = Some(Box::new(announcer));
    }

    /// Sets the digest of the programs that are not run. An edited program may give another result,
    /// so its invented result changes with this digest.
    pub fn set_program_digest(&self, digest: String) {
        *lock(&self.program_digest) = digest;
    }

    pub(super) fn program_digest(&self) -> String {
        lock(&self.program_digest).clone()
    }

    /// Returns sentences on what was left out or assumed since this was last called.
    pub fn take_notes(&self) -> Vec<String> {
        Vec::from_iter(std::mem::take(&mut *lock(&self.notes)))
    }

    pub fn is_mocked(&self, is_data_source: bool, type_name: &str, path: &AttributePath) -> bool {
        mocks::default_at(&self.defaults(is_data_source, type_name), &path.0).is_some()
    }

    pub(super) fn defaults(&self, is_data_source: bool, type_name: &str) -> Value {
        let is_overridden =
            self.mocks.iter().any(|mock| mock.target.is_some() && mock.type_name == type_name);
        let address = lock(&self.announcer)
            .as_ref()
            .filter(|_| is_overridden)
            .and_then(|announcer| announcer());
        mocks::defaults(&self.mocks, is_data_source, type_name, address.as_ref())
    }

    pub(super) fn note(&self, sentence: String) {
        lock(&self.notes).insert(sentence);
    }
}
