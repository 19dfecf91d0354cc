//! The values that are yet to be tried for one attribute.

use std::collections::VecDeque;

use tfprobe_model::{Type, Value};
use tfprobe_simulator::clues::{Clue, clues_in};
use tfprobe_simulator::guess::{samples_for, similar_to, suggested_by, typed};

/// An attribute is given up once this many of its values have been rejected.
const MAX_REJECTIONS: usize = 16;
/// At most this many members of an enumeration are compared.
const MAX_CHOICES: usize = 8;

/// Which of an attribute's two values is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueSlot {
    First,
    Second,
}

/// The values to try for one attribute. They are single strings, numbers or flags, even if the
/// attribute is a collection of those.
pub struct Candidates {
    ty: Type,
    /// The values in line for each slot. The one in front is in use.
    queues: [VecDeque<Value>; 2],
    rejected: Vec<Value>,
    /// The values that the provider has listed as valid.
    choices: Vec<Value>,
    /// The values that the attribute's name and then the errors suggested.
    samples: Vec<Value>,
    has_begun_second: bool,
    /// For each slot, whether the provider has accepted its value, which then stays.
    is_settled: [bool; 2],
    /// How many items the attribute needs, if it is a collection.
    least_items: usize,
}

fn innermost(ty: &Type) -> Type {
    match ty.element() {
        Some(element) => innermost(element),
        None if ty.is_primitive() => ty.clone(),
        None => Type::String,
    }
}

/// Writes a number as letters, which more validators accept than digits.
fn letters(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Candidates {
    /// Lines up the samples for an attribute's name. `serial` makes plain words differ between
    /// attributes, so that an error which quotes one tells whose it is.
    pub fn new(name: &str, ty: &Type, serial: usize) -> Self {
        let ty = innermost(ty);
        let own = |sample: &str| sample.replace("exampleone", &format!("one{}x", letters(serial)));
        let samples = match ty {
            Type::Bool => vec![true.into(), false.into()],
            _ => typed(samples_for(name).into_iter().map(own), &ty),
        };
        let queues = [samples.iter().cloned().collect(), VecDeque::new()];
        Self {
            ty,
            queues,
            rejected: Vec::new(),
            choices: Vec::new(),
            samples,
            has_begun_second: false,
            is_settled: [false; 2],
            least_items: 1,
        }
    }

    /// Returns the value in use for a slot, or `None` once its values have run out.
    pub fn current(&self, slot: ValueSlot) -> Option<&Value> {
        self.queues[slot as usize].front()
    }

    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    pub fn is_flag(&self) -> bool {
        self.ty == Type::Bool
    }

    pub fn settle(&mut self, slot: ValueSlot) {
        self.is_settled[slot as usize] = true;
    }

    pub fn is_settled(&self, slot: ValueSlot) -> bool {
        self.is_settled[slot as usize]
    }

    /// Returns the values to try where a value that is valid by itself does not go with the other
    /// arguments.
    pub fn alternatives(&self, error: &str) -> Vec<Value> {
        let named = self.choices.iter().filter(|choice| error.contains(&as_text(choice))).cloned();
        let second = self.current(ValueSlot::Second).cloned();
        let all = named
            .chain(self.choices.iter().cloned())
            .chain(typed(suggested_by(error, ""), &self.ty));
        all.chain(second).chain(self.samples.iter().take(2).cloned()).collect()
    }

    /// Returns the items of a collection that has this value, and as many others as it needs.
    pub fn items(&self, value: &Value) -> Vec<Value> {
        let next = |item: &Value| typed(similar_to(&as_text(item)), &self.ty).into_iter().next();
        std::iter::successors(Some(value.clone()), next).take(self.least_items).collect()
    }

    /// Returns a value for a required attribute whose format was not found. A plan does not
    /// validate it.
    pub fn stand_in(&self) -> Value {
        self.samples.first().cloned().unwrap_or_default()
    }

    /// Lines up the values that may serve as a second, once the first has been accepted.
    pub fn begin_second(&mut self) {
        if self.has_begun_second {
            return;
        }
        let Some(first) = self.current(ValueSlot::First) else { return };
        let similar = typed(first.as_str().map(similar_to).unwrap_or_default(), &self.ty);
        let mut waiting = self.queues[0].iter().skip(1).cloned();
        let queue = match self.choices.is_empty() {
            false => Vec::from_iter(waiting.filter(|value| self.choices.contains(value))),
            true => {
                // The next sample is of the same format only if it begins alike.
                let is_alike = |value: &Value| as_text(value).get(..3) == as_text(first).get(..3);
                let next = waiting.next();
                let (early, late) = (next.clone().filter(is_alike), next);
                early.into_iter().chain(similar).chain(late).chain(waiting).collect()
            }
        };
        self.queues[1] = queue.into_iter().filter(|value| value != first).collect();
        self.has_begun_second = true;
    }

    /// Returns further values that are worth a trial, since the effect may differ for them.
    pub fn further(&self) -> Vec<Value> {
        let used = [ValueSlot::First, ValueSlot::Second].map(|slot| self.current(slot));
        let is_network = |value: &&Value| {
            value.as_str().is_some_and(|text| text.parse::<ipnet::IpNet>().is_ok())
        };
        let network_count = if used[0].iter().any(is_network) { 3 } else { 0 };
        let networks = self.samples.iter().filter(is_network).take(network_count);
        let all = self.choices.iter().chain(networks);
        let unused =
            all.filter(|value| !used.contains(&Some(value)) && !self.rejected.contains(value));
        unused.take(MAX_CHOICES - 2).cloned().collect()
    }

    /// Drops the value in use, and puts first what the error suggests.
    pub fn reject(&mut self, slot: ValueSlot, error: &str) {
        let mut choices = Vec::new();
        for clue in clues_in(error, "") {
            match clue {
                // The value may well be valid, and only the collection is too short.
                Clue::LeastItems(least) if least > self.least_items && least <= MAX_CHOICES => {
                    self.least_items = least;
                    return;
                }
                Clue::OneOf(listed) => choices = listed,
                _ => {}
            }
        }
        let Some(value) = self.queues[slot as usize].pop_front() else { return };
        let suggested = typed(suggested_by(error, &as_text(&value)), &self.ty);
        if self.choices.is_empty() {
            self.choices = typed(choices, &self.ty);
        }
        self.samples.extend(suggested.iter().cloned());
        self.rejected.push(value);
        if slot == ValueSlot::First && !self.is_settled(ValueSlot::Second) {
            // The candidates for the second value were made from the rejected first.
            (self.queues[1], self.has_begun_second) = Default::default();
        }
        let first =
            if slot == ValueSlot::Second { self.current(ValueSlot::First).cloned() } else { None };
        let queue = &mut self.queues[slot as usize];
        *queue = suggested.into_iter().chain(std::mem::take(queue)).collect();
        queue.retain(|value| !self.rejected.contains(value) && Some(value) != first.as_ref());
        if self.rejected.len() >= MAX_REJECTIONS {
            queue.clear();
        }
    }
}
