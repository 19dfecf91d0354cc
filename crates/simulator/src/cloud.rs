//! What stands in for the service: everything that the simulated providers of one case remember.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use tfprobe_model::{Address, AttributePath, Type, Value};
use tfprobe_plugin::{Drift, DriftError, lock};

use crate::history::History;
use crate::inventions::{Invention, Ledger};
use crate::mocks::{self, Mock};
use crate::record::Record;
use crate::schemas::TypeSchema;
use crate::shape::Shape;
use crate::upstream::{LivingObject, Upstream};
use crate::values::{digest, fingerprint, is_set, key, leaves, text, with_part};
use crate::worlds::KeptObject;

/// A reason why the action that was planned for one object may not be the real one.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// The object's type.
    pub type_name: String,
    /// The object's `id`, or empty if it has none.
    pub id: String,
    /// The object's state before the change, which may hold secrets.
    pub prior: Value,
    /// The reason in words, such as `replaced unless the cloud already has tenancy = default`. The
    /// text shows no value that the schema calls sensitive, but a provider cannot know what else
    /// the configuration hides.
    pub reason: String,
    /// The part of the planned action that is in doubt.
    pub concern: Concern,
}

/// The part of a planned action that a [`Doubt`] is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Concern {
    /// Whether the object is replaced.
    Replacement,
    /// The object surely stays, and the only question is whether it is updated.
    Update,
    /// Whether the changed arguments replace the object. Unknown ones do so anyway, for as long as
    /// they are unknown in a real plan too.
    ChangedArguments,
    /// Whether the object is still only updated once an argument is known. The reason is that argument's name.
    UnknownArgument,
    /// Nothing is in doubt, since no edit reaches the object. But its provider has not planned it.
    SetAside,
}

/// What the simulation is working on, which decides whose fault an error is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    /// Every error of a provider is an observation.
    #[default]
    Scenario,
    /// The user's code as it has been applied, which is taken to work.
    OldSide,
    NewSide,
}

/// Gathers the doubts about the plans of one engine at a time.
#[derive(Default)]
pub struct Doubts {
    raised: Mutex<Vec<Doubt>>,
    kept: Mutex<Vec<KeptObject>>,
}

impl Doubts {
    /// Returns the doubts that were raised since this was last called.
    pub fn take(&self) -> Vec<Doubt> {
        let mut doubts = std::mem::take(&mut *lock(&self.raised));
        doubts.sort_by(|a, b| (&a.type_name, &a.id).cmp(&(&b.type_name, &b.id)));
        doubts
    }

    pub fn clear(&self) {
        self.take();
        self.take_kept();
    }

    /// Returns the objects that were planned to stay since this was last called.
    pub fn take_kept(&self) -> Vec<KeptObject> {
        std::mem::take(&mut *lock(&self.kept))
    }

    pub(super) fn keep(&self, object: KeptObject) {
        lock(&self.kept).push(object);
    }

    pub(super) fn add(&self, doubt: Doubt) {
        let mut doubts = lock(&self.raised);
        if !doubts.contains(&doubt) {
            doubts.push(doubt);
        }
    }
}

/// An object that was applied, and what has happened to it behind the engine's back.
#[derive(Clone)]
pub(super) struct Remote {
    type_name: String,
    ty: Type,
    /// The state that an engine last got.
    pub state: Value,
    /// The outcome of the last apply, which the engine may never have heard of.
    pub written: Written,
    pub changed: BTreeMap<String, Value>,
    pub is_deleted: bool,
    pub is_unreadable: bool,
}

/// An object as an apply left it.
#[derive(Clone, Default)]
pub(super) struct Written {
    pub state: Value,
    pub record: Record,
}

/// The applied objects, by the serial in each one's record.
type Remotes = BTreeMap<String, Remote>;

/// Every object at some moment, for [`Cloud::restore`].
pub struct SavedCloud {
    remotes: Remotes,
    created: BTreeMap<String, u64>,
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
    /// A digest of the files that a program which is not run could consist of.
    program_digest: Mutex<String>,
}

type Announcer = Box<dyn Fn() -> Option<Address> + Send>;

/// The key is whether the object is a data source, its type, and its id or else a digest of its state.
type PathsByObject = Mutex<BTreeMap<(bool, String, String), Vec<AttributePath>>>;

/// Cuts each path short at the first set, whose members have no place of their own.
fn outside_sets(
    object: &Value,
    paths: impl IntoIterator<Item = AttributePath>,
) -> Vec<AttributePath> {
    let paths = paths.into_iter().map(|mut path| {
        let set = (1..path.0.len()).find(|end| object.at(&path.0[..*end]).is_some_and(is_set));
        path.0.truncate(set.unwrap_or(path.0.len()));
        path
    });
    Vec::from_iter(BTreeSet::from_iter(paths))
}

