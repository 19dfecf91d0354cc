//! Finds what an apply will do that its plan does not show.
//!
//! `order` builds the graph by which the engine will work, in which `cycle` looks for a loop and
//! `absence` for what a replacement waits for. `identity` tells what names an object, from which
//! `same_name` and `attached` find objects that get in each other's way. No rule knows a resource type.

mod absence;
mod attached;
mod cycle;
mod identity;
mod order;
mod replaced_later;
mod same_name;

use std::collections::{BTreeMap, HashMap};

use tfprobe_config::tree::{BlockAddress, CREATE_BEFORE_DESTROY, Definition};
use tfprobe_model::{Action, PathStep};

use self::order::ApplyOrder;
pub use self::replaced_later::REPLACED_LATER_REMEDY;
use crate::causes::Dependencies;
use crate::chain::{Absence, Chain, Hazard, HazardKind, Hop, Note};
use crate::objects::{Object, ObjectId, Objects};
use crate::source::place_of;
use crate::text::{path_text, place_text};

/// What was found, by the object whose change brings it about.
#[derive(Default)]
pub struct Hazards {
    pub of: BTreeMap<ObjectId, Vec<Hazard>>,
    pub absences: HashMap<ObjectId, Absence>,
    pub notes: HashMap<ObjectId, Note>,
}

struct Finder<'a> {
    objects: &'a Objects<'a>,
    dependencies: &'a Dependencies<'a>,
    found: Hazards,
}

pub fn find<'a>(objects: &'a Objects<'a>, dependencies: &'a Dependencies<'a>) -> Hazards {
    let mut finder = Finder { objects, dependencies, found: Hazards::default() };
    finder.find_replaced_later();
    if finder.resources().any(|(_, object)| object.action.destroys()) {
        let order = ApplyOrder::of(objects, dependencies, false);
        if !finder.find_cycles(&order) {
            finder.found.absences = absence::absences(&order, objects);
        }
        finder.find_same_names(&order);
        finder.find_attached(&order);
    }
    finder.found
}

/// Whether the object exists nowhere but in the state, where nothing can be taken or attached.
fn is_only_in_the_state(object: &Object) -> bool {
    object.provider.is_some_and(|provider| provider.reach().keeps_nothing())
}

impl<'a> Finder<'a> {
    /// Returns the managed objects that the plan has an entry for.
    fn resources(&self) -> impl Iterator<Item = (ObjectId, &'a Object<'a>)> + use<'a> {
        self.objects
            .all
            .iter()
            .enumerate()
            .filter(|(_, object)| object.is_planned && object.is_resource())
    }

    fn definition(&self, object: &Object) -> Option<&'a Definition> {
        self.dependencies.graph().definition(&BlockAddress::of(&object.address))
    }

    fn hop(&self, object: &Object) -> Hop {
        Hop {
            address: object.address.to_string(),
            action: Some(object.action.into()),
            place: place_text(self.definition(object).and_then(|block| block.place.as_ref())),
            ..Hop::default()
        }
    }

    /// Returns a hop at one argument of the object, with the argument's value if that stays.
    fn hop_at(&self, object: &Object, path: &[PathStep]) -> Hop {
        let written = match path.split_first() {
            Some((PathStep::Key(argument), below)) => {
                self.definition(object).and_then(|block| place_of(block.get(argument)?, below))
            }
            _ => None,
        };
        let sides = object.sides.at(path);
        let value = if object.action == Action::Create { sides.planned } else { sides.refreshed };
        let is_shown = !sides.has_sensitive() && value.has_same_content(sides.planned);
        let hop = self.hop(object);
        Hop {
            attribute: path_text(path),
            place: place_text(written.as_ref()).or(hop.place),
            values: is_shown.then(|| [value.to_json(), value.to_json()]),
            ..hop
        }
    }

    /// Says where the object has its `create_before_destroy` from.
    fn origin_of_order(&self, object: &Object) -> String {
        let place = |block: &Definition| {
            let place = block.place_of(CREATE_BEFORE_DESTROY);
            place.map(|place| format!(" ({place})")).unwrap_or_default()
        };
        let setter = self.dependencies.made_first_by().get(&BlockAddress::of(&object.address));
        let inherited =
            setter.and_then(|setter| Some((setter, self.dependencies.graph().definition(setter)?)));
        match (inherited, self.definition(object)) {
            (Some((setter, block)), _) => {
                format!("inherits create_before_destroy from {setter}{}", place(block))
            }
            (None, Some(own)) if object.action == Action::CreateDelete => {
                format!("has create_before_destroy{}", place(own))
            }
            _ => "was applied with create_before_destroy".to_owned(),
        }
    }

    fn add(&mut self, change: ObjectId, kind: HazardKind, harmed: &Object, details: Details) {
        let Details { uncertain, text, remedy, hops } = details;
        let address = harmed.address.clone();
        let hazard =
            Hazard { kind, address, uncertain, text, remedy, chain: Chain::from_iter(hops) };
        self.found.of.entry(change).or_default().push(hazard);
    }
}

/// The parts of a [`Hazard`] that each rule words for itself.
struct Details {
    uncertain: bool,
    text: String,
    remedy: String,
    hops: Vec<Hop>,
}
