//! Where a value comes from: a shared graph, so that joining two traces copies neither.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::rc::Rc;

use tfprobe_config::syntax::{Expression, Place};
use tfprobe_model::{AttributePath, PathStep};

use crate::chain::Effect;
use crate::objects::ObjectId;
use crate::stack::{release, with_stack};

#[derive(Clone, Default)]
pub struct Trace(pub Option<Rc<Origin>>);

pub enum Origin {
    Any(Vec<Trace>),
    Through(Route, Effect, Trace),
    Remark(Remark, Trace),
    /// An attribute of a resource or data source.
    Attribute(ObjectId, AttributePath),
    /// An instance that comes or goes.
    Instance(ObjectId),
    /// A function such as `timestamp`, which is unknown in every plan.
    Impure(String, Option<Place>),
    /// A root variable, whose earlier value no plan records.
    Input,
    /// A difference from the base.
    Edit(crate::source::EditId),
    /// Anything else whose earlier value no plan records, such as a literal or a file.
    Candidate(Rc<Candidate>),
    /// A value that a symbolic evaluation takes for a symbol.
    MadeUp(super::symbols::MadeUp),
    /// Something that there is no source for, and why.
    Unseen(String),
}

#[derive(Clone)]
pub enum Remark {
    /// An operation made known parts of a value unknown.
    Widened {
        by: String,
        place: Option<Place>,
        /// The minor version from which the engine no longer does so.
        until: Option<u64>,
    },
    /// Why it is not sure that the change gets through.
    Doubt(String),
}

/// The locals, variables and outputs that a value has passed, first to last.
#[derive(Clone, Default)]
pub struct Route(pub Option<Rc<Leg>>);

pub enum Leg {
    Named {
        address: String,
        definition: Option<Rc<Expression>>,
        place: Option<Place>,
    },
    /// One step down into the value that passed.
    Into(Route, PathStep),
    Then(Route, Route),
}

impl Drop for Trace {
    fn drop(&mut self) {
        release(&mut self.0);
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        release(&mut self.0);
    }
}

impl From<Origin> for Trace {
    fn from(node: Origin) -> Self {
        Self(Some(Rc::new(node)))
    }
}

impl Trace {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn any(traces: impl IntoIterator<Item = Self>) -> Self {
        let mut traces: Vec<_> = traces.into_iter().filter(|trace| !trace.is_empty()).collect();
        traces.dedup_by_key(|trace| trace.0.as_ref().map(Rc::as_ptr));
        if traces.len() > 1 { Origin::Any(traces).into() } else { traces.pop().unwrap_or_default() }
    }

    pub fn through(self, route: &Route, effect: Effect) -> Self {
        if self.is_empty() || route.0.is_none() {
            return self;
        }
        Origin::Through(route.clone(), effect, self).into()
    }

    pub fn remark(self, remark: impl FnOnce() -> Remark) -> Self {
        if self.is_empty() { self } else { Origin::Remark(remark(), self).into() }
    }

    /// Returns each source, with a trace that leads from it alone.
    pub fn strands(&self) -> Vec<(Rc<Origin>, Self)> {
        // Each entry is a wrapper that was passed, and the entry of the one around it.
        let mut passed: Vec<(Rc<Origin>, Option<usize>)> = Vec::new();
        let mut queue = VecDeque::from_iter(self.0.clone().map(|node| (node, None)));
        let mut seen = HashSet::new();
        let mut strands = Vec::new();
        while let Some((node, around)) = queue.pop_front() {
            if !seen.insert(Rc::as_ptr(&node)) {
                continue;
            }
            match &*node {
                Origin::Any(all) => {
                    queue.extend(all.iter().filter_map(|inner| Some((inner.0.clone()?, around))));
                }
                Origin::Through(.., inner) | Origin::Remark(_, inner) => {
                    queue.extend(inner.0.clone().map(|inner| (inner, Some(passed.len()))));
                    passed.push((node.clone(), around));
                }
                _ => {
                    let wrappers = std::iter::successors(around, |at| passed[*at].1);
                    let wrap = |strand: Self, at: usize| match &*passed[at].0 {
                        Origin::Through(route, effect, _) => strand.through(route, *effect),
                        Origin::Remark(remark, _) => strand.remark(|| remark.clone()),
                        _ => strand,
                    };
                    strands.push((node.clone(), wrappers.fold(Self(Some(node.clone())), wrap)));
                }
            }
        }
        strands
    }

    /// Returns the route that a strand takes.
    pub fn route(&self) -> Route {
        with_stack(|| match self.0.as_deref() {
            Some(Origin::Through(route, _, inner)) => inner.route().then(route),
            Some(Origin::Remark(_, inner)) => inner.route(),
            _ => Route::default(),
        })
    }
}

impl Route {
    pub fn named(
        address: String,
        definition: Option<Rc<Expression>>,
        place: Option<Place>,
    ) -> Self {
        Self(Some(Rc::new(Leg::Named { address, definition, place })))
    }

    pub fn then(&self, next: &Self) -> Self {
        match (&self.0, &next.0) {
            (None, _) => next.clone(),
            (_, None) => self.clone(),
            _ => Self(Some(Rc::new(Leg::Then(self.clone(), next.clone())))),
        }
    }

    pub fn down(&self, step: &PathStep) -> Self {
        Self(self.0.as_ref().map(|_| Rc::new(Leg::Into(self.clone(), step.clone()))))
    }
}

/// The kinds of candidate, in the order in which a reader should look at them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CandidateKind {
    /// Something that there is no source for. Its name says why.
    Unseen,
    /// What makes a value sensitive.
    Secret,
    /// A call of `nonsensitive`.
    Revealed,
    /// What depends on where or when the engine runs, such as `path.cwd`.
    Ambient,
    /// A variable of the root module, or a literal in it.
    Root,
    File,
    /// The default, or the null, that `optional` gives an attribute which is left out.
    Optional,
    /// A literal in a local child module.
    Child,
    /// A name that seldom changes, such as `path.module`.
    Location,
    /// The call of a module that `init` fetched, which stands for all that is written in it.
    Fetched,
    /// A data source whose earlier result the plan lacks.
    Read(ObjectId),
    /// The list of attributes of an object that is used whole.
    Schema(ObjectId),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub kind: CandidateKind,
    /// The name is empty for a literal that has not passed a local, a variable or an output.
    pub name: String,
    pub place: Option<Place>,
}

impl Candidate {
    pub fn trace(kind: CandidateKind, name: impl Into<String>, place: Option<Place>) -> Trace {
        Origin::Candidate(Rc::new(Self { kind, name: name.into(), place })).into()
    }

    pub(super) fn awaits_name(&self) -> bool {
        self.name.is_empty() && matches!(self.kind, CandidateKind::Root | CandidateKind::Child)
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.place.iter().try_for_each(|place| write!(f, " ({place})"))
    }
}
