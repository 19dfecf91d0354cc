//! A cell: one value from each dimension.

use std::collections::BTreeMap;
use std::fmt;

use super::dimensions::{
    EFFECTS, EVENTS, GUARDS, Guard, LINKS, Link, PLANS, PackingGroup, SHAPES, Shape, UpstreamEvent,
};

/// The dimensions as users name them, in the order of a cell's id.
pub const DIMENSIONS: [&str; 5] = ["event", "plan", "link", "sink", "guard"];

/// The same, with the sink in its two halves. Rules are stated over these.
pub const AXES: usize = 6;

/// The name and the words of each value on each axis.
pub fn axes() -> [Vec<(&'static str, &'static str)>; AXES] {
    [
        EVENTS.iter().map(|it| (it.name, it.words)).collect(),
        PLANS.iter().map(|it| (it.0, it.0)).collect(),
        LINKS.iter().map(|it| (it.name, it.words)).collect(),
        EFFECTS.iter().map(|it| (it.0, it.1)).collect(),
        SHAPES.iter().map(|it| (it.name, it.words)).collect(),
        GUARDS.iter().map(|it| (it.name, it.words)).collect(),
    ]
}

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
        pairs.filter(|it| it.event().plans.contains(&PLANS[it.plan].0))
    }

    pub fn event(self) -> &'static UpstreamEvent {
        &EVENTS[self.event]
    }

    /// `None` when setting it would be the only change, in an event that must have none.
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
        all.retain(|it| {
            it.value().is_some()
                && !(it.guard().lifecycle.contains("KEY") && it.shape().key.is_empty())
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
        self.link().packing_group.max(self.guard().packing_group)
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
    /// Every meaningful combination, the plainest first.
    pub fn all() -> Vec<Self> {
        let dependents = Dependent::all();
        Situation::all()
            .flat_map(|situation| {
                dependents.iter().map(move |dependent| Self { situation, dependent: *dependent })
            })
            .collect()
    }

    pub fn by_id() -> BTreeMap<String, Self> {
        Self::all().into_iter().map(|cell| (cell.to_string(), cell)).collect()
    }

    /// Its value in each of [`DIMENSIONS`].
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

    pub fn coordinates(self) -> [usize; AXES] {
        let (Situation { event, plan }, Dependent { link, effect, shape, guard }) =
            (self.situation, self.dependent);
        [event, plan, link, effect, shape, guard]
    }

    pub fn link_words(self) -> &'static str {
        self.dependent.link().words
    }

    pub fn event_words(self) -> &'static str {
        self.situation.event().words
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join("/"))
    }
}
