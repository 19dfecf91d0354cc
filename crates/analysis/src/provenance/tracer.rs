//! The state of a [`ValueTracer`]. The other modules here add its rules, one kind of expression each.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use tfprobe_config::eval::Environment;
use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::Definitions;
use tfprobe_model::{Address, Value};

use super::candidates::Candidates;
use super::scope::ModuleInstance;
use super::symbols::Symbolic;
use super::traced::Traced;
use crate::objects::Objects;
use crate::source::{EditId, Sources};

pub struct ValueTracer<'a> {
    pub objects: &'a Objects<'a>,
    pub root: Rc<ModuleInstance>,
    pub(super) environment: Environment,
    /// Whether the files that the engine read can be expected in the environment's folder.
    pub(super) has_folder: bool,
    /// The named values by address. An entry is `None` while it is being evaluated.
    pub(super) named: RefCell<HashMap<String, Option<Traced>>>,
    /// What every instance of a block would compute alike, by expression, module and moment.
    pub(super) shared: RefCell<HashMap<(*const Expression, String, bool), Traced>>,
    pub(super) templates: RefCell<HashMap<String, Option<Rc<Expression>>>>,
    pub candidates: RefCell<Candidates>,
    /// The depth of the outermost bound name that the current expression has read.
    pub(super) outermost_read: Cell<usize>,
    pub(super) depth: Cell<usize>,
    /// The base to compare with, if the tree has marks of edits in it.
    pub(super) comparison: Option<Comparison<'a>>,
    /// The symbols and inputs to evaluate with, if made-up values are to be symbols.
    pub(super) symbolic: Option<Symbolic<'a>>,
}

impl<'a> ValueTracer<'a> {
    pub fn new(objects: &'a Objects<'a>, root: Rc<Definitions>, sources: &Sources) -> Self {
        let environment = Environment::new(objects.plan.engine()).with_base_folder(sources.folder);
        Self::fresh(
            objects,
            ModuleInstance::root(root),
            environment,
            sources.has_configuration_in_folder(),
        )
    }

    /// Returns another tracer of the same tree, which follows the marks of edits in it.
    pub fn comparing(&self, comparison: Comparison<'a>) -> Self {
        let fresh =
            Self::fresh(self.objects, self.root.clone(), self.environment.clone(), self.has_folder);
        Self { comparison: Some(comparison), ..fresh }
    }

    pub fn with_symbols(self, symbolic: Symbolic<'a>) -> Self {
        Self { symbolic: Some(symbolic), ..self }
    }

    /// Takes the root module's folder for the one in which the engine ran.
    pub fn in_working_folder(self) -> Self {
        Self { environment: self.environment.clone().in_base_folder(), ..self }
    }

    pub fn root_variables(&self) -> &'a BTreeMap<String, Value> {
        self.symbolic.map_or(&self.objects.plan.variables, |side| side.variables)
    }

    /// Returns a tracer that has evaluated nothing yet.
    fn fresh(
        objects: &'a Objects<'a>,
        root: Rc<ModuleInstance>,
        environment: Environment,
        has_folder: bool,
    ) -> Self {
        Self {
            objects,
            root,
            environment,
            has_folder,
            named: RefCell::default(),
            shared: RefCell::default(),
            templates: RefCell::default(),
            candidates: RefCell::default(),
            outermost_read: Cell::new(usize::MAX),
            depth: Cell::new(0),
            comparison: None,
            symbolic: None,
        }
    }

    /// Returns the instance of the module that an object is in, or that a module's address names.
    pub fn instance_of(&self, address: &Address) -> Rc<ModuleInstance> {
        address.module_path().fold(self.root.clone(), |outer, (name, key)| outer.child(name, key))
    }
}

/// What a tracer of marked expressions needs to know of the base.
pub trait BaseEvaluator {
    /// Returns the tracer that evaluates the base, with each object as it was last applied.
    fn values(&self) -> &ValueTracer<'_>;

    /// Returns the instance that this one was in the base.
    fn instance(&self, instance: &ModuleInstance) -> Rc<ModuleInstance>;

    /// Returns the edit to a file that differs from the base's. `member` is its name in a
    /// `fileset`.
    fn file_edit(&self, path: &str, member: Option<&str>) -> EditId;

    /// Counts work, so that trying edits one by one can stop in time.
    fn spend(&self, steps: usize);
}

/// Which of the edits are made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EditsMade {
    /// All edits are made, and each value carries those that change it.
    Traced,
    AllBut(EditId),
    Only(EditId),
}

impl EditsMade {
    pub(super) fn includes(self, id: EditId) -> bool {
        match self {
            Self::Traced => true,
            Self::AllBut(other) => id != other,
            Self::Only(other) => id == other,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub base: &'a dyn BaseEvaluator,
    pub made: EditsMade,
}
