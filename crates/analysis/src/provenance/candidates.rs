//! What a value is made from that may have changed without the plan showing it.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use tfprobe_config::syntax::Place;
use tfprobe_model::{Address, PathStep};

use super::trace::{Candidate, CandidateKind, Leg, Origin, Route, Trace};
use crate::source::place_of;
use crate::stack::with_stack;

/// The most candidates that are kept for one value. A value may be made from thousands of literals,
/// and thousands of instances may use it.
const MAX_KEPT: usize = 64;

pub type CandidateSet = Rc<BTreeSet<Rc<Candidate>>>;

/// Returns an address without its keys, such as `module.a.var.b` for `module.a["x"].var.b`.
pub fn without_keys(address: &str) -> String {
    let parsed = address.contains('[').then(|| address.parse::<Address>().ok()).flatten();
    parsed.map_or_else(|| address.to_owned(), |parsed| parsed.without_keys().to_string())
}

/// Returns the first name on a route, and its place. The path into the value is left out, because
/// it may hold the keys of a sensitive map.
fn start_of(route: &Route, below: &[PathStep]) -> Option<(String, Option<Place>)> {
    match &**route.0.as_ref()? {
        Leg::Then(first, _) => with_stack(|| start_of(first, below)),
        Leg::Into(route, step) => start_of(route, &[std::slice::from_ref(step), below].concat()),
        Leg::Named { address, definition, place } => {
            let written = definition.as_ref().and_then(|expression| place_of(expression, below));
            Some((without_keys(address), written.or(place.clone())))
        }
    }
}

/// Lists the candidates in traces, and visits each node once however many traces share it.
#[derive(Default)]
pub struct Candidates {
    /// The candidates of each origin that was visited. Each entry keeps its key's allocation alive,
    /// so that the address is not used again.
    listed: HashMap<*const Origin, (Trace, CandidateSet)>,
}

impl Candidates {
    pub fn of(&mut self, inputs: &Trace) -> CandidateSet {
        let Some(origin) = &inputs.0 else { return CandidateSet::default() };
        if let Some((_, known)) = self.listed.get(&Rc::as_ptr(origin)) {
            return known.clone();
        }
        let found = with_stack(|| self.list(origin));
        self.listed.insert(Rc::as_ptr(origin), (inputs.clone(), found.clone()));
        found
    }

    fn list(&mut self, origin: &Origin) -> CandidateSet {
        let only = |kind, name: &str| {
            Rc::new([Rc::new(Candidate { kind, name: name.to_owned(), place: None })].into())
        };
        match origin {
            Origin::Candidate(candidate) => Rc::new([candidate.clone()].into()),
            Origin::Input => only(CandidateKind::Root, ""),
            Origin::Unseen(why) => only(CandidateKind::Unseen, why),
            Origin::Attribute(id, _) => only(CandidateKind::Read(*id), ""),
            Origin::Instance(_) | Origin::Impure(..) | Origin::Edit(_) | Origin::MadeUp(_) => {
                CandidateSet::default()
            }
            Origin::Remark(_, inner) => self.of(inner),
            Origin::Any(all) => {
                let mut found = BTreeSet::new();
                for inner in all {
                    found.extend(self.of(inner).iter().cloned());
                    while found.len() > MAX_KEPT {
                        found.pop_last();
                    }
                }
                Rc::new(found)
            }
            Origin::Through(route, _, inner) => {
                let found = self.of(inner);
                let start = found
                    .iter()
                    .any(|candidate| candidate.awaits_name())
                    .then(|| start_of(route, &[]));
                let Some((name, place)) = start.flatten() else { return found };
                let named = |candidate: &Rc<Candidate>| {
                    if candidate.awaits_name() {
                        Rc::new(Candidate {
                            kind: candidate.kind,
                            name: name.clone(),
                            place: candidate.place.clone().or(place.clone()),
                        })
                    } else {
                        candidate.clone()
                    }
                };
                Rc::new(found.iter().map(named).collect())
            }
        }
    }
}
