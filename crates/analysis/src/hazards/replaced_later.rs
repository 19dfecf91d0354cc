//! Updates that can turn into replacements once an unknown value is known.

use std::collections::HashMap;

use tfprobe_model::{Action, Address, PathStep};

use super::{Details, Finder};
use crate::chain::{Effect, HazardKind, Hop};
use crate::objects::Object;

/// The words by which a flag asks for a replacement, as in `user_data_replace_on_change`.
const FORCING_WORDS: [&str; 3] = ["_replace", "_recreate", "_force_new"];

pub const REPLACED_LATER_REMEDY: &str = "make the value known while planning, by taking it from an \
    argument and not from a computed attribute, so that the plan shows what happens";

/// Returns a flag that is set, and whose name says that it replaces the object if this argument changes.
fn forcing_flag<'a>(object: &Object<'a>, argument: &str) -> Option<&'a String> {
    let flags =
        object.sides.planned.entries()?.iter().filter(|(_, value)| value.as_bool() == Some(true));
    flags.map(|(name, _)| name).find(|name| {
        FORCING_WORDS
            .iter()
            .filter_map(|word| name.split_once(word))
            .any(|(subject, _)| argument.starts_with(subject))
    })
}

impl Finder<'_> {
    pub(super) fn find_replaced_later(&mut self) {
        let mut forced = HashMap::<_, &Address>::new();
        for (_, object) in self.resources() {
            for path in &object.replace_paths {
                forced.entry((object.address.type_name(), &path.0[..])).or_insert(&object.address);
            }
        }
        let updated = self
            .resources()
            .filter(|(_, object)| object.action == Action::Update && object.sides.has_unknown());
        for (id, object) in updated {
            let told = self.objects.plan.forcing_once_known.get(&object.address);
            let attributes = object.sides.planned.entries().into_iter().flatten();
            let unknown = attributes.filter(|(_, value)| value.has_unknown()).map(|(name, _)| name);
            let evidence = |argument: &String| {
                let is_written =
                    || self.definition(object).is_some_and(|block| block.get(argument).is_some());
                if told == Some(argument) {
                    return Some(
                        "the provider replaces the object for some values of it".to_owned(),
                    );
                }
                if let Some(flag) = forcing_flag(object, argument)
                    && is_written()
                {
                    return Some(format!("{flag} is set"));
                }
                let path = [PathStep::Key(argument.clone())];
                let other = *forced.get(&(object.address.type_name(), &path[..]))?;
                is_written().then(|| format!("it forces the replacement of {other}"))
            };
            let Some((argument, evidence)) =
                unknown.into_iter().find_map(|name| Some((name, evidence(name)?)))
            else {
                continue;
            };
            let hop = self.hop_at(object, &[PathStep::Key(argument.clone())]);
            let details = Details {
                uncertain: true,
                text: format!(
                    "The plan updates it, but {argument} is unknown, and {evidence}. If it comes out so, \
                     the apply fails on an inconsistent plan, and the next plan replaces the object."
                ),
                remedy: REPLACED_LATER_REMEDY.to_owned(),
                hops: vec![Hop { effect: Some(Effect::Unknown), ..hop }],
            };
            self.add(id, HazardKind::ReplacedLater, object, details);
        }
    }
}
