//! Sets up the comparison with a base, and finds out which of several edits matter.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use tfprobe_config::load::LoadError;
use tfprobe_config::tree::Definitions;
use tfprobe_model::{Address, Key};

use super::base::{BaseLoader, EvaluatedBase};
use super::inputs::Base;
use super::log::Log;
use super::modules::{ModuleMerger, ModulePair};
use super::providers::{Providers, lock_file_edits};
use super::variables;
use crate::objects::{ObjectId, Objects};
use crate::provenance::{Comparison, EditsMade, Origin, Remark, Trace, ValueTracer};
use crate::source::{EditId, Sources};
use crate::stack::with_stack;

/// A value with more edits than this does not have them tried one by one.
pub(super) const MAX_TRIED: usize = 24;
/// All the work that may go into trying edits one by one, in steps of evaluation.
const MAX_TRYING_STEPS: usize = 300_000;

/// Why an edit may not be the cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EditDoubt {
    /// The base gives another value than the state has.
    NotApplied,
    /// The value in the base cannot be computed, and so cannot be checked.
    Unchecked,
    /// The edit is one of several that could not be told apart.
    AmongOthers,
    /// The edit is in a variable file that the plan may not have used.
    UnusedFile,
    /// The edit cannot be followed, and is named because nothing else accounts for the change.
    ByElimination,
}

/// What is known about the edits that lead to one hop.
#[derive(Clone, Default)]
pub(super) struct Finding {
    pub edits: BTreeSet<EditId>,
    pub doubt: Option<EditDoubt>,
    /// The variables and module versions that go into the value, and whose earlier values are not
    /// known.
    pub unseen: BTreeSet<EditId>,
    /// Whether the value uses a data source whose earlier result is not known.
    pub has_unseen_read: bool,
    /// Whether the edited text may be a secret.
    pub is_sensitive: bool,
    /// Whether both sides were looked at, so that finding no edit means that there is none.
    pub was_compared: bool,
}

impl Finding {
    pub fn of(edits: impl IntoIterator<Item = EditId>) -> Self {
        Self { edits: edits.into_iter().collect(), ..Self::default() }
    }
}

/// The edits in a trace: all of them, or at least one more than [`MAX_TRIED`].
#[derive(Clone, Default)]
pub(super) struct EditsInTrace {
    pub edits: BTreeSet<EditId>,
    pub is_doubted: bool,
    pub has_object: bool,
}

pub struct EditFinder<'a> {
    pub(super) base: &'a EvaluatedBase<'a>,
    /// Evaluates the merged tree.
    pub(super) values: ValueTracer<'a>,
    pub(super) providers: Providers<'a>,
    pub(super) in_unsure_files: HashSet<EditId>,
    pub(super) by_address: HashMap<&'a Address, ObjectId>,
    pub(super) secret: OnceCell<HashSet<EditId>>,
    pub(super) key_suspects: RefCell<HashMap<String, Rc<EditsInTrace>>>,
    trials: RefCell<HashMap<EditsMade, Rc<ValueTracer<'a>>>>,
    trying_steps: Cell<usize>,
    /// The edits in each origin that was visited. Each entry keeps its key's allocation alive, so
    /// that the address is not used again.
    suspects: RefCell<HashMap<*const Origin, (Trace, Rc<EditsInTrace>)>>,
}

/// Runs `work` with a finder of the edits between `base` and the planned module `root`.
pub fn with_finder<T>(
    base: &Base,
    objects: &Objects,
    (sources, root): (&Sources, &Definitions),
    work: impl FnOnce(&EditFinder) -> T,
) -> Result<T, LoadError> {
    let plan = objects.plan;
    let mut old = BaseLoader::load(&base.sources, plan.engine(), root)?;
    let mut log = Log::default();
    let mut merger = ModuleMerger::new(&mut log, sources.folder);
    let mut pairs = merger.root(&old, root);
    let mut versions: BTreeMap<_, _> = merger.requirements;
    let folders = [base.sources.folder, sources.folder];
    for (name, id) in lock_file_edits(folders, &mut log) {
        versions.entry(name).or_default().push(id);
    }
    let merged = Rc::make_mut(&mut pairs.merged);
    let in_unsure_files = variables::bind(base, plan, [&mut old, merged], root, &mut log);

    let (last_applied, pairs): (_, &ModulePair) = (objects.as_last_applied(), &pairs);
    let evaluated = EvaluatedBase {
        values: ValueTracer::new(&last_applied, Rc::new(old), &base.sources),
        pairs,
        log: RefCell::new(log),
        folders,
        steps: Cell::new(0),
        files: RefCell::default(),
    };
    let comparison = Comparison { base: &evaluated, made: EditsMade::Traced };
    let current = objects.all.iter().zip(0..).filter(|(object, _)| !object.is_deposed);
    let finder = EditFinder {
        base: &evaluated,
        values: ValueTracer::new(objects, pairs.merged.clone(), sources).comparing(comparison),
        providers: Providers::new(plan, versions),
        in_unsure_files: in_unsure_files.into_iter().collect(),
        by_address: current.map(|(object, id)| (&object.address, id)).collect(),
        secret: OnceCell::new(),
        key_suspects: RefCell::default(),
        trials: RefCell::default(),
        trying_steps: Cell::new(0),
        suspects: RefCell::default(),
    };
    Ok(work(&finder))
}

