//! Finds the object that a journalled call was about. The protocol has no addresses, and a real
//! provider's objects may have no id or share one.
//!
//! The engine reports when it begins and ends its work on each object, and the call lies between
//! those two moments. Of the calls in such a span, those count whose content fits the object.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use tfprobe_model::{Address, Value, ValueKind};
use tfprobe_results::Operation;

use crate::engine::ReportedCall;

/// The engine's timestamps are cut to whole microseconds.
const RESOLUTION: Duration = Duration::from_micros(1);

/// Each state that an object is known to have had in the step.
pub(super) type KnownStates = BTreeMap<Address, Vec<Value>>;

/// A journalled call, less what does not tell whose it is.
pub(super) struct Unnamed<'a> {
    pub operation: Operation,
    pub type_name: &'a str,
    pub is_data_source: bool,
    pub states: [&'a Value; 2],
    pub started: SystemTime,
    pub finished: SystemTime,
    pub succeeded: bool,
    pub took_effect: bool,
}

/// What the journal shows of something that the engine reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Attribution {
    /// The call was made within these times. They are its own, unless it ran beside a call for an
    /// exact twin: then they cover both, since nothing tells which was which.
    Call { started: SystemTime, finished: SystemTime, took_effect: bool },
    /// The provider got no such call.
    NoCall,
    /// There are calls that could be it, but also other objects that they could be for.
    Unsure,
}

/// Whether two states could be of one object. Only top-level strings and bools are compared: all
/// else is spelt otherwise on the wire than in a state file, and older providers let null stand
/// for any empty value.
pub(crate) fn could_be_same(a: &Value, b: &Value) -> bool {
    a.entries().into_iter().flatten().all(|(name, ours)| {
        match (ours.kind(), b.get(name).map(Value::kind)) {
            (ValueKind::String(ours), Some(ValueKind::String(theirs))) => ours == theirs,
            (ValueKind::Bool(ours), Some(ValueKind::Bool(theirs))) => ours == theirs,
            _ => true,
        }
    })
}

impl Unnamed<'_> {
    fn is_of_type(&self, address: &Address) -> bool {
        self.type_name == address.type_name() && self.is_data_source != address.is_managed()
    }

    /// `None` if the call or the object has no content to go by.
    fn fits(&self, known: Option<&Vec<Value>>) -> Option<bool> {
        let mut states = self.states.iter().filter(|it| !it.is_null()).peekable();
        let known = known.filter(|it| !it.is_empty() && states.peek().is_some())?;
        Some(states.any(|state| known.iter().any(|it| could_be_same(state, it))))
    }

    /// The one of these objects that its content fits, for a call that the engine does not report.
    pub fn only_fit<'a>(
        &self,
        among: impl Iterator<Item = &'a Address>,
        known: &KnownStates,
    ) -> Option<&'a Address> {
        let mut fitting =
            among.filter(|it| self.is_of_type(it) && self.fits(known.get(*it)) == Some(true));
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

/// What was found for each event, and the index of each call that no event can account for.
pub(super) fn attribute(
    events: &[&ReportedCall],
    calls: &[Unnamed],
    known: &KnownStates,
) -> (Vec<Attribution>, Vec<usize>) {
    let mut by_start = Vec::from_iter(0..calls.len());
    by_start.sort_by_key(|at| calls[*at].started);
    let during = |event: &ReportedCall| {
        let first = by_start.partition_point(|at| calls[*at].started < event.started);
        let end = event.finished + RESOLUTION;
        let begun = by_start[first..].iter().copied().take_while(|at| calls[*at].started <= end);
        Vec::from_iter(begun.filter(|at| {
            let call = &calls[*at];
            call.finished <= end
                && call.operation == event.operation
                && call.is_of_type(&event.address)
                // The engine can fail an object whose call went well, but not the other way round.
                && (call.succeeded || !event.succeeded)
        }))
    };
    let in_time = Vec::from_iter(events.iter().map(|event| during(event)));
    let candidates = Vec::from_iter(events.iter().zip(&in_time).map(|(event, in_time)| {
        // What a failed apply returned may not have been saved.
        let known = known.get(&event.address);
        let known = known.filter(|_| event.succeeded || event.operation != Operation::Create);
        Vec::from_iter(in_time.iter().copied().filter(|at| calls[*at].fits(known) != Some(false)))
    }));

    let mut wanted_by = vec![Vec::new(); calls.len()];
    for (event, its) in candidates.iter().enumerate() {
        its.iter().for_each(|call| wanted_by[*call].push(event));
    }
    let mut found = vec![None; events.len()];
    for first in 0..events.len() {
        if found[first].is_some() {
            continue;
        }
        let (rivals, contested) = rivals_of(first, &candidates, &wanted_by);
        for &event in &rivals {
            let its = || candidates[event].iter().map(|at| &calls[*at]);
            let span = its().map(|it| it.started).min().zip(its().map(|it| it.finished).max());
            // A call that is surely another's leaves none for this event.
            let is_taken = |call: &usize| !wanted_by[*call].is_empty();
            found[event] = Some(match span {
                Some((started, finished)) if contested == rivals.len() => Attribution::Call {
                    started,
                    finished,
                    took_effect: its().all(|call| call.took_effect),
                },
                None if in_time[event].iter().all(is_taken) => Attribution::NoCall,
                _ => Attribution::Unsure,
            });
        }
    }
    let mut is_spare = vec![true; calls.len()];
    for (event, its) in in_time.iter().enumerate() {
        let is_unsure = found[event] == Some(Attribution::Unsure);
        (if is_unsure { its } else { &candidates[event] })
            .iter()
            .for_each(|at| is_spare[*at] = false);
    }
    let spare = Vec::from_iter((0..calls.len()).filter(|at| is_spare[*at]));
    // If the clock was set meanwhile, an event's own call may seem to lie outside it.
    let kinds =
        BTreeSet::from_iter(spare.iter().map(|at| (calls[*at].operation, calls[*at].type_name)));
    let settle = |(found, event): (Attribution, &&ReportedCall)| {
        let may_be_spare = kinds.contains(&(event.operation, event.address.type_name()));
        if found == Attribution::NoCall && may_be_spare { Attribution::Unsure } else { found }
    };
    (found.into_iter().flatten().zip(events).map(settle).collect(), spare)
}

