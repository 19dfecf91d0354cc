//! The values that are yet to be tried for one attribute.

use std::collections::VecDeque;

use tfprobe_model::{Type, Value};
use tfprobe_simulator::guess::{choices_in, samples_for, similar_to, suggested_by, typed};

/// An attribute whose values are rejected so often is given up.
const MAX_REJECTIONS: usize = 16;
/// So many members of an enumeration are compared.
const MAX_CHOICES: usize = 8;

/// Which of an attribute's two values is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    First,
    Second,
}

/// They are single strings, numbers or flags, even if the attribute is a collection of those.
pub struct Candidates {
    ty: Type,
    /// For each turn. The one in front is in use.
    queues: [VecDeque<Value>; 2],
    rejected: Vec<Value>,
    /// What the provider has listed as valid.
    choices: Vec<Value>,
    /// What the name or the errors suggested, in that order.
    samples: Vec<Value>,
    has_begun_second: bool,
    /// For each turn, whether the provider has accepted its value, which then stays.
    is_settled: [bool; 2],
    /// How many items it needs, if it is a collection.
    least_items: usize,
}

fn innermost(ty: &Type) -> Type {
    match ty.element() {
        Some(element) => innermost(element),
        None if ty.is_primitive() => ty.clone(),
        None => Type::String,
    }
}

/// A number as letters, which more validators accept than digits.
fn letters(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Candidates {
    /// `serial` makes plain words differ between attributes, so that an error which quotes one tells
    /// whose it is.
    pub fn new(name: &str, ty: &Type, serial: usize) -> Self {
        let ty = innermost(ty);
        let own = |it: &str| it.replace("exampleone", &format!("one{}x", letters(serial)));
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

    /// `None` once they have run out.
    pub fn current(&self, turn: Turn) -> Option<&Value> {
        self.queues[turn as usize].front()
    }

    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    pub fn is_flag(&self) -> bool {
        self.ty == Type::Bool
    }

    pub fn settle(&mut self, turn: Turn) {
        self.is_settled[turn as usize] = true;
    }

    pub fn is_settled(&self, turn: Turn) -> bool {
        self.is_settled[turn as usize]
    }

    /// What to try where a value that is valid by itself does not go with the other arguments.
    pub fn alternatives(&self, error: &str) -> Vec<Value> {
        let named = self.choices.iter().filter(|it| error.contains(&as_text(it))).cloned();
        let second = self.current(Turn::Second).cloned();
        let all = named
            .chain(self.choices.iter().cloned())
            .chain(typed(suggested_by(error, ""), &self.ty));
        all.chain(second).chain(self.samples.iter().take(2).cloned()).collect()
    }

    /// The items of a collection that has this value, and as many others as it needs.
    pub fn items(&self, value: &Value) -> Vec<Value> {
        let next = |it: &Value| typed(similar_to(&as_text(it)), &self.ty).into_iter().next();
        std::iter::successors(Some(value.clone()), next).take(self.least_items).collect()
    }

    /// For a required attribute whose format was not found. A plan does not validate it.
    pub fn stand_in(&self) -> Value {
        self.samples.first().cloned().unwrap_or_default()
    }

    /// Lines up the values that may serve as a second, once the first has been accepted.
    pub fn begin_second(&mut self) {
        let Some(first) = self.current(Turn::First).filter(|_| !self.has_begun_second) else {
            return;
        };
        let similar = typed(first.as_str().map(similar_to).unwrap_or_default(), &self.ty);
        let mut waiting = self.queues[0].iter().skip(1).cloned();
        let queue = match self.choices.is_empty() {
            false => Vec::from_iter(waiting.filter(|it| self.choices.contains(it))),
            true => {
                // The next sample is of the same format only if it begins alike.
                let is_alike = |it: &Value| as_text(it).get(..3) == as_text(first).get(..3);
                let next = waiting.next();
                let (early, late) = (next.clone().filter(is_alike), next);
                early.into_iter().chain(similar).chain(late).chain(waiting).collect()
            }
        };
        self.queues[1] = queue.into_iter().filter(|it| it != first).collect();
        self.has_begun_second = true;
    }

    /// Further values that are worth a trial, since the effect may differ for them.
    pub fn further(&self) -> Vec<Value> {
        let used = [Turn::First, Turn::Second].map(|turn| self.current(turn));
        let is_network =
            |it: &&Value| it.as_str().is_some_and(|it| it.parse::<ipnet::IpNet>().is_ok());
        let networks =
            self.samples.iter().filter(is_network).filter(|_| used[0].iter().any(is_network));
        let all = self.choices.iter().chain(networks.take(3));
        let unused = all.filter(|it| !used.contains(&Some(it)) && !self.rejected.contains(it));
        unused.take(MAX_CHOICES - 2).cloned().collect()
    }

    /// Drops the value in use, and puts first what the error suggests.
    pub fn reject(&mut self, turn: Turn, error: &str) {
        let least =
            error.split_once(" item minimum").and_then(|it| it.0.rsplit(' ').next()?.parse().ok());
        if let Some(least) = least.filter(|it| (self.least_items + 1..=MAX_CHOICES).contains(it)) {
            self.least_items = least;
            return;
        }
        let Some(value) = self.queues[turn as usize].pop_front() else { return };
        let suggested = typed(suggested_by(error, &as_text(&value)), &self.ty);
        if self.choices.is_empty() {
            self.choices = typed(choices_in(error), &self.ty);
        }
        self.samples.extend(suggested.iter().cloned());
        self.rejected.push(value);
        if turn == Turn::First && !self.is_settled(Turn::Second) {
            // Those in line were modelled on it.
            (self.queues[1], self.has_begun_second) = Default::default();
        }
        let first = self.current(Turn::First).filter(|_| turn == Turn::Second).cloned();
        let queue = &mut self.queues[turn as usize];
        *queue = suggested.into_iter().chain(std::mem::take(queue)).collect();
        queue.retain(|it| !self.rejected.contains(it) && Some(it) != first.as_ref());
        if self.rejected.len() >= MAX_REJECTIONS {
            queue.clear();
        }
    }
}