impl EditsInTrace {
    /// Returns all the edits in a trace, however many there are.
    pub fn all_in(trace: &Trace) -> Self {
        let mut found = Self::default();
        let mut seen = HashSet::new();
        let mut pending = vec![trace];
        while let Some(trace) = pending.pop() {
            if let Some(origin) = trace.0.as_ref().filter(|origin| seen.insert(Rc::as_ptr(origin)))
            {
                pending.extend(found.note(origin));
            }
        }
        found
    }

    /// Records what the origin itself tells, and returns the traces within that origin.
    fn note<'t>(&mut self, origin: &'t Origin) -> &'t [Trace] {
        match origin {
            Origin::Any(all) => return all,
            Origin::Through(.., inner) => return std::slice::from_ref(inner),
            Origin::Remark(remark, inner) => {
                self.is_doubted |= matches!(remark, Remark::Doubt(_));
                return std::slice::from_ref(inner);
            }
            Origin::Edit(id) => drop(self.edits.insert(*id)),
            Origin::Attribute(..) | Origin::Instance(_) => self.has_object = true,
            _ => {}
        }
        &[]
    }
}

impl<'a> EditFinder<'a> {
    pub(super) fn suspects(&self, trace: &Trace) -> Rc<EditsInTrace> {
        let Some(origin) = &trace.0 else { return Rc::default() };
        if let Some((_, known)) = self.suspects.borrow().get(&Rc::as_ptr(origin)) {
            return known.clone();
        }
        let mut found = EditsInTrace::default();
        for inner in found.note(origin) {
            let inner = with_stack(|| self.suspects(inner));
            if found.edits.len() <= MAX_TRIED {
                found.edits.extend(inner.edits.iter().take(MAX_TRIED + 1));
            }
            found.is_doubted |= inner.is_doubted && !inner.edits.is_empty();
            found.has_object |= inner.has_object;
        }
        let found = Rc::new(found);
        self.suspects.borrow_mut().insert(Rc::as_ptr(origin), (trace.clone(), found.clone()));
        found
    }

    /// Returns the edits that make a difference when they alone are undone, or when they alone are
    /// made. `differs` gets a tracer for each such trial, and says whether the outcome differs.
    /// Returns `None` if there are too many edits to try.
    fn tried(
        &self,
        edits: &BTreeSet<EditId>,
        differs: &dyn Fn(&ValueTracer, EditsMade) -> bool,
    ) -> Option<BTreeSet<EditId>> {
        if edits.len() > MAX_TRIED || self.trying_steps.get() > MAX_TRYING_STEPS {
            return None;
        }
        let before = self.base.steps.get();
        let trial = |made| {
            let new = || Rc::new(self.values.comparing(Comparison { base: self.base, made }));
            let values = self.trials.borrow_mut().entry(made).or_insert_with(new).clone();
            differs(&values, made)
        };
        let matters = |id: &EditId| trial(EditsMade::AllBut(*id)) || trial(EditsMade::Only(*id));
        let left = edits.iter().copied().filter(matters).collect();
        self.trying_steps.update(|steps| steps + self.base.steps.get() - before);
        Some(left)
    }

    /// Narrows the edits in a value down to those that matter. With `must_try`, even a single edit
    /// has to be tried. If the edits cannot be tried, those that name one of the `keys` are taken.
    pub(super) fn narrowed<'k>(
        &self,
        suspects: &EditsInTrace,
        must_try: bool,
        keys: impl Iterator<Item = &'k Key>,
        differs: &dyn Fn(&ValueTracer, EditsMade) -> bool,
    ) -> Finding {
        let found = |edits, doubt| Finding { edits, doubt, ..Finding::default() };
        let all = &suspects.edits;
        if all.is_empty() || all.len() == 1 && !must_try {
            return found(all.clone(), None);
        }
        match self.tried(all, differs) {
            Some(edits) if must_try || !edits.is_empty() => return found(edits, None),
            _ => {}
        }
        let log = self.base.log.borrow();
        let words =
            keys.filter_map(|key| if let Key::Name(name) = key { Some(name) } else { None });
        let named = words.flat_map(|word| log.with_word(word).iter().take(MAX_TRIED));
        let named: BTreeSet<_> = named.filter(|id| all.contains(id)).copied().collect();
        match named.len() {
            0 if must_try => Finding::default(),
            0 => found(all.iter().take(MAX_TRIED).copied().collect(), Some(EditDoubt::AmongOthers)),
            1 => found(named, None),
            _ => found(named, Some(EditDoubt::AmongOthers)),
        }
    }
}
