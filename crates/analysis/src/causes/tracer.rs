//! Keeps the questions that are still open, and turns traces into nodes of the graph.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use tfprobe_model::{AttributePath, PathStep};

use super::dependencies::Dependencies;
use super::remedies;
use super::renames::LikelyRenames;
use super::secrecy::Secrecy;
use super::shared::SharedCauses;
use super::siblings::Siblings;
use super::subject::Subject;
use crate::chain::{Cause, Effect, Hop};
use crate::graph::{Graph, Link, NodeId};
use crate::objects::ObjectId;
use crate::provenance::{Leg, Origin, Remark, Route, Trace, ValueTracer};
use crate::source::place_of;
use crate::stack::with_stack;
use crate::text::{path_text, place_text};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    /// Why does the engine do this to the object?
    Action(ObjectId),
    /// Why does the engine do anything to the object?
    Pending(ObjectId),
    /// Why is this attribute not what it was?
    Attribute(ObjectId, AttributePath),
}

pub struct CauseTracer<'a> {
    pub graph: Graph,
    /// Whether edits since a base account for the change at a hop.
    pub(super) is_edited: &'a dyn Fn(&Hop) -> bool,
    pub(super) values: &'a ValueTracer<'a>,
    pub dependencies: Rc<Dependencies<'a>>,
    pub(super) secrecy: Secrecy<'a>,
    pub(super) siblings: Siblings,
    pub(super) shared: SharedCauses,
    renames: OnceCell<LikelyRenames>,
    asked: BTreeMap<Question, NodeId>,
    /// The questions that have no answer yet. They are kept in a list, because a cascade can be too
    /// long for recursion.
    pub(super) open: Vec<(Question, NodeId)>,
    /// The node of each origin that was followed. Each entry keeps its key's allocation alive, so
    /// that the address is not used again.
    followed: HashMap<*const Origin, (Trace, NodeId)>,
    travelled: HashMap<(*const Leg, Effect, NodeId), (Route, NodeId)>,
}

impl<'a> CauseTracer<'a> {
    pub fn new(values: &'a ValueTracer<'a>, is_edited: &'a dyn Fn(&Hop) -> bool) -> Self {
        let dependencies = Rc::new(Dependencies::of(&values.root.module));
        Self {
            graph: Graph::default(),
            is_edited,
            values,
            secrecy: Secrecy::new(values, dependencies.clone()),
            dependencies,
            siblings: Siblings::default(),
            shared: SharedCauses::default(),
            renames: OnceCell::new(),
            asked: BTreeMap::new(),
            open: Vec::new(),
            followed: HashMap::new(),
            travelled: HashMap::new(),
        }
    }

    pub(super) fn subject(&self, id: ObjectId) -> Subject<'a> {
        Subject::of(self.values, id)
    }

    pub(super) fn renames(&self) -> &LikelyRenames {
        self.renames
            .get_or_init(|| LikelyRenames::find(self.values.objects, &self.values.root.module))
    }

    /// Adds a hop that is a root cause.
    pub(super) fn root(&mut self, hop: Hop, cause: Cause) -> NodeId {
        self.graph.hop(Hop { cause: Some(cause), ..hop }, [])
    }

    pub(super) fn ask(&mut self, question: Question) -> NodeId {
        if let Some(node) = self.asked.get(&question) {
            return *node;
        }
        let step = match &question {
            Question::Attribute(_, path) => path_text(&path.0).map_or(Link::Join, Link::Reads),
            Question::Action(_) | Question::Pending(_) => Link::Join,
        };
        let node = self.graph.add(step, []);
        self.asked.insert(question.clone(), node);
        self.open.push((question, node));
        node
    }

    pub(super) fn follow(&mut self, trace: &Trace) -> Option<NodeId> {
        let source = trace.0.as_ref()?;
        if let Some((_, node)) = self.followed.get(&Rc::as_ptr(source)) {
            return Some(*node);
        }
        let node = with_stack(|| self.add_origin(source))?;
        self.followed.insert(Rc::as_ptr(source), (trace.clone(), node));
        Some(node)
    }

    fn add_origin(&mut self, source: &Origin) -> Option<NodeId> {
        Some(match source {
            Origin::Input
            | Origin::Candidate(_)
            | Origin::Unseen(_)
            | Origin::Edit(_)
            | Origin::MadeUp(_) => {
                return None;
            }
            Origin::Attribute(id, path) => self.ask(Question::Attribute(*id, path.clone())),
            Origin::Instance(id) => self.ask(Question::Action(*id)),
            Origin::Any(all) => {
                let causes: Vec<_> = all.iter().filter_map(|inner| self.follow(inner)).collect();
                self.graph.add(Link::Join, causes)
            }
            Origin::Through(route, effect, inner) => {
                let start = self.follow(inner)?;
                self.travel(route, &[], *effect, start)
            }
            Origin::Remark(remark, inner) => {
                let step = match remark {
                    Remark::Doubt(why) => Link::Doubt(why.clone()),
                    Remark::Widened { by, place, until } => {
                        Link::Widened(remedies::widened(by, place.as_ref(), *until))
                    }
                };
                let cause = self.follow(inner)?;
                self.graph.add(step, [cause])
            }
            Origin::Impure(name, place) => {
                let hop = Hop {
                    address: format!("{name}()"),
                    place: place_text(place.as_ref()),
                    effect: Some(Effect::Unknown),
                    cause: Some(Cause::AlwaysUnknown),
                    notes: vec![remedies::impure(name)],
                    ..Hop::default()
                };
                self.graph.hop(hop, [])
            }
        })
    }

    /// Adds a hop for each name on the route, at the part `below` of its value.
    pub(super) fn travel(
        &mut self,
        route: &Route,
        below: &[PathStep],
        effect: Effect,
        from: NodeId,
    ) -> NodeId {
        let Some(leg) = &route.0 else { return from };
        let key = below.is_empty().then_some((Rc::as_ptr(leg), effect, from));
        if let Some((_, node)) = key.and_then(|key| self.travelled.get(&key)) {
            return *node;
        }
        let node = with_stack(|| match &**leg {
            Leg::Into(route, step) => {
                self.travel(route, &[std::slice::from_ref(step), below].concat(), effect, from)
            }
            Leg::Then(first, second) => {
                let between = self.travel(first, below, effect, from);
                self.travel(second, below, effect, between)
            }
            Leg::Named { address, definition, place } => {
                let written =
                    definition.as_ref().and_then(|expression| place_of(expression, below));
                let hop = Hop {
                    address: address.clone(),
                    attribute: path_text(below),
                    place: place_text(written.as_ref().or(place.as_ref())),
                    effect: Some(effect),
                    ..Hop::default()
                };
                self.graph.hop(hop, [from])
            }
        });
        self.travelled.extend(key.map(|key| (key, (route.clone(), node))));
        node
    }
}