/// Whether an object has each argument that a data source's query sets. Of a map, it may have more.
fn answers(object: &Value, query: &Value) -> bool {
    let arguments = query.entries().into_iter().flatten();
    let set = Vec::from_iter(arguments.filter(|(_, wanted)| !wanted.is_blank()));
    let has = |(name, wanted): &(&String, &Value)| {
        object.get(name).is_some_and(|own| match wanted.entries() {
            Some(_) => answers(own, wanted),
            None => own.has_same_content(wanted),
        })
    };
    set.iter().any(|(name, _)| !["region", "project"].contains(&name.as_str()))
        && set.iter().all(has)
}

fn object_key(is_data_source: bool, type_name: &str, state: &Value) -> (bool, String, String) {
    let id = text(state, "id").map_or_else(|| fingerprint(state), str::to_owned);
    (is_data_source, type_name.to_owned(), id)
}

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

    /// Returns the objects that have been applied and not deleted.
    pub fn living_objects(&self) -> Vec<LivingObject> {
        let object = |Remote { type_name, state, .. }: &Remote| LivingObject {
            type_name: type_name.clone(),
            state: state.clone(),
            invented: self.invented_paths(false, type_name, state),
        };
        lock(&self.remotes).values().filter(|remote| !remote.is_deleted).map(object).collect()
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

    /// Whether some mock is for one address. A provider is told none, so the engine then has to work on
    /// one object at a time, and [`Self::ask_for_addresses`] has to say on which.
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

    /// Changes the object that has this state behind the engine's back.
    pub fn drift(&self, type_name: &str, state: &Value, drift: &Drift) -> Result<(), DriftError> {
        let mut remotes = lock(&self.remotes);
        let with_id = remotes.values_mut().filter(|remote| {
            remote.type_name == type_name
                && !remote.is_deleted
                && text(&remote.state, "id") == text(state, "id")
        });
        let mut candidates = Vec::from_iter(with_id);
        // Objects in two regions may share an id, and some types have none.
        if candidates.len() > 1 {
            candidates.retain(|remote| remote.state.has_same_content(state));
        }
        let [remote] = &mut candidates[..] else { return Err(DriftError::NotSimulated) };
        match drift {
            Drift::ExpireToken => return Err(DriftError::NoToken),
            Drift::Delete => remote.is_deleted = true,
            Drift::Unreadable(is_unreadable) => remote.is_unreadable = *is_unreadable,
            Drift::Set(values) => {
                let typed = values.iter().map(|(name, given)| {
                    let value = match &remote.ty {
                        Type::Object(all) => all.get(name).and_then(|ty| completed(given, ty)),
                        _ => None,
                    };
                    let bad = || DriftError::BadValue(name.clone(), given.clone());
                    Ok((name.clone(), value.ok_or_else(bad)?))
                });
                let typed = typed.collect::<Result<Vec<_>, _>>()?;
                remote.changed.extend(typed);
            }
        }
        Ok(())
    }

    /// Returns every object as it is now.
    pub fn save(&self) -> SavedCloud {
        SavedCloud { remotes: lock(&self.remotes).clone(), created: lock(&self.created).clone() }
    }

    /// Puts every object back as it was.
    pub fn restore(&self, saved: &SavedCloud) {
        lock(&self.remotes).clone_from(&saved.remotes);
        lock(&self.created).clone_from(&saved.created);
    }

    /// Returns the invented values that occur in a text, such as an error or an instance key.
    pub fn inventions_in(&self, text: &str) -> Vec<Invention> {
        self.ledger().found_in(text).into_iter().map(|entry| entry.invention.clone()).collect()
    }

    /// Returns a value that was invented for this attribute of some object of the type.
    pub fn invention_at(
        &self,
        is_data_source: bool,
        type_name: &str,
        attribute: &str,
    ) -> Option<Invention> {
        self.ledger().example(is_data_source, type_name, attribute).cloned()
    }

    /// Returns the parts of this object that were invented for it: single values, collections whose
    /// length is invented, and sets that hold either.
    pub fn invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
    ) -> Vec<AttributePath> {
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).get(&key).cloned().unwrap_or_default()
    }

    pub(super) fn set_invented_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
        paths: impl IntoIterator<Item = AttributePath>,
    ) {
        let key = object_key(is_data_source, type_name, object);
        lock(&self.invented_paths).insert(key, outside_sets(object, paths));
    }

    /// Returns the parts of this object that the real one need not have: those that were invented,
    /// and those that come from a mock or from an assumed account.
    pub fn made_up_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        object: &Value,
    ) -> Vec<AttributePath> {
        let key = object_key(is_data_source, type_name, object);
        let of = |paths: &PathsByObject| lock(paths).get(&key).cloned().unwrap_or_default();
        [of(&self.invented_paths), of(&self.supplied_paths)].concat()
    }

    /// Notes the `mocked` paths of an object, and each that holds an assumed account although the
    /// configuration does not.
    pub(super) fn add_supplied_paths(
        &self,
        is_data_source: bool,
        type_name: &str,
        (config, object): (&Value, &Value),
        mut mocked: Vec<AttributePath>,
    ) {
        let (mut assumed, written) = (self.assumed(), config.to_string());
        assumed.retain(|text| !written.contains(text));
        let holds_one = |leaf: &Value| {
            leaf.as_str().is_some_and(|own| assumed.iter().any(|text| own.contains(text)))
        };
        mocked.extend(
            leaves(object).into_iter().filter(|(_, leaf)| holds_one(leaf)).map(|(path, _)| path),
        );
        let mut supplied = lock(&self.supplied_paths);
        let paths = supplied.entry(object_key(is_data_source, type_name, object)).or_default();
        *paths = outside_sets(object, paths.drain(..).chain(mocked));
    }

    /// Returns the accounts, tenants and regions that were invented or mocked.
    pub fn assumed(&self) -> Vec<String> {
        lock(&self.assumed).iter().cloned().collect()
    }

    pub(super) fn assume(&self, text: &str) {
        lock(&self.assumed).insert(text.to_owned());
    }

    pub fn is_mocked(&self, is_data_source: bool, type_name: &str, path: &AttributePath) -> bool {
        mocks::default_at(&self.defaults(is_data_source, type_name), &path.0).is_some()
    }

    /// Returns the one living object of this type that a data source's query asks for. A lookup that
    /// once found none never does, or a result would change although the configuration has not.
    pub(super) fn find(&self, type_name: &str, query: &Value, seed: &str) -> Option<Value> {
        let remotes = lock(&self.remotes);
        let living =
            remotes.values().filter(|remote| remote.type_name == type_name && !remote.is_deleted);
        let roots = self.upstream.iter().flat_map(|upstream| &upstream.roots);
        let theirs = roots
            .flat_map(|root| &root.side(self.phase()).objects)
            .filter(|object| object.type_name == type_name);
        let all = living.map(|remote| &remote.state).chain(theirs.map(|object| &object.state));
        let found = Vec::from_iter(all.filter(|state| answers(state, query)));
        let mut invented = lock(&self.invented_lookups);
        match found[..] {
            [one] if !invented.contains(seed) => Some(one.clone()),
            _ => {
                invented.insert(seed.to_owned());
                None
            }
        }
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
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

    /// Returns a seed that no earlier object had, and that does not depend on unrelated objects.
    pub(super) fn new_seed(&self, configuration: String) -> String {
        let mut created = lock(&self.created);
        let count = created.entry(configuration.clone()).or_default();
        *count += 1;
        let root = self.upstream.as_ref().map_or("", |upstream| &upstream.reader);
        digest(&[&configuration, &format!("{count}{root}")])
    }

    /// Returns the object as it really is, drift included.
    /// `record` is brought up to date if the engine has missed an apply.
    pub(super) fn read(
        &self,
        record: &mut Record,
        schema: &TypeSchema,
        stored: &Value,
    ) -> Option<Remote> {
        let mut remotes = lock(&self.remotes);
        let remote = remotes.get_mut(&record.serial)?;
        let mut stored = stored;
        let written = remote.written.clone();
        if written.record.revision > record.revision && remote.ty == schema.ty {
            stored = &written.state;
            record.clone_from(&written.record);
        }
        if remote.ty != schema.ty {
            // The object has moved to another type, or the provider has another release.
            (remote.type_name, remote.ty) = (schema.name.clone(), schema.ty.clone());
            let fits = |name: &String, value: &Value| {
                stored.get(name).is_some_and(|old| old.ty() == value.ty())
            };
            remote.changed.retain(|name, value| fits(name, value));
        }
        let drifted = |state, (name, value): (&String, _)| with_part(&state, &[key(name)], value);
        remote.state = remote.changed.iter().fold(stored.clone(), drifted);
        Some(remote.clone())
    }

    /// Records an apply. An update undoes the drift of those attributes that it writes.
    pub(super) fn applied(
        &self,
        record: &Record,
        schema: &TypeSchema,
        prior: &Value,
        state: &Value,
    ) {
        let mut remotes = lock(&self.remotes);
        let remote = remotes.entry(record.serial.clone()).or_insert_with(|| Remote {
            type_name: schema.name.clone(),
            ty: schema.ty.clone(),
            state: Value::NULL,
            written: Written::default(),
            changed: BTreeMap::new(),
            is_deleted: false,
            is_unreadable: false,
        });
        remote.changed.retain(|name, _| prior.get(name) == state.get(name));
        remote.state = state.clone();
        remote.written = Written { state: state.clone(), record: record.clone() };
    }

    /// The object is remembered as deleted, since the engine may never hear of that.
    pub(super) fn destroyed(&self, serial: &str) {
        if let Some(remote) = lock(&self.remotes).get_mut(serial) {
            remote.is_deleted = true;
        }
    }
}

/// Converts a value in which objects may leave attributes out.
fn completed(given: &Value, ty: &Type) -> Option<Value> {
    mocks::check(given, ty, &[]).ok()?;
    given.convert(ty).ok().or_else(|| tfprobe_plugin::codec::json::with_type(given, ty).ok())
}