/// The events that compete with this one for calls, directly or not, and how many calls those are.
/// Each call is some event's, so where the numbers are equal, each event has a call.
fn rivals_of(
    first: usize,
    candidates: &[Vec<usize>],
    wanted_by: &[Vec<usize>],
) -> (BTreeSet<usize>, usize) {
    let (mut rivals, mut calls, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![first]);
    while let Some(event) = waiting.pop() {
        if rivals.insert(event) {
            let new = candidates[event].iter().filter(|call| calls.insert(**call));
            waiting.extend(new.flat_map(|call| &wanted_by[*call]));
        }
    }
    (rivals, calls.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(second)
    }

    fn call(started: u64, finished: u64) -> Attribution {
        Attribution::Call { started: at(started), finished: at(finished), took_effect: true }
    }

    /// Each object is `t.NAME` with a colour, and so is each call. An empty colour is null.
    fn updates(events: &[(&str, &str, u64, u64)], calls: &[(&str, u64, u64)]) -> Vec<Attribution> {
        let state = |colour: &str| {
            Value::object([("colour", if colour.is_empty() { Value::NULL } else { colour.into() })])
        };
        let address = |name: &str| format!("t.{name}").parse::<Address>().unwrap();
        let known = events.iter().map(|it| (address(it.0), vec![state(it.1)])).collect();
        let events = Vec::from_iter(events.iter().map(|it| ReportedCall {
            operation: Operation::Update,
            address: address(it.0),
            started: at(it.2),
            finished: at(it.3),
            is_cut_off: false,
            succeeded: true,
        }));
        let states = Vec::from_iter(calls.iter().map(|it| state(it.0)));
        let calls = Vec::from_iter(calls.iter().zip(&states).map(|(it, state)| Unnamed {
            operation: Operation::Update,
            type_name: "t",
            is_data_source: false,
            states: [state, state],
            started: at(it.1),
            finished: at(it.2),
            took_effect: true,
            succeeded: true,
        }));
        attribute(&Vec::from_iter(&events), &calls, &known).0
    }

    #[test]
    fn objects_that_run_at_once_are_told_apart_by_their_content() {
        let events = [("a", "red", 0, 9), ("b", "blue", 0, 9)];
        assert_eq!(updates(&events, &[("blue", 1, 2), ("red", 3, 4)]), [call(3, 4), call(1, 2)]);
    }

    #[test]
    fn twins_are_told_apart_by_time_or_else_share_a_span() {
        let calls = [("red", 1, 2), ("red", 6, 7)];
        let in_turn = [("a", "red", 5, 9), ("b", "red", 0, 4)];
        assert_eq!(updates(&in_turn, &calls), [call(6, 7), call(1, 2)]);
        let at_once = [("a", "red", 0, 9), ("b", "", 0, 9)];
        assert_eq!(updates(&at_once, &calls), [call(1, 7), call(1, 7)]);
    }

    #[test]
    fn one_call_is_never_given_to_two_objects_or_to_one_that_it_does_not_fit() {
        let twins = [("a", "red", 0, 9), ("b", "red", 0, 9)];
        assert_eq!(updates(&twins, &[("red", 1, 2)]), [Attribution::Unsure; 2]);
        let events = [("a", "red", 0, 9), ("b", "blue", 0, 9)];
        assert_eq!(updates(&events, &[("red", 1, 2)]), [call(1, 2), Attribution::NoCall]);
        assert_eq!(updates(&events, &[("green", 1, 2)]), [Attribution::Unsure; 2]);
        assert_eq!(updates(&events[..1], &[("red", 11, 12)]), [Attribution::Unsure]);
    }
}
