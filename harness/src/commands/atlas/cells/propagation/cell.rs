//! A cell: one value from each dimension.

use super::dimensions::{
    EFFECTS, EVENTS, GUARDS, Guard, LINKS, Link, PLANS, PackingGroup, SHAPES, Shape, UpstreamEvent,
};
use crate::commands::atlas::cells::cell::Position;

/// What happens upstream. One plan observes one situation for many dependents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Situation {
    event: usize,
    plan: usize,
}

/// How the downstream resource is written. One apply creates it for every situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependent {
    link: usize,
    effect: usize,
    shape: usize,
    guard: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub situation: Situation,
    pub dependent: Dependent,
}

impl Situation {
    fn all() -> impl Iterator<Item = Self> {
        let pairs = (0..EVENTS.len())
            .flat_map(|event| (0..PLANS.len()).map(move |plan| Self { event, plan }));
        pairs.filter(|situation| situation.event().plans.contains(&PLANS[situation.plan].0))
    }

    pub fn event(self) -> &'static UpstreamEvent {
        &EVENTS[self.event]
    }

    /// The stub's `output_plan` for this situation. It is `None` for an event that leaves the upstream's
    /// source alone, since setting it would be a change.
    pub fn output_plan(self) -> Option<&'static str> {
        (self.event().plans.len() > 1).then_some(PLANS[self.plan].1)
    }
}

impl Dependent {
    fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for link in 0..LINKS.len() {
            for (effect, shape) in (0..EFFECTS.len())
                .flat_map(|effect| (0..SHAPES.len()).map(move |shape| (effect, shape)))
            {
                all.extend((0..GUARDS.len()).map(|guard| Self { link, effect, shape, guard }));
            }
        }
        all.retain(|dependent| {
            dependent.value().is_some()
                && !(dependent.guard().lifecycle.contains("KEY")
                    && dependent.shape().key.is_empty())
        });
        all
    }

    pub fn link(self) -> &'static Link {
        &LINKS[self.link]
    }

    pub fn shape(self) -> &'static Shape {
        &SHAPES[self.shape]
    }

    pub fn guard(self) -> &'static Guard {
        &GUARDS[self.guard]
    }

    pub fn packing_group(self) -> PackingGroup {
        use PackingGroup::{Any, OftenFails, OwnUpstream, OwnUpstreamAndFails};
        let can_be_replaced = self.forces_replacement() || !self.link().lifecycle.is_empty();
        match (self.link().packing_group, self.guard().packing_group) {
            (link, OftenFails) if !can_be_replaced => link,
            (link, OwnUpstream) if link != Any => OwnUpstreamAndFails,
            (link, guard) => link.max(guard),
        }
    }

    pub fn forces_replacement(self) -> bool {
        EFFECTS[self.effect].0 == "forcing"
    }

    pub fn argument(self) -> String {
        format!("{}{}", EFFECTS[self.effect].2, self.shape().argument)
    }

    /// The expression that the sink is given; `None` when the link has none of that type.
    pub fn value(self) -> Option<&'static str> {
        let values = self.link().values;
        match values[self.shape().takes] {
            "" => (self.shape == 0 && values.iter().all(|value| value.is_empty()))
                .then_some(r#""same""#),
            value => Some(value),
        }
    }
}

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        let dependents = Dependent::all();
        Situation::all().flat_map(move |situation| {
            dependents.clone().into_iter().map(move |dependent| Self { situation, dependent })
        })
    }

    pub fn names(self) -> [String; 5] {
        let Self { situation, dependent } = self;
        let sink = format!("{}-{}", EFFECTS[dependent.effect].0, dependent.shape().name);
        [
            situation.event().name,
            PLANS[situation.plan].0,
            dependent.link().name,
            &sink,
            dependent.guard().name,
        ]
        .map(str::to_owned)
    }

    pub fn position(self) -> Position {
        let Self { situation, dependent } = self;
        let (event, plan) = (situation.event().words, PLANS[situation.plan].0);
        Position {
            grid: vec![
                format!("The upstream is {event}, and its value is planned as {plan}"),
                format!("Guard: {}", dependent.guard().words),
            ],
            row: dependent.link().words.to_owned(),
            column: format!("{} that {}", dependent.shape().words, EFFECTS[dependent.effect].1),
        }
    }

    /// The guard is the smallest step, then the link, then the argument, which the provider mostly
    /// dictates.
    pub fn distance(self, other: Self) -> Option<usize> {
        let (a, b) = (self.dependent, other.dependent);
        let steps = [
            (a.guard, b.guard, 2),
            (a.link, b.link, 3),
            (a.shape, b.shape, 4),
            (a.effect, b.effect, 5),
        ];
        let cost = steps.iter().filter(|(from, to, _)| from != to).map(|(.., cost)| cost);
        (self.situation == other.situation).then(|| cost.sum())
    }

    pub fn reassurance(self) -> Option<String> {
        let (link, guard) = (self.dependent.link(), self.dependent.guard());
        if guard.lifecycle.starts_with("ignore_changes") {
            return Some(format!("{}, despite ignore_changes", link.words));
        }
        (link.only_orders && guard.lifecycle.is_empty())
            .then(|| format!("{}, and no reference", link.words))
    }
}
